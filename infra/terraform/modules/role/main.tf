# A role that one AWS service may assume, with only the grants that it is given.

variable "name" { type = string }
variable "service" { type = string }

variable "grants" {
  description = "IAM statements, less their Effect."
  type        = any
  default     = []
}

variable "container" {
  description = "For a role that starts a container: where its image is, and where its logs go."
  type        = object({ repository_arn = string, log_group_arn = string })
  default     = null
}

locals {
  container_grants = flatten([for each in var.container[*] : [
    { Action = ["ecr:GetAuthorizationToken"], Resource = ["*"] },
    { Action = ["ecr:BatchCheckLayerAvailability", "ecr:BatchGetImage", "ecr:GetDownloadUrlForLayer"], Resource = [each.repository_arn] },
    { Action = ["logs:CreateLogStream", "logs:PutLogEvents"], Resource = ["${each.log_group_arn}:*"] },
  ]])
}

resource "aws_iam_role" "this" {
  name = var.name

  assume_role_policy = jsonencode({
    Version   = "2012-10-17"
    Statement = [{ Effect = "Allow", Action = "sts:AssumeRole", Principal = { Service = var.service } }]
  })
}

resource "aws_iam_role_policy" "this" {
  name = var.name
  role = aws_iam_role.this.id

  policy = jsonencode({
    Version   = "2012-10-17"
    Statement = [for grant in flatten([var.grants, local.container_grants]) : merge(grant, { Effect = "Allow" })]
  })
}

output "name" {
  value      = aws_iam_role.this.name
  depends_on = [aws_iam_role_policy.this]
}

output "arn" {
  value      = aws_iam_role.this.arn
  depends_on = [aws_iam_role_policy.this]
}

output "statements" {
  value = jsondecode(aws_iam_role_policy.this.policy).Statement
}
