# Each night a small task submits the labelling job, waits for it, and exits as it did.

variable "name" { type = string }
variable "region" { type = string }
variable "bucket" { type = string }
variable "image" { type = object({ repository_arn = string, cpu = string }) }
variable "cluster_arn" { type = string }
variable "subnet_ids" { type = list(string) }
variable "security_group_id" { type = string }
variable "ray_url" { type = string }
variable "token_secret_arn" { type = string }
variable "schedule" { type = string }
variable "input" { type = string }
variable "device" { type = string }
variable "options" { type = list(string) }
variable "alarm_email" { type = string }

locals {
  name = "${var.name}-nightly"
  command = concat(
    ["ray", "job", "submit", "--address=${var.ray_url}", "--", "jobs/label_corpus.py"],
    [var.input, "--output=s3://${var.bucket}/silver", "--model=models:/raysrl@champion", "--device=${var.device}"],
    var.options,
  )
}

module "task" {
  source      = "../fargate_task"
  name        = local.name
  region      = var.region
  image       = var.image
  size        = { cpu = 256, memory = 1024 }
  command     = local.command
  environment = { RAY_AUTH_MODE = "token" }
  secret      = { variable = "RAY_AUTH_TOKEN", arn = var.token_secret_arn }
}

module "scheduler_role" {
  source  = "../role"
  name    = "${local.name}-scheduler"
  service = "scheduler.amazonaws.com"
  grants = [
    { Action = ["ecs:RunTask"], Resource = [module.task.arn], Condition = { ArnEquals = { "ecs:cluster" = var.cluster_arn } } },
    { Action = ["iam:PassRole"], Resource = [module.task.execution_role_arn] },
  ]
}

resource "aws_scheduler_schedule" "this" {
  name                = local.name
  schedule_expression = var.schedule

  flexible_time_window {
    mode = "OFF"
  }

  target {
    arn      = var.cluster_arn
    role_arn = module.scheduler_role.arn

    ecs_parameters {
      task_definition_arn = module.task.arn
      launch_type         = "FARGATE"

      network_configuration {
        subnets          = var.subnet_ids
        security_groups  = [var.security_group_id]
        assign_public_ip = false
      }
    }
  }
}

output "command" { value = local.command }
