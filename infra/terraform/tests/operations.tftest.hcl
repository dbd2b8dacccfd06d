mock_provider "aws" {
  source = "./tests/mocks"
}

variables {
  name               = "raysrl"
  region             = "us-east-1"
  zones              = ["us-east-1a", "us-east-1b"]
  bucket             = "ours"
  alarm_email        = "alarms@example.com"
  head_instance_type = "m7a.xlarge"
  image              = { repository_arn = "repository", cpu = "registry/raysrl:1-cpu", cuda = "registry/raysrl:1-cuda" }
  subnet_ids         = ["subnet-1"]
  security_group_id  = "sg-1"
  workers = {
    cpu  = { instance_type = "m7a.4xlarge", cpus = 16, gpus = 0, max = 3 }
    gpu  = { instance_type = "g6.xlarge", cpus = 4, gpus = 1, max = 1 }
    gpu4 = { instance_type = "g6.12xlarge", cpus = 48, gpus = 4, max = 1 }
  }
}

run "ample_quotas_change_nothing" {
  module {
    source = "./modules/quotas"
  }
  variables {
    known = {}
  }

  assert {
    condition     = values(output.workers)[*].max == [3, 1, 1] && length(output.requests) == 0
    error_message = "Every worker must be kept."
  }
  assert {
    condition     = toset(values(data.aws_servicequotas_service_quota.this)[*].quota_code) == toset(["L-1216C47A", "L-DB2E81BA"])
    error_message = "The quotas of the families in use must be read."
  }
}

run "a_new_account_gets_the_workers_that_can_launch_and_a_warning" {
  module {
    source = "./modules/quotas"
  }
  variables {
    known = { standard = 32, g = 0 }
  }
  expect_failures = [check.quotas]

  assert {
    condition     = values(output.workers)[*].max == [1, 0, 0]
    error_message = "The head's vCPUs count, and no GPU machine fits."
  }
  assert {
    condition     = endswith(output.requests[0], "L-DB2E81BA --desired-value 52") && endswith(output.requests[1], "L-1216C47A --desired-value 52")
    error_message = "The warning must say what to ask for."
  }
}

run "the_kinds_of_a_family_share_its_quota" {
  module {
    source = "./modules/quotas"
  }
  variables {
    known = { standard = 52, g = 48 }
  }
  expect_failures = [check.quotas]

  assert {
    condition     = values(output.workers)[*].max == [3, 1, 0]
    error_message = "The large GPU machine fits the quota alone, but not beside the small one."
  }
}

run "no_room_for_any_worker_stops_the_plan" {
  command = plan
  module {
    source = "./modules/quotas"
  }
  variables {
    known = { standard = 5, g = 0 }
  }
  expect_failures = [check.quotas, output.workers]
}

run "machines_ship_their_logs_and_tell_jobs_how_far_they_scale" {
  module {
    source = "./modules/ray"
  }
  variables {
    mlflow_uri        = "http://mlflow.raysrl.internal:5000"
    experiment_prefix = "nlp team/"
    corpus            = { bucket = "theirs", prefix = "news/2026", kms_key_arn = "their-key" }
  }

  assert {
    condition = alltrue([
      for pair in setproduct(
        concat([aws_instance.head.user_data], [for each in aws_launch_template.worker : base64decode(each.user_data)]),
        ["amazon-cloudwatch-agent-ctl", "/var/log/cloud-init-output.log", "--volume=/var/lib/ray:/tmp/ray", "/logs/monitor.log", "/logs/worker-*.err"],
      ) : strcontains(pair[0], pair[1])
    ])
    error_message = "The logs of the boot, the autoscaler and the workers must outlive their machine."
  }
  assert {
    condition = alltrue([
      for setting in ["RAYSRL_AUTOSCALE_CPUS='48'", "RAYSRL_AUTOSCALE_GPUS='5'", "AWS_METADATA_SERVICE_NUM_ATTEMPTS='10'", "RAYSRL_EXPERIMENT_PREFIX='nlp team/'"] :
      strcontains(aws_instance.head.user_data, "--env ${setting}")
    ])
    error_message = "A request for CPUs must stop at the machines without GPUs, and credentials must be asked for again."
  }
  assert {
    condition     = [for each in values(aws_launch_template.worker) : strcontains(base64decode(each.user_data), "nvidia-smi")] == [false, true, true]
    error_message = "GPU machines, and no others, must wait for the driver."
  }
  assert {
    condition = alltrue([
      for role in [module.head_role, module.worker_role] :
      { for s in role.statements : join(" ", s.Action) => s.Resource if strcontains(join(" ", s.Resource), "their") } == {
        "s3:ListBucket" = ["arn:aws:s3:::theirs"]
        "s3:GetObject"  = ["arn:aws:s3:::theirs/news/2026", "arn:aws:s3:::theirs/news/2026/*"]
        "kms:Decrypt"   = ["their-key"]
      }
    ])
    error_message = "Nodes must be able to read an existing corpus, and do nothing else to it."
  }
}

