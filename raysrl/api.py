"""Loads a model from its address."""

import os
from collections.abc import Iterable
from pathlib import Path

from raysrl.corpus.store import lexicon_if_fetched
from raysrl.inference.bundle import MANIFEST, STARTER, StoredBundle
from raysrl.inference.hub import is_on_the_hub, locate_on_the_hub
from raysrl.inference.labeler import Labeler, make_predictor
from raysrl.storage.addresses import address_of

Location = str | os.PathLike[str]


def load(
    model: Location | None = None,
    *,
    device: str = "auto",
    threads: int | None = None,
    frames: Location | Iterable[Location] = (),
) -> Labeler:
    """Load a bundle from a folder, `s3://…`, `hf://…` or `models:/…`; by default, the starter.

    `device` is `cpu`, `cuda`, `cuda:N`, or `auto` for a GPU if there is one. `threads` is how many
    CPU cores to use; by default, all. `frames` names frame files, or folders of them, whose senses
    the model is to know too. Raises `RaysrlError` if the bundle is missing or damaged.
    """
    bundle = locate(model, [frames] if isinstance(frames, str | os.PathLike) else frames).load()
    return Labeler(make_predictor(bundle, lexicon_if_fetched(), device, threads), bundle.digest)


def locate(model: Location | None, frames: Iterable[Location] | None = None) -> StoredBundle:
    """An alias is resolved here, once, so the result stays the same model if the alias moves."""
    stored = _resolve(os.fspath(STARTER if model is None else model))
    if sources := [os.fspath(each) for each in frames or ()]:
        from raysrl.corpus.splits import load_lexicon
        from raysrl.inference.new_frames import with_rolesets

        added = load_lexicon(sources)
        return StoredBundle.in_memory(stored.address, with_rolesets(stored.load(), added))
    return stored


def _resolve(location: str) -> StoredBundle:
    if location.startswith("models:"):
        from raysrl.registry.versions import locate_version

        return locate_version(location)
    if is_on_the_hub(location):
        return locate_on_the_hub(location)
    is_starter = location == STARTER.name and not Path(location, MANIFEST).exists()
    return StoredBundle.at(address_of(str(STARTER) if is_starter else location))
