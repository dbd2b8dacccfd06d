mock_provider "aws" {
  source = "./tests/mocks"
}

variables {
  name         = "raysrl"
  region       = "us-east-1"
  zones        = ["us-east-1a", "us-east-1b"]
  bucket       = "corpus"
  alarm_email  = "alarms@example.com"
  protect_data = true
}

run "the_bucket_is_private_encrypted_and_versioned" {
  module {
    source = "./modules/storage"
  }

  assert {
    condition = alltrue([
      for setting in ["block_public_acls", "block_public_policy", "ignore_public_acls", "restrict_public_buckets"] :
      aws_s3_bucket_public_access_block.this[setting]
    ])
    error_message = "Public access must be blocked in all four ways."
  }
  assert {
    condition     = one(aws_s3_bucket_server_side_encryption_configuration.this.rule).apply_server_side_encryption_by_default[0].sse_algorithm == "AES256"
    error_message = "Objects must be encrypted."
  }
  assert {
    condition     = [for s in jsondecode(aws_s3_bucket_policy.tls_only.policy).Statement : [s.Effect, s.Condition.Bool["aws:SecureTransport"]]] == [["Deny", "false"]]
    error_message = "The bucket's policy must deny plain HTTP, and allow nothing."
  }
  assert {
    condition     = aws_s3_bucket_versioning.this.versioning_configuration[0].status == "Enabled" && !aws_s3_bucket.this.force_destroy
    error_message = "Deleted data must be recoverable."
  }
  assert {
    condition = alltrue([
      for rule in aws_s3_bucket_lifecycle_configuration.this.rule :
      length(rule.noncurrent_version_expiration) == 1 && alltrue([for each in rule.expiration : each.expired_object_delete_marker])
    ])
    error_message = "Lifecycle rules must expire old versions, and never a current object."
  }
}

run "nothing_comes_in_from_outside" {
  module {
    source = "./modules/network"
  }
  variables {
    cidr = "10.42.0.0/16"
  }

  assert {
    condition = alltrue([
      for rule in aws_security_group_rule.ingress :
      rule.cidr_blocks == null && rule.ipv6_cidr_blocks == null && contains(values(output.security_groups), rule.source_security_group_id)
    ])
    error_message = "Traffic may come only from our own security groups."
  }
  assert {
    condition = [
      for rule in aws_security_group_rule.ingress : rule.source_security_group_id
      if rule.security_group_id == output.security_groups.database
    ] == [output.security_groups.mlflow]
    error_message = "Only MLflow may reach the database."
  }
  assert {
    condition     = aws_route.private.gateway_id == null && !anytrue(aws_subnet.private[*].map_public_ip_on_launch)
    error_message = "Private subnets must have no public addresses and no internet gateway."
  }
}

run "mlflow_and_its_database_are_private" {
  module {
    source = "./modules/mlflow"
  }
  variables {
    image           = { repository_arn = "repository", cpu = "registry/raysrl:1-cpu" }
    cluster_arn     = "arn:aws:ecs:us-east-1:123456789012:cluster/mock"
    vpc_id          = "vpc-1"
    subnet_ids      = ["subnet-1", "subnet-2"]
    security_groups = { mlflow = "sg-1", database = "sg-2" }
  }

  assert {
    condition     = !aws_db_instance.this.publicly_accessible && !aws_ecs_service.this.network_configuration[0].assign_public_ip
    error_message = "Neither may have a public address."
  }
  assert {
    condition     = aws_db_instance.this.storage_encrypted && aws_db_instance.this.deletion_protection
    error_message = "The database must be encrypted and protected."
  }
  assert {
    condition     = aws_db_instance.this.password == null && module.task.container.secrets[0].valueFrom == "database-secret:password::"
    error_message = "The password must come from Secrets Manager alone."
  }
  assert {
    condition     = flatten(module.role.statements[*].Resource) == ["arn:aws:s3:::corpus", "arn:aws:s3:::corpus/mlflow/*"]
    error_message = "MLflow may touch its own prefix only."
  }
}