run "missed_and_suspect_nights_are_heard_every_day" {
  module {
    source = "./modules/nightly"
  }
  variables {
    cluster_arn      = "arn:aws:ecs:us-east-1:123456789012:cluster/mock"
    ray_url          = "http://10.42.16.10:8265"
    token_secret_arn = "token-secret"
    schedule         = "cron(0 2 * * ? *)"
    input            = "s3://ours/input"
    device           = "cpu"
    options          = []
  }

  assert {
    condition = (
      aws_scheduler_schedule.reset.schedule_expression == "rate(1 day)" &&
      endswith(aws_scheduler_schedule.reset.target[0].arn, "cloudwatch:setAlarmState") &&
      jsondecode(aws_scheduler_schedule.reset.target[0].input).AlarmName == aws_cloudwatch_metric_alarm.missed.alarm_name &&
      jsondecode(aws_scheduler_schedule.reset.target[0].input).StateValue == "OK"
    )
    error_message = "An alarm notifies only when it changes, so it must be reset daily."
  }
  assert {
    condition     = [for s in module.reset_role.statements : [s.Action, s.Resource]] == [[["cloudwatch:SetAlarmState"], [aws_cloudwatch_metric_alarm.missed.arn]]]
    error_message = "The reset may touch this alarm only."
  }
  assert {
    condition = (
      aws_cloudwatch_log_metric_filter.suspect.pattern == "\"raysrl verdict: suspect\"" &&
      aws_cloudwatch_log_metric_filter.suspect.log_group_name == module.task.log_group &&
      aws_cloudwatch_metric_alarm.suspect.metric_name == aws_cloudwatch_log_metric_filter.suspect.metric_transformation[0].name &&
      aws_cloudwatch_metric_alarm.suspect.treat_missing_data == "notBreaching" &&
      one(aws_cloudwatch_metric_alarm.suspect.alarm_actions) == aws_sns_topic_subscription.email.topic_arn &&
      contains(jsondecode(aws_sns_topic_policy.alarms.policy).Statement[1].Condition.ArnEquals["aws:SourceArn"], aws_cloudwatch_metric_alarm.suspect.arn)
    )
    error_message = "Each suspect night must reach the subscriber."
  }
}

run "the_first_steps_start_mlflow_and_let_base_be_slower" {
  variables {
    nightly_options = []
  }

  assert {
    condition     = can(regex("(?s)docker push.*ecs update-service --cluster raysrl --service raysrl-mlflow --force-new-deployment.*ecs wait services-stable.*raysrl register", output.next_steps))
    error_message = "MLflow must be started once its image is there, and before it is used."
  }
  assert {
    condition     = strcontains(output.next_steps, "-- jobs/promote.py latest --tolerance speed=1")
    error_message = "The gate must not refuse base for its speed."
  }
  assert {
    condition     = contains(output.nightly_command, "--device=cpu") && contains(output.nightly_command, "s3://ours/input")
    error_message = "The nightly job must name its device, whatever its other options."
  }
  assert {
    condition     = strcontains(output.mlflow_upgrade_command, "\"command\":[\"mlflow\",\"db\",\"upgrade\",\"postgresql+psycopg2://")
    error_message = "There must be a command that migrates MLflow's database."
  }
}

run "an_existing_corpus_is_labelled_where_it_is" {
  variables {
    corpus         = "s3://theirs/"
    nightly_device = "cuda"
  }

  assert {
    condition     = contains(output.nightly_command, "s3://theirs") && contains(output.nightly_command, "--device=cuda")
    error_message = "The nightly job must read the existing corpus."
  }
  assert {
    condition     = !strcontains(output.next_steps, "s3 sync")
    error_message = "The sample must not be copied when there is a corpus."
  }
}

run "a_nightly_job_on_gpus_needs_some" {
  command = plan
  variables {
    nightly_device = "cuda"
    workers        = { cpu = { instance_type = "m7a.4xlarge", cpus = 16, gpus = 0, max = 3 } }
  }
  expect_failures = [output.nightly_command]
}

run "mistaken_settings_are_refused" {
  command = plan
  variables {
    corpus            = "theirs/news"
    nightly_device    = "auto"
    experiment_prefix = "it's"
  }
  expect_failures = [var.corpus, var.nightly_device, var.experiment_prefix]
}
