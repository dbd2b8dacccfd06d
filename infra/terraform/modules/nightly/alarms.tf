resource "aws_sns_topic" "alarms" {
  name = local.name
}

resource "aws_sns_topic_subscription" "email" {
  topic_arn = aws_sns_topic.alarms.arn
  protocol  = "email"
  endpoint  = var.alarm_email
}

resource "aws_sns_topic_policy" "alarms" {
  arn = aws_sns_topic.alarms.arn

  policy = jsonencode({
    Version = "2012-10-17"
    Statement = [
      {
        Sid       = "Failed"
        Effect    = "Allow"
        Principal = { Service = "events.amazonaws.com" }
        Action    = "sns:Publish"
        Resource  = aws_sns_topic.alarms.arn
      },
      {
        Sid       = "Alarms"
        Effect    = "Allow"
        Principal = { Service = "cloudwatch.amazonaws.com" }
        Action    = "sns:Publish"
        Resource  = aws_sns_topic.alarms.arn
        Condition = { ArnEquals = { "aws:SourceArn" = [aws_cloudwatch_metric_alarm.missed.arn, aws_cloudwatch_metric_alarm.suspect.arn] } }
      },
    ]
  })
}

# The task failed, or could not start.
resource "aws_cloudwatch_event_rule" "failed" {
  name = "${local.name}-failed"

  event_pattern = jsonencode({
    source      = ["aws.ecs"]
    detail-type = ["ECS Task State Change"]
    detail = {
      taskDefinitionArn = [module.task.arn]
      lastStatus        = ["STOPPED"]
      "$or" = [
        { containers = { exitCode = [{ anything-but = 0 }] } },
        { stopCode = ["TaskFailedToStart"] },
      ]
    }
  })
}

resource "aws_cloudwatch_event_target" "failed" {
  rule = aws_cloudwatch_event_rule.failed.name
  arn  = aws_sns_topic.alarms.arn
}

# A night can succeed and still label garbage. The job then prints a line that begins with these words.
resource "aws_cloudwatch_log_metric_filter" "suspect" {
  name           = "${local.name}-suspect"
  log_group_name = module.task.log_group
  pattern        = "\"raysrl verdict: suspect\""

  metric_transformation {
    namespace = var.name
    name      = "SuspectNights"
    value     = "1"
  }
}

# It returns to OK in the quiet hours between two nights, so each suspect night notifies.
resource "aws_cloudwatch_metric_alarm" "suspect" {
  alarm_name          = "${local.name}-suspect"
  alarm_description   = "The night's text or labels are unlike the output's history. `raysrl status` has the reasons."
  namespace           = var.name
  metric_name         = aws_cloudwatch_log_metric_filter.suspect.metric_transformation[0].name
  statistic           = "Sum"
  period              = 300
  evaluation_periods  = 1
  comparison_operator = "GreaterThanOrEqualToThreshold"
  threshold           = 1
  treat_missing_data  = "notBreaching"
  alarm_actions       = [aws_sns_topic.alarms.arn]
}

# A job that hangs, or a schedule that never fires, fails nothing. So success is counted too.
resource "aws_cloudwatch_log_metric_filter" "succeeded" {
  name           = "${local.name}-succeeded"
  log_group_name = module.task.log_group
  pattern        = "\"' succeeded\""

  metric_transformation {
    namespace = var.name
    name      = "NightlySuccesses"
    value     = "1"
  }
}

resource "aws_cloudwatch_metric_alarm" "missed" {
  alarm_name          = "${local.name}-missed"
  alarm_description   = "No labelling job has succeeded in 30 hours."
  namespace           = var.name
  metric_name         = aws_cloudwatch_log_metric_filter.succeeded.metric_transformation[0].name
  statistic           = "Sum"
  period              = 3600
  evaluation_periods  = 30
  comparison_operator = "LessThanThreshold"
  threshold           = 1
  treat_missing_data  = "breaching"
  alarm_actions       = [aws_sns_topic.alarms.arn]
}

# An alarm notifies only when its state changes, and this one is in ALARM from the start, before the
# subscription is confirmed. Reset each day, it notifies on each day that follows no success.
resource "aws_scheduler_schedule" "reset" {
  name                = "${local.name}-reset"
  schedule_expression = "rate(1 day)"

  flexible_time_window {
    mode = "OFF"
  }

  target {
    arn      = "arn:aws:scheduler:::aws-sdk:cloudwatch:setAlarmState"
    role_arn = module.reset_role.arn
    input = jsonencode({
      AlarmName   = aws_cloudwatch_metric_alarm.missed.alarm_name
      StateValue  = "OK"
      StateReason = "The daily reset, so that a missed run notifies again."
    })
  }
}

module "reset_role" {
  source  = "../role"
  name    = "${local.name}-reset"
  service = "scheduler.amazonaws.com"
  grants  = [{ Action = ["cloudwatch:SetAlarmState"], Resource = [aws_cloudwatch_metric_alarm.missed.arn] }]
}
