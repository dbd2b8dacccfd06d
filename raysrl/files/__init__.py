"""Files on disk and on S3, and the documents in them."""
