variable "name" {
  description = "The prefix of every resource's name."
  type        = string
  default     = "raysrl"

  validation {
    condition     = can(regex("^[a-z][a-z0-9-]{0,19}[a-z0-9]$", var.name))
    error_message = "Use 2 to 21 lower-case letters, digits and hyphens."
  }
}

variable "region" {
  description = "The AWS region."
  type        = string
}

variable "zones" {
  description = "Two or more of its availability zones, which must offer the instance types."
  type        = list(string)

  validation {
    condition     = length(var.zones) >= 2
    error_message = "The database needs subnets in two zones."
  }
}

variable "bucket" {
  description = "The name of the bucket to create."
  type        = string
}

variable "corpus" {
  description = "An existing corpus to label each night, as s3://BUCKET/PREFIX. Default: input/ in `bucket`."
  type        = string
  default     = null

  validation {
    condition     = var.corpus == null || can(regex("^s3://[a-z0-9][a-z0-9.-]+(/[^*?$]*)?$", var.corpus))
    error_message = "Give a bucket or a folder, as s3://BUCKET/PREFIX."
  }
}

variable "corpus_kms_key_arn" {
  description = "The KMS key that encrypts `corpus`, if one does."
  type        = string
  default     = null
}

variable "alarm_email" {
  description = "Who is told when the nightly job fails, or its night is suspect."
  type        = string
}

variable "image_tag" {
  description = "Machines run TAG-cpu and TAG-cuda. A new tag replaces the head."
  type        = string
  default     = "1"
}

variable "vpc_cidr" {
  description = "The network's addresses, as a /16."
  type        = string
  default     = "10.42.0.0/16"
}

variable "head_instance_type" {
  description = "The head runs jobs' drivers, and exports and scores models."
  type        = string
  default     = "m7a.xlarge"
}

variable "workers" {
  description = "The kinds of worker. Each scales from none to `max`, or to what the quota allows."
  type        = map(object({ instance_type = string, cpus = number, gpus = number, max = number }))
  default = {
    cpu = { instance_type = "m7a.4xlarge", cpus = 16, gpus = 0, max = 8 }
    gpu = { instance_type = "g6.xlarge", cpus = 4, gpus = 1, max = 1 }
    # Several GPUs share one machine: across machines, training waits for the network.
    gpu4 = { instance_type = "g6.12xlarge", cpus = 48, gpus = 4, max = 1 }
  }
}

variable "vcpu_quotas" {
  description = "The vCPUs to use of the `standard`, `g` and `p` families. Default: the account's quotas."
  type        = map(number)
  default     = {}

  validation {
    condition     = length(setsubtract(keys(var.vcpu_quotas), ["standard", "g", "p"])) == 0
    error_message = "The families are standard, g and p."
  }
}

variable "experiment_prefix" {
  description = "Put before the name of each MLflow experiment that a job makes."
  type        = string
  default     = ""

  validation {
    condition     = can(regex("^[\\w ./@:-]*$", var.experiment_prefix))
    error_message = "Use letters, digits, spaces and _ . / @ : - only."
  }
}

variable "nightly_schedule" {
  description = "When to label, in UTC. The alarm for a missed run expects once a day."
  type        = string
  default     = "cron(0 2 * * ? *)"
}

variable "nightly_device" {
  description = "Where the nightly job labels, whatever machines happen to be up."
  type        = string
  default     = "cpu"

  validation {
    condition     = contains(["cpu", "cuda"], var.nightly_device)
    error_message = "Choose cpu or cuda."
  }
}

variable "nightly_options" {
  description = "Options for jobs/label_corpus.py, besides its input, output, model and device."
  type        = list(string)
  default     = ["--relabel"]
}

variable "protect_data" {
  description = "While true, the bucket's objects, the images and the database cannot be destroyed."
  type        = bool
  default     = true
}
