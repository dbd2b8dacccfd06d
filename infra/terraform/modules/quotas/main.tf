# Fits the workers to the account's quotas of on-demand vCPUs. A new account's quota for GPU
# machines is 0, and a job must not wait for a machine that can never launch.

variable "region" { type = string }
variable "head_instance_type" { type = string }
variable "workers" { type = map(object({ instance_type = string, cpus = number, gpus = number, max = number })) }
variable "known" { type = map(number) }

locals {
  codes = { standard = "L-1216C47A", g = "L-DB2E81BA", p = "L-417A185B" }

  # The few other families, such as X and Inf, have quotas that are not checked.
  family_of = { for type in distinct(concat([var.head_instance_type], values(var.workers)[*].instance_type)) : type => (
    can(regex("^(g|gr|vt)[0-9]", type)) ? "g" :
    can(regex("^p[0-9]", type)) ? "p" :
    can(regex("^([acdhimrtz]|im|is)[0-9]", type)) ? "standard" : "other"
  ) }
  families = setintersection(keys(local.codes), values(local.family_of))
  quotas   = merge({ for family, found in data.aws_servicequotas_service_quota.this : family => found.value }, var.known)
  for_head = { for family in local.families : family => (
    family == local.family_of[var.head_instance_type] ? data.aws_ec2_instance_type.head.default_vcpus : 0
  ) }

  # The kinds of a family share its quota. Smaller machines come first, and each kind gets what
  # they leave. If a kind is cut short, too little is left for any larger one.
  rank = { for kind, worker in var.workers : kind => format("%06d %s", worker.cpus, kind) }
  turn = { for kind, rank in local.rank : kind => index(sort(values(local.rank)), rank) }
  taken = { for kind, worker in var.workers : kind => sum(concat([0], [
    for other, earlier in var.workers : earlier.max * earlier.cpus
    if local.turn[other] < local.turn[kind] && local.family_of[earlier.instance_type] == local.family_of[worker.instance_type]
  ])) }
  fitted = { for kind, worker in var.workers : kind => merge(worker, {
    max = local.family_of[worker.instance_type] == "other" ? worker.max : max(0, min(worker.max, floor(
      (local.quotas[local.family_of[worker.instance_type]] - local.for_head[local.family_of[worker.instance_type]] - local.taken[kind]) / worker.cpus
    )))
  }) }
  wanted = { for family in local.families : family => sum(concat(
    [local.for_head[family]],
    [for worker in values(var.workers) : worker.max * worker.cpus if local.family_of[worker.instance_type] == family],
  )) }
  requests = [
    for family, vcpus in local.wanted :
    "aws --region ${var.region} service-quotas request-service-quota-increase --service-code ec2 --quota-code ${local.codes[family]} --desired-value ${vcpus}"
    if vcpus > local.quotas[family]
  ]
}

data "aws_servicequotas_service_quota" "this" {
  for_each     = setsubtract(local.families, keys(var.known))
  service_code = "ec2"
  quota_code   = local.codes[each.key]
}

data "aws_ec2_instance_type" "head" {
  instance_type = var.head_instance_type
}

check "quotas" {
  assert {
    condition = length(local.requests) == 0
    error_message = join("\n", concat(
      ["The account's vCPU quotas do not cover every worker. At most: ${join(", ", [for kind, worker in local.fitted : "${worker.max} ${kind}"])}."],
      ["Ask for more, and apply again once it is granted:"],
      local.requests,
    ))
  }
}

output "workers" {
  value = local.fitted

  precondition {
    condition     = sum(values(local.fitted)[*].max) > 0
    error_message = join("\n", concat(["The account's vCPU quotas leave no room for a worker. Choose smaller ones, or ask for more:"], local.requests))
  }
}

output "requests" { value = local.requests }
