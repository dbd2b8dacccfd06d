# One container on Fargate, with its log group and the role that starts it.

variable "name" { type = string }
variable "region" { type = string }
variable "image" { type = object({ repository_arn = string, cpu = string }) }
variable "command" { type = list(string) }
variable "environment" { type = map(string) }
variable "size" { type = object({ cpu = number, memory = number }) }

variable "secret" {
  description = "A variable filled from Secrets Manager. `key` picks a field of a JSON secret."
  type        = object({ variable = string, arn = string, key = optional(string) })
}

variable "task_role_arn" {
  type    = string
  default = null
}

variable "health_check" {
  type    = list(string)
  default = null
}

locals {
  container = {
    name        = var.name
    image       = var.image.cpu
    essential   = true
    command     = var.command
    environment = [for name, value in var.environment : { name = name, value = value }]
    secrets = [{
      name      = var.secret.variable
      valueFrom = var.secret.key == null ? var.secret.arn : "${var.secret.arn}:${var.secret.key}::"
    }]
    logConfiguration = {
      logDriver = "awslogs"
      options = {
        awslogs-group         = aws_cloudwatch_log_group.this.name
        awslogs-region        = var.region
        awslogs-stream-prefix = "task"
      }
    }
  }
  health = var.health_check == null ? {} : {
    healthCheck = { command = concat(["CMD"], var.health_check), interval = 30, timeout = 20, retries = 3, startPeriod = 180 }
  }
}

resource "aws_cloudwatch_log_group" "this" {
  name              = "/${var.name}"
  retention_in_days = 30
}

module "starter" {
  source    = "../role"
  name      = "${var.name}-execution"
  service   = "ecs-tasks.amazonaws.com"
  grants    = [{ Action = ["secretsmanager:GetSecretValue"], Resource = [var.secret.arn] }]
  container = { repository_arn = var.image.repository_arn, log_group_arn = aws_cloudwatch_log_group.this.arn }
}

resource "aws_ecs_task_definition" "this" {
  family                   = var.name
  requires_compatibilities = ["FARGATE"]
  network_mode             = "awsvpc"
  cpu                      = var.size.cpu
  memory                   = var.size.memory
  execution_role_arn       = module.starter.arn
  task_role_arn            = var.task_role_arn
  container_definitions    = jsonencode([merge(local.container, local.health)])
}

output "arn" { value = aws_ecs_task_definition.this.arn }
output "execution_role_arn" { value = module.starter.arn }
output "log_group" { value = aws_cloudwatch_log_group.this.name }
output "container" { value = jsondecode(aws_ecs_task_definition.this.container_definitions)[0] }
