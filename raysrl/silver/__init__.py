"""The Parquet schema of labelled corpora, and the shards they are written in."""
