"""Finds a bundle by any name that needs no registry."""

from pathlib import Path

from raysrl.files.storage.addresses import address_of
from raysrl.inference.bundle import MANIFEST, STARTER, StoredBundle
from raysrl.inference.hub import is_on_the_hub, locate_on_the_hub


def locate_bundle(location: str) -> StoredBundle:
    """The bundle named by `starter`, a folder, `s3://…` or `hf://…`."""
    if is_on_the_hub(location):
        return locate_on_the_hub(location)
    is_starter = location == STARTER.name and not Path(location, MANIFEST).exists()
    return StoredBundle.at(address_of(str(STARTER) if is_starter else location))