run "ray_is_private_and_has_least_privilege" {
  module {
    source = "./modules/ray"
  }
  variables {
    image              = { repository_arn = "repository", cpu = "registry/raysrl:1-cpu", cuda = "registry/raysrl:1-cuda" }
    subnet_ids         = ["subnet-1", "subnet-2"]
    security_group_id  = "sg-1"
    head_instance_type = "m7a.xlarge"
    experiment_prefix  = ""
    corpus             = null
    mlflow_uri         = "http://mlflow.raysrl.internal:5000"
    workers = {
      cpu = { instance_type = "m7a.4xlarge", cpus = 16, gpus = 0, max = 8 }
      gpu = { instance_type = "g6.xlarge", cpus = 4, gpus = 1, max = 4 }
    }
  }

  assert {
    condition     = !aws_instance.head.associate_public_ip_address && aws_instance.head.root_block_device[0].encrypted
    error_message = "The head must be private and encrypted."
  }
  assert {
    condition     = alltrue([for each in aws_launch_template.worker : tobool(each.block_device_mappings[0].ebs[0].encrypted)])
    error_message = "Workers' disks must be encrypted."
  }
  assert {
    condition     = alltrue([for each in flatten([aws_instance.head, values(aws_launch_template.worker)]) : each.metadata_options[0].http_tokens == "required"])
    error_message = "Every machine must require IMDSv2."
  }
  assert {
    condition = alltrue([
      for script in concat([aws_instance.head.user_data], [for each in aws_launch_template.worker : base64decode(each.user_data)]) :
      strcontains(script, "RAY_AUTH_MODE='token'") && strcontains(script, "get-secret-value --secret-id ${aws_secretsmanager_secret.token.arn}")
    ])
    error_message = "Every node must require the token from Secrets Manager."
  }
  assert {
    condition     = alltrue([for kind in ["cpu", "gpu"] : yamldecode(output.cluster_config).available_node_types[kind].min_workers == 0])
    error_message = "Workers must scale to zero."
  }
  assert {
    condition     = !anytrue([for action in flatten(module.head_role.statements[*].Action) : strcontains(action, "*")])
    error_message = "No action may be a wildcard."
  }
  assert {
    condition = alltrue(flatten([
      for s in module.head_role.statements : [for action in s.Action : can(regex("^(ssm|ec2:Describe|ecr:GetAuthorizationToken)", action))]
      if contains(s.Resource, "*")
    ]))
    error_message = "Only actions that take no resource may be allowed on all."
  }
  assert {
    condition = alltrue([
      for role in [module.head_role, module.worker_role] :
      flatten([for s in role.statements : s.Resource if contains(s.Action, "s3:PutObject") || contains(s.Action, "s3:DeleteObject")]) ==
      ["arn:aws:s3:::corpus/silver/*", "arn:aws:s3:::corpus/runs/*"]
    ])
    error_message = "Nodes may write neither inputs nor MLflow's artifacts."
  }
  assert {
    condition     = !anytrue([for action in flatten(module.worker_role.statements[*].Action) : can(regex("^(ec2|iam|ssm)|PutSecret", action))])
    error_message = "Workers may not manage machines, roles or secrets."
  }
}

run "the_nightly_job_is_private_and_its_failure_is_heard" {
  module {
    source = "./modules/nightly"
  }
  variables {
    image             = { repository_arn = "repository", cpu = "registry/raysrl:1-cpu" }
    cluster_arn       = "arn:aws:ecs:us-east-1:123456789012:cluster/mock"
    subnet_ids        = ["subnet-1"]
    security_group_id = "sg-1"
    ray_url           = "http://10.42.16.10:8265"
    token_secret_arn  = "token-secret"
    schedule          = "cron(0 2 * * ? *)"
    options           = []
    input             = "s3://corpus/input"
    device            = "cpu"
  }

  assert {
    condition     = !aws_scheduler_schedule.this.target[0].ecs_parameters[0].network_configuration[0].assign_public_ip
    error_message = "The task may have no public address."
  }
  assert {
    condition     = module.task.container.secrets == [{ name = "RAY_AUTH_TOKEN", valueFrom = "token-secret" }]
    error_message = "The token must come from Secrets Manager."
  }
  assert {
    condition     = flatten(module.scheduler_role.statements[*].Resource) == [module.task.arn, module.task.execution_role_arn]
    error_message = "The scheduler may start this task only."
  }
  assert {
    condition     = aws_cloudwatch_event_target.failed.arn == aws_sns_topic_subscription.email.topic_arn && one(aws_cloudwatch_metric_alarm.missed.alarm_actions) == aws_sns_topic_subscription.email.topic_arn
    error_message = "Failures and missed runs must reach the subscriber."
  }
  assert {
    condition     = aws_cloudwatch_metric_alarm.missed.treat_missing_data == "breaching"
    error_message = "Silence must raise the alarm."
  }
}

run "the_modules_fit_together" {
  assert {
    condition     = contains(output.nightly_command, "--address=http://10.42.16.10:8265") && strcontains(output.next_steps, "raysrl register")
    error_message = "The nightly job must address the head, and the outputs must say what to run next."
  }
}
