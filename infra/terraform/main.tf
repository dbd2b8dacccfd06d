locals {
  image = {
    repository_arn = module.storage.repository_arn
    cpu            = "${module.storage.repository_url}:${var.image_tag}-cpu"
    cuda           = "${module.storage.repository_url}:${var.image_tag}-cuda"
  }

  input = var.corpus == null ? "s3://${module.storage.bucket}/input" : trimsuffix(var.corpus, "/")
  corpus = var.corpus == null ? null : merge(
    regex("^s3://(?P<bucket>[^/]+)/?(?P<prefix>.*)$", trimsuffix(var.corpus, "/")),
    { kms_key_arn = var.corpus_kms_key_arn },
  )
}

module "network" {
  source = "./modules/network"
  name   = var.name
  region = var.region
  zones  = var.zones
  cidr   = var.vpc_cidr
}

module "storage" {
  source       = "./modules/storage"
  name         = var.name
  bucket       = var.bucket
  protect_data = var.protect_data
}

resource "aws_ecs_cluster" "this" {
  name = var.name
}

module "mlflow" {
  source          = "./modules/mlflow"
  name            = var.name
  region          = var.region
  bucket          = module.storage.bucket
  image           = local.image
  cluster_arn     = aws_ecs_cluster.this.arn
  vpc_id          = module.network.vpc_id
  subnet_ids      = module.network.private_subnet_ids
  security_groups = module.network.security_groups
  protect_data    = var.protect_data
}

module "quotas" {
  source             = "./modules/quotas"
  region             = var.region
  head_instance_type = var.head_instance_type
  workers            = var.workers
  known              = var.vcpu_quotas
}

module "ray" {
  source             = "./modules/ray"
  name               = var.name
  region             = var.region
  bucket             = module.storage.bucket
  image              = local.image
  subnet_ids         = module.network.private_subnet_ids
  security_group_id  = module.network.security_groups.ray
  head_instance_type = var.head_instance_type
  workers            = module.quotas.workers
  corpus             = local.corpus
  experiment_prefix  = var.experiment_prefix
  mlflow_uri         = module.mlflow.uri
}

module "nightly" {
  source            = "./modules/nightly"
  name              = var.name
  region            = var.region
  bucket            = module.storage.bucket
  image             = local.image
  cluster_arn       = aws_ecs_cluster.this.arn
  subnet_ids        = module.network.private_subnet_ids
  security_group_id = module.network.security_groups.nightly
  ray_url           = module.ray.url
  token_secret_arn  = module.ray.token_secret_arn
  schedule          = var.nightly_schedule
  input             = local.input
  device            = var.nightly_device
  options           = var.nightly_options
  alarm_email       = var.alarm_email
}
