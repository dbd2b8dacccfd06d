"""Loads a model from its address."""

import os

from raysrl.corpus.store import lexicon_if_fetched
from raysrl.inference.bundle import STARTER, StoredBundle
from raysrl.inference.labeler import Labeler, make_predictor
from raysrl.storage.addresses import address_of


def load(
    model: str | os.PathLike[str] | None = None, *, device: str = "auto", threads: int | None = None
) -> Labeler:
    """Load a bundle folder, `s3://…` or `models:/raysrl@champion`; by default, the starter model.

    `device` is `cpu`, `cuda`, `cuda:N`, or `auto` for a GPU if there is one. `threads` is how many
    CPU cores to use; by default, all. Raises `RaysrlError` if the bundle is missing or damaged.
    """
    bundle = locate(model).load()
    return Labeler(make_predictor(bundle, lexicon_if_fetched(), device, threads), bundle.digest)


def locate(model: str | os.PathLike[str] | None) -> StoredBundle:
    """An alias is resolved here, once, so the result stays the same model if the alias moves."""
    location = os.fspath(STARTER if model is None else model)
    if location.startswith("models:"):
        from raysrl.registry.versions import locate_version

        return locate_version(location)
    return StoredBundle.at(address_of(location))
