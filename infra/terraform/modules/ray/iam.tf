locals {
  bucket_arn = "arn:aws:s3:::${var.bucket}"
  ec2_arn    = "arn:aws:ec2:${var.region}"
  container  = { repository_arn = var.image.repository_arn, log_group_arn = aws_cloudwatch_log_group.this.arn }

  # Inputs are read-only, and models are reached through MLflow alone.
  own_grants = [
    { Action = ["s3:ListBucket"], Resource = [local.bucket_arn] },
    { Action = ["s3:GetObject"], Resource = ["${local.bucket_arn}/input", "${local.bucket_arn}/input/*", "${local.bucket_arn}/silver", "${local.bucket_arn}/runs"] },
    { Action = ["s3:GetObject", "s3:PutObject", "s3:DeleteObject", "s3:AbortMultipartUpload"], Resource = ["${local.bucket_arn}/silver/*", "${local.bucket_arn}/runs/*"] },
    { Action = ["secretsmanager:GetSecretValue"], Resource = [aws_secretsmanager_secret.token.arn] },
  ]

  # Without ListBucket, S3 answers a request for a missing key with 403 instead of 404.
  corpus_grants = flatten([for corpus in var.corpus[*] : [
    { Action = ["s3:ListBucket"], Resource = ["arn:aws:s3:::${corpus.bucket}"] },
    {
      Action   = ["s3:GetObject"]
      Resource = [for key in corpus.prefix == "" ? ["*"] : [corpus.prefix, "${corpus.prefix}/*"] : "arn:aws:s3:::${corpus.bucket}/${key}"]
    },
    [for arn in corpus.kms_key_arn[*] : { Action = ["kms:Decrypt"], Resource = [arn] }],
  ]])

  node_grants = flatten([
    local.own_grants,
    local.corpus_grants,
    { Action = ["logs:DescribeLogStreams"], Resource = ["${aws_cloudwatch_log_group.this.arn}:*"] },
  ])

  template_arns = [for template in aws_launch_template.worker : template.arn]
  autoscaler_grants = [
    { Action = ["ec2:DescribeInstances"], Resource = ["*"] },
    {
      Action = ["ec2:RunInstances"]
      Resource = concat(
        local.template_arns,
        [for id in var.subnet_ids : "${local.ec2_arn}:*:subnet/${id}"],
        ["${local.ec2_arn}:*:security-group/${var.security_group_id}", "${local.ec2_arn}::image/*"],
        [for kind in ["instance", "volume", "network-interface"] : "${local.ec2_arn}:*:${kind}/*"],
      )
      Condition = { ArnEquals = { "ec2:LaunchTemplate" = local.template_arns } }
    },
    {
      Action    = ["ec2:CreateTags"]
      Resource  = ["${local.ec2_arn}:*:instance/*"]
      Condition = { StringEquals = { "ec2:CreateAction" = "RunInstances" } }
    },
    {
      Action    = ["ec2:CreateTags", "ec2:TerminateInstances"]
      Resource  = ["${local.ec2_arn}:*:instance/*"]
      Condition = { StringEquals = { "ec2:ResourceTag/ray-cluster-name" = var.name, "ec2:ResourceTag/ray-node-type" = "worker" } }
    },
    { Action = ["iam:PassRole"], Resource = [module.worker_role.arn] },
  ]

  # Users' tunnels come in through Session Manager, whose actions take no resource.
  tunnel_grant = {
    Action   = ["ssm:UpdateInstanceInformation", "ssmmessages:CreateControlChannel", "ssmmessages:CreateDataChannel", "ssmmessages:OpenControlChannel", "ssmmessages:OpenDataChannel"]
    Resource = ["*"]
  }
}

module "worker_role" {
  source    = "../role"
  name      = "${var.name}-worker"
  service   = "ec2.amazonaws.com"
  container = local.container
  grants    = local.node_grants
}

module "head_role" {
  source    = "../role"
  name      = "${var.name}-head"
  service   = "ec2.amazonaws.com"
  container = local.container
  grants = flatten([
    local.node_grants,
    local.autoscaler_grants,
    local.tunnel_grant,
    { Action = ["secretsmanager:PutSecretValue"], Resource = [aws_secretsmanager_secret.token.arn] },
  ])
}

resource "aws_iam_instance_profile" "worker" {
  name = "${var.name}-worker"
  role = module.worker_role.name
}

resource "aws_iam_instance_profile" "head" {
  name = "${var.name}-head"
  role = module.head_role.name
}
