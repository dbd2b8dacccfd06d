"""The only importer of MLflow."""
