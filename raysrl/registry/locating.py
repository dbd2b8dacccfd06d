"""Finds a bundle by any of a model's names."""

from raysrl.inference.bundle import StoredBundle
from raysrl.inference.locating import locate_bundle


def locate_model(location: str) -> StoredBundle:
    if location.startswith("models:"):
        # MLflow takes seconds to import.
        from raysrl.registry.versions import locate_version

        return locate_version(location)
    return locate_bundle(location)
