locals {
  aws     = "aws --region ${var.region}"
  session = "${local.aws} ssm start-session --target ${module.ray.head_id} --document-name"
}

output "next_steps" {
  description = "What to run after `terraform apply`, from the repository's root."
  value       = <<-EOT
    # 1. Build and push the images. Ray and MLflow keep trying until they are there.
    ${local.aws} ecr get-login-password | docker login --username AWS --password-stdin ${split("/", local.image.cpu)[0]}
    docker build --platform linux/amd64 -f infra/Dockerfile --build-arg TORCH=cpu -t ${local.image.cpu} . && docker push ${local.image.cpu}
    docker build --platform linux/amd64 -f infra/Dockerfile --build-arg TORCH=cuda -t ${local.image.cuda} . && docker push ${local.image.cuda}

    # 2. Open a tunnel to Ray and one to MLflow, each in a terminal of its own.
    ${local.session} AWS-StartPortForwardingSession --parameters portNumber=8265,localPortNumber=8265
    ${local.session} AWS-StartPortForwardingSessionToRemoteHost --parameters host=${module.mlflow.host},portNumber=5000,localPortNumber=5000

    # 3. Make the starter model the first champion.
    export MLFLOW_TRACKING_URI=http://localhost:5000 RAY_API_SERVER_ADDRESS=http://localhost:8265 RAY_AUTH_MODE=token
    export RAY_AUTH_TOKEN=$(${local.aws} secretsmanager get-secret-value --secret-id ${module.ray.token_secret_arn} --query SecretString --output text)
    raysrl register && raysrl promote latest

    # 4. Give the nightly job its text.
    ${local.aws} s3 sync examples/sample s3://${var.bucket}/input/

    # 5. Train a model, and promote it if it is better.
    ray job submit jobs/train_mtl.py
    ray job submit jobs/promote.py latest
  EOT
}

output "nightly_command" {
  description = "What the schedule runs."
  value       = module.nightly.command
}

output "ray_cluster_config" {
  description = "What the head's autoscaler reads."
  value       = module.ray.cluster_config
}
