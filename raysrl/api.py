"""Loads a model from its address."""

import os
from collections.abc import Iterable
from functools import lru_cache

from raysrl.annotations.corpus.store import lexicon_if_fetched
from raysrl.core.errors import RaysrlError, naming_missing_packages
from raysrl.files.storage.addresses import address_of
from raysrl.inference.bundle import STARTER, StoredBundle
from raysrl.inference.labeler import Labeler, Reopen, make_predictor
from raysrl.registry.locating import locate_model

Location = str | os.PathLike[str]


@naming_missing_packages()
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
    listed = [frames] if isinstance(frames, str | os.PathLike) else frames
    sources = [os.fspath(path) for path in listed]
    stored = locate(model, sources)
    bundle, fetched = stored.load(), lexicon_if_fetched()
    lexicon = {**(fetched or {}), **bundle.lexicon}
    # A pickle may go to a machine with another path for the starter, and another working folder.
    address = None if stored.address == str(STARTER.resolve()) else stored.address
    places = tuple(path if path == "frames:lexicon" else address_of(path) for path in sources)
    reopen = Reopen(_reopen, (address, bundle.digest, device, threads, places))
    return Labeler(make_predictor(bundle, fetched, device, threads), bundle.digest, lexicon, reopen)


def locate(model: Location | None, frames: Iterable[Location] | None = None) -> StoredBundle:
    """Finds a bundle. An alias is resolved now, so moving it later does not change the result."""
    stored = locate_model(os.fspath(STARTER if model is None else model))
    if sources := [os.fspath(path) for path in frames or ()]:
        from raysrl.annotations.corpus.splits import load_lexicon
        from raysrl.inference.new_frames import with_rolesets

        added = load_lexicon(sources)
        return StoredBundle.in_memory(stored.address, with_rolesets(stored.load(), added))
    return stored


@lru_cache(maxsize=2)
def _reopen(
    address: str | None, digest: str, device: str, threads: int | None, frames: tuple[str, ...]
) -> Labeler:
    """Unpickles a Labeler. The cache lets many tasks in one process share a model."""
    labeler = load(address, device=device, threads=threads, frames=frames)
    if labeler.digest != digest:
        found = f"is now model {labeler.digest[:12]}, and this Labeler had {digest[:12]}"
        raise RaysrlError(f"{address or 'the packaged starter'}: {found}; load it again")
    return labeler
