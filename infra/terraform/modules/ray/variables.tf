variable "name" { type = string }
variable "region" { type = string }
variable "bucket" { type = string }
variable "image" { type = object({ repository_arn = string, cpu = string, cuda = string }) }
variable "subnet_ids" { type = list(string) }
variable "security_group_id" { type = string }
variable "head_instance_type" { type = string }
variable "workers" { type = map(object({ instance_type = string, cpus = number, gpus = number, max = number })) }
variable "mlflow_uri" { type = string }
variable "experiment_prefix" { type = string }

variable "corpus" {
  description = "An existing corpus that nodes may read, or null."
  type        = object({ bucket = string, prefix = string, kms_key_arn = string })
}
