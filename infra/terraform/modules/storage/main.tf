# The bucket (input/, silver/, runs/, mlflow/) and the repository of images.

variable "name" { type = string }
variable "bucket" { type = string }
variable "protect_data" { type = bool }

resource "aws_s3_bucket" "this" {
  bucket        = var.bucket
  force_destroy = !var.protect_data
}

resource "aws_s3_bucket_public_access_block" "this" {
  bucket                  = aws_s3_bucket.this.id
  block_public_acls       = true
  block_public_policy     = true
  ignore_public_acls      = true
  restrict_public_buckets = true
}

resource "aws_s3_bucket_server_side_encryption_configuration" "this" {
  bucket = aws_s3_bucket.this.id

  rule {
    apply_server_side_encryption_by_default {
      sse_algorithm = "AES256"
    }
  }
}

resource "aws_s3_bucket_versioning" "this" {
  bucket = aws_s3_bucket.this.id

  versioning_configuration {
    status = "Enabled"
  }
}

resource "aws_s3_bucket_lifecycle_configuration" "this" {
  bucket     = aws_s3_bucket.this.id
  depends_on = [aws_s3_bucket_versioning.this]

  rule {
    id     = "old-versions"
    status = "Enabled"
    filter {}

    noncurrent_version_expiration {
      noncurrent_days = 30
    }
    abort_incomplete_multipart_upload {
      days_after_initiation = 2
    }
    expiration {
      expired_object_delete_marker = true
    }
  }

  # Staged shards and the manifest's heartbeats (silver/_), and superseded checkpoints (runs/),
  # leave many versions that nobody will want back.
  dynamic "rule" {
    for_each = { bookkeeping = "silver/_", checkpoints = "runs/" }

    content {
      id     = rule.key
      status = "Enabled"

      filter {
        prefix = rule.value
      }
      noncurrent_version_expiration {
        noncurrent_days = 2
      }
    }
  }
}

resource "aws_s3_bucket_policy" "tls_only" {
  bucket     = aws_s3_bucket.this.id
  depends_on = [aws_s3_bucket_public_access_block.this]

  policy = jsonencode({
    Version = "2012-10-17"
    Statement = [{
      Effect    = "Deny"
      Principal = "*"
      Action    = "s3:*"
      Resource  = [aws_s3_bucket.this.arn, "${aws_s3_bucket.this.arn}/*"]
      Condition = { Bool = { "aws:SecureTransport" = "false" } }
    }]
  })
}

resource "aws_ecr_repository" "this" {
  name         = var.name
  force_delete = !var.protect_data

  # Head and workers must run the same code, whenever each of them booted.
  image_tag_mutability = "IMMUTABLE"
}

output "bucket" { value = aws_s3_bucket.this.bucket }
output "repository_arn" { value = aws_ecr_repository.this.arn }
output "repository_url" { value = aws_ecr_repository.this.repository_url }
