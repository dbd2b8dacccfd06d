# MLflow on Fargate, with Postgres behind it. Artifacts pass through it to S3.

variable "name" { type = string }
variable "region" { type = string }
variable "bucket" { type = string }
variable "image" { type = object({ repository_arn = string, cpu = string }) }
variable "cluster_arn" { type = string }
variable "vpc_id" { type = string }
variable "subnet_ids" { type = list(string) }
variable "security_groups" { type = map(string) }
variable "protect_data" { type = bool }

locals {
  name   = "${var.name}-mlflow"
  domain = "${var.name}.internal"
  host   = "mlflow.${local.domain}"

  database = "postgresql+psycopg2://mlflow@${aws_db_instance.this.endpoint}/mlflow?sslmode=require"
}

resource "aws_db_subnet_group" "this" {
  name       = local.name
  subnet_ids = var.subnet_ids
}

resource "aws_db_instance" "this" {
  identifier              = local.name
  engine                  = "postgres"
  engine_version          = "17"
  instance_class          = "db.t4g.small"
  allocated_storage       = 20
  storage_type            = "gp3"
  storage_encrypted       = true
  db_name                 = "mlflow"
  username                = "mlflow"
  db_subnet_group_name    = aws_db_subnet_group.this.name
  vpc_security_group_ids  = [var.security_groups.database]
  publicly_accessible     = false
  backup_retention_period = 7
  deletion_protection     = var.protect_data
  skip_final_snapshot     = true

  # RDS makes the password and keeps it in Secrets Manager, so Terraform's state never holds it.
  manage_master_user_password = true
}

module "role" {
  source  = "../role"
  name    = local.name
  service = "ecs-tasks.amazonaws.com"
  grants = [
    { Action = ["s3:ListBucket"], Resource = ["arn:aws:s3:::${var.bucket}"] },
    { Action = ["s3:GetObject", "s3:PutObject", "s3:DeleteObject", "s3:AbortMultipartUpload"], Resource = ["arn:aws:s3:::${var.bucket}/mlflow/*"] },
  ]
}

module "task" {
  source        = "../fargate_task"
  name          = local.name
  region        = var.region
  image         = var.image
  size          = { cpu = 1024, memory = 4096 }
  task_role_arn = module.role.arn
  secret        = { variable = "PGPASSWORD", arn = aws_db_instance.this.master_user_secret[0].secret_arn, key = "password" }
  environment   = { MLFLOW_SERVER_ENABLE_JOB_EXECUTION = "false" }

  command = [
    "mlflow", "server", "--host=0.0.0.0", "--port=5000", "--workers=2",
    "--allowed-hosts=${local.host}:*,localhost:*,127.0.0.1:*",
    "--backend-store-uri=${local.database}",
    "--artifacts-destination=s3://${var.bucket}/mlflow",
  ]

  # RDS rotates the password weekly. This then fails, and the next task reads the new one.
  health_check = [
    "python", "-c",
    "import psycopg2, urllib.request; urllib.request.urlopen('http://127.0.0.1:5000/health'); psycopg2.connect('postgresql://mlflow@${aws_db_instance.this.endpoint}/mlflow?sslmode=require').close()",
  ]
}

resource "aws_service_discovery_private_dns_namespace" "this" {
  name = local.domain
  vpc  = var.vpc_id
}

resource "aws_service_discovery_service" "this" {
  name = "mlflow"

  dns_config {
    namespace_id = aws_service_discovery_private_dns_namespace.this.id

    dns_records {
      type = "A"
      ttl  = 10
    }
  }
}

resource "aws_ecs_service" "this" {
  name            = local.name
  cluster         = var.cluster_arn
  task_definition = module.task.arn
  launch_type     = "FARGATE"
  desired_count   = 1

  network_configuration {
    subnets          = var.subnet_ids
    security_groups  = [var.security_groups.mlflow]
    assign_public_ip = false
  }

  service_registries {
    registry_arn = aws_service_discovery_service.this.arn
  }
}

output "host" { value = local.host }
output "uri" { value = "http://${local.host}:5000" }
output "service" { value = aws_ecs_service.this.name }

output "upgrade_task" {
  description = "The options of `aws ecs run-task` that migrate the database."
  value = join(" ", [
    "--launch-type FARGATE --task-definition ${module.task.arn}",
    "--network-configuration '${jsonencode({ awsvpcConfiguration = { subnets = var.subnet_ids, securityGroups = [var.security_groups.mlflow] } })}'",
    "--overrides '${jsonencode({ containerOverrides = [{ name = local.name, command = ["mlflow", "db", "upgrade", local.database] }] })}'",
  ])
}
