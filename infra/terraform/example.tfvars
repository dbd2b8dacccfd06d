region      = "us-east-1"
zones       = ["us-east-1a", "us-east-1b"]
bucket      = "example-raysrl"
alarm_email = "alarms@example.com"

# To label a corpus that is in S3 already:
# corpus = "s3://example-corpus/news"
