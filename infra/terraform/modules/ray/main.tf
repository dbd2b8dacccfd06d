# A head, on which Ray's own autoscaler launches workers from templates. Each worker starts Ray
# itself as it boots, so there is no SSH and no key.

locals {
  cluster_config = yamlencode({
    cluster_name         = var.name
    max_workers          = sum([for worker in values(var.workers) : worker.max])
    idle_timeout_minutes = 5
    head_node_type       = "head"
    provider = {
      type                  = "aws"
      region                = var.region
      cache_stopped_nodes   = false
      disable_node_updaters = true
    }
    available_node_types = merge(
      { head = { resources = { CPU = 0 }, max_workers = 0, node_config = { InstanceType = var.head_instance_type } } },
      { for kind, worker in var.workers : kind => {
        resources   = { for name, count in { CPU = worker.cpus, GPU = worker.gpus } : name => count if count > 0 }
        labels      = local.labels[kind]
        min_workers = 0
        max_workers = worker.max
        node_config = {
          InstanceType   = worker.instance_type
          SubnetIds      = var.subnet_ids
          LaunchTemplate = { LaunchTemplateId = aws_launch_template.worker[kind].id, Version = "$Latest" }
        }
      } },
    )
  })

  # Work on CPUs stays on the machines without GPUs, if there are any: jobs ask for no more cores than
  # those have, and avoid machines with this label.
  launchable  = [for worker in values(var.workers) : worker if worker.max > 0]
  cpu_workers = coalescelist([for worker in local.launchable : worker if worker.gpus == 0], local.launchable)
  labels      = { for kind, worker in var.workers : kind => { raysrl-gpu-only = tostring(worker.gpus > 0 && local.cpu_workers[0].gpus == 0) } }

  # Docker sends only the container's output. These would go with a worker when it terminates.
  log_files = merge(
    { boot = "/var/log/cloud-init-output.log" },
    { for name, file in {
      autoscaler = "monitor.log", autoscaler-errors = "monitor.err", gcs = "gcs_server.out",
      raylet     = "raylet.out", raylet-errors = "raylet.err", worker-errors = "worker-*.err", job = "job-driver-*.log",
    } : name => "/var/lib/ray/session_2*/logs/${file}" },
  )
  log_agent_config = jsonencode({
    agent = { run_as_user = "root" }
    logs = { logs_collected = { files = { collect_list = [for name, path in local.log_files : {
      file_path          = path
      log_group_name     = aws_cloudwatch_log_group.this.name
      log_stream_name    = "{instance_id}/${name}"
      publish_multi_logs = name != "boot"
    }] } } }
  })

  node = {
    log_agent_config = local.log_agent_config
    region           = var.region
    head_ip          = aws_network_interface.head.private_ip
    token_secret_arn = aws_secretsmanager_secret.token.arn
    log_group        = aws_cloudwatch_log_group.this.name
    environment = {
      AWS_DEFAULT_REGION       = var.region
      MLFLOW_TRACKING_URI      = var.mlflow_uri
      RAYSRL_AUTOSCALE_CPUS    = sum([for worker in local.cpu_workers : worker.max * worker.cpus])
      RAYSRL_AUTOSCALE_GPUS    = sum([for worker in values(var.workers) : worker.max * worker.gpus])
      RAYSRL_EXPERIMENT_PREFIX = var.experiment_prefix
      RAYSRL_TRAIN_OVERRIDES   = "storage=s3://${var.bucket}/runs"
      RAY_AUTH_MODE            = "token"
      RAY_enable_autoscaler_v2 = "1"

      # By default botocore asks for credentials once, for a second, and then goes without for good.
      AWS_METADATA_SERVICE_NUM_ATTEMPTS = 10
      AWS_METADATA_SERVICE_TIMEOUT      = 5
    }
  }
}

# The head fills it when it first boots, so Terraform's state never holds the token.
resource "aws_secretsmanager_secret" "token" {
  name_prefix = "${var.name}-ray-token-"
}

resource "aws_cloudwatch_log_group" "this" {
  name              = "/${var.name}-ray"
  retention_in_days = 30
}

# These images come with Docker and, for GPUs, with NVIDIA's driver and container toolkit.
data "aws_ssm_parameter" "ami" {
  for_each = { cpu = "", cuda = "/gpu" }
  name     = "/aws/service/ecs/optimized-ami/amazon-linux-2023${each.value}/recommended/image_id"
}

resource "aws_launch_template" "worker" {
  for_each               = var.workers
  name                   = "${var.name}-${each.key}"
  image_id               = data.aws_ssm_parameter.ami[each.value.gpus > 0 ? "cuda" : "cpu"].insecure_value
  instance_type          = each.value.instance_type
  vpc_security_group_ids = [var.security_group_id]

  instance_initiated_shutdown_behavior = "terminate"

  user_data = base64encode(templatefile("${path.module}/boot.sh.tftpl", merge(local.node, each.value, {
    kind           = each.key
    gpu_only       = local.labels[each.key].raysrl-gpu-only
    image          = each.value.gpus > 0 ? var.image.cuda : var.image.cpu
    cluster_config = null
  })))

  iam_instance_profile {
    arn = aws_iam_instance_profile.worker.arn
  }

  metadata_options {
    http_endpoint = "enabled"
    http_tokens   = "required"
  }

  block_device_mappings {
    device_name = "/dev/xvda"

    ebs {
      volume_type           = "gp3"
      volume_size           = 100
      encrypted             = true
      delete_on_termination = true
    }
  }
}

# Apart from the instance, so that the head's address is known first and outlives a replacement.
resource "aws_network_interface" "head" {
  subnet_id       = var.subnet_ids[0]
  security_groups = [var.security_group_id]
}

resource "aws_instance" "head" {
  ami                         = data.aws_ssm_parameter.ami["cpu"].insecure_value
  instance_type               = var.head_instance_type
  iam_instance_profile        = aws_iam_instance_profile.head.name
  user_data_replace_on_change = true

  user_data = templatefile("${path.module}/boot.sh.tftpl", merge(local.node, {
    kind           = "head"
    gpu_only       = null
    image          = var.image.cpu
    cpus           = 0
    gpus           = 0
    cluster_config = local.cluster_config
  }))

  metadata_options {
    http_endpoint = "enabled"
    http_tokens   = "required"
  }

  primary_network_interface {
    network_interface_id = aws_network_interface.head.id
  }

  root_block_device {
    volume_type = "gp3"
    volume_size = 100
    encrypted   = true
  }

  # The autoscaler finds its head by these.
  tags = {
    Name               = "${var.name}-head"
    ray-cluster-name   = var.name
    ray-node-type      = "head"
    ray-user-node-type = "head"
  }

  lifecycle {
    # A new image from AWS is no reason to end the running jobs.
    ignore_changes = [ami]
  }
}

output "head_id" { value = aws_instance.head.id }
output "url" { value = "http://${aws_network_interface.head.private_ip}:8265" }
output "token_secret_arn" { value = aws_secretsmanager_secret.token.arn }
output "cluster_config" { value = local.cluster_config }
