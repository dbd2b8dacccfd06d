variable "name" { type = string }
variable "region" { type = string }
variable "bucket" { type = string }
variable "image" { type = object({ repository_arn = string, cpu = string, cuda = string }) }
variable "subnet_ids" { type = list(string) }
variable "security_group_id" { type = string }
variable "head_instance_type" { type = string }
variable "workers" { type = map(object({ instance_type = string, cpus = number, gpus = number, max = number })) }
variable "mlflow_uri" { type = string }
