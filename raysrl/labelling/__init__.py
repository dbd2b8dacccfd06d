"""The job that labels a corpus into silver data."""
