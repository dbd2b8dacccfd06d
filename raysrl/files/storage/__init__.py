"""Files on a local disk or in S3, by address: an absolute path, or `s3://bucket/key`."""
