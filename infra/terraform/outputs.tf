locals {
  aws     = "aws --region ${var.region}"
  session = "${local.aws} ssm start-session --target ${module.ray.head_id} --document-name"
  ecs     = "--cluster ${aws_ecs_cluster.this.name}"

  sample_step = "${local.aws} s3 sync examples/sample ${local.input}/"
}

output "next_steps" {
  description = "What to run after `terraform apply`, from the repository's root."
  value       = <<-EOT
    # 1. Build and push the images. The head keeps trying until they are there.
    ${local.aws} ecr get-login-password | docker login --username AWS --password-stdin ${split("/", local.image.cpu)[0]}
    docker build --platform linux/amd64 -f infra/Dockerfile --build-arg COMMIT=$(git rev-parse HEAD) --build-arg TORCH=cpu -t ${local.image.cpu} . && docker push ${local.image.cpu}
    docker build --platform linux/amd64 -f infra/Dockerfile --build-arg COMMIT=$(git rev-parse HEAD) --build-arg TORCH=cuda -t ${local.image.cuda} . && docker push ${local.image.cuda}

    # 2. Start MLflow now: while its image was missing, ECS backed off for up to half an hour.
    ${local.aws} ecs update-service ${local.ecs} --service ${module.mlflow.service} --force-new-deployment --query service.status
    ${local.aws} ecs wait services-stable ${local.ecs} --services ${module.mlflow.service}

    # 3. Open a tunnel to Ray and one to MLflow, each in a terminal of its own.
    ${local.session} AWS-StartPortForwardingSession --parameters portNumber=8265,localPortNumber=8265
    ${local.session} AWS-StartPortForwardingSessionToRemoteHost --parameters host=${module.mlflow.host},portNumber=5000,localPortNumber=5000

    # 4. Make the starter model the first champion.
    export MLFLOW_TRACKING_URI=http://localhost:5000 RAY_API_SERVER_ADDRESS=http://localhost:8265 RAY_AUTH_MODE=token
    export RAYSRL_EXPERIMENT_PREFIX='${var.experiment_prefix}'
    export RAY_AUTH_TOKEN=$(${local.aws} secretsmanager get-secret-value --secret-id ${module.ray.token_secret_arn} --query SecretString --output text)
    raysrl register && raysrl promote latest

    # 5. Give the nightly job its text.
    ${var.corpus == null ? local.sample_step : "# It reads ${local.input}."}

    # 6. Train a model, and promote it if it is more accurate. With GPUs it is base, which is slower.
    ray job submit jobs/train_mtl.py
    ray job submit -- jobs/promote.py latest --tolerance speed=1
  EOT
}

output "nightly_command" {
  description = "What the schedule runs."
  value       = module.nightly.command

  precondition {
    condition     = var.nightly_device == "cpu" || anytrue([for worker in values(module.quotas.workers) : worker.max * worker.gpus > 0])
    error_message = "nightly_device is cuda, but `workers` and the account's quotas allow no GPU machine."
  }
}

output "mlflow_upgrade_command" {
  description = "Migrates MLflow's database to the image's version. Take a snapshot first."
  value       = "${local.aws} ecs run-task ${local.ecs} ${module.mlflow.upgrade_task}"
}

output "ray_cluster_config" {
  description = "What the head's autoscaler reads."
  value       = module.ray.cluster_config
}
