locals {
  image = {
    repository_arn = module.storage.repository_arn
    cpu            = "${module.storage.repository_url}:${var.image_tag}-cpu"
    cuda           = "${module.storage.repository_url}:${var.image_tag}-cuda"
  }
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

module "ray" {
  source             = "./modules/ray"
  name               = var.name
  region             = var.region
  bucket             = module.storage.bucket
  image              = local.image
  subnet_ids         = module.network.private_subnet_ids
  security_group_id  = module.network.security_groups.ray
  head_instance_type = var.head_instance_type
  workers            = var.workers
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
  options           = var.nightly_options
  alarm_email       = var.alarm_email
}
