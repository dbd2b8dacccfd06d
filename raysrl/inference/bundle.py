"""Bundles: a model as a folder of plain files, with their checksums in a manifest."""

import hashlib
import json
import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

from raysrl.core.errors import RaysrlError, first_line
from raysrl.core.lexicon import Lexicon, lexicon_from_json
from raysrl.engines.conversion import WEIGHTS
from raysrl.files.storage.addresses import store_of
from raysrl.models.architectures import ARCHITECTURES, DEFAULT_ARCHITECTURE
from raysrl.models.contract import LEXICON, MODEL, SENSES, TOKENIZER, Spec

FORMAT_VERSION = 2
MANIFEST = "manifest.json"
CARD = "MODEL_CARD.md"
PROVENANCE = "training.json"
FINGERPRINTS = "seen_sentences.bin"
# The names of bundles within a bundle, whose model is told predicates and perhaps senses.
PREDICATE_MODEL, SENSE_MODEL = "predicate_model", "sense_model"
STARTER = Path(__file__).parent.parent / "starter"

_DESCRIPTIONS = (CARD, PROVENANCE, FINGERPRINTS)
_REQUIRED = (MODEL, SENSES, TOKENIZER, WEIGHTS)
_PLAIN_NAME = re.compile(r"\w[\w.-]*")


@dataclass(frozen=True)
class Bundle:
    """A model's files, in memory, so that it can go to workers that share no disk."""

    files: Mapping[str, bytes]

    @cached_property
    def checksums(self) -> dict[str, str]:
        return {name: _sha256(self.files[name]) for name in sorted(self.files)}

    @property
    def digest(self) -> str:
        """A hash of the files that affect labels. The card and the training record are left out."""
        names = [name for name in self.checksums if name not in _DESCRIPTIONS]
        return _sha256("".join(f"{self.checksums[name]} {name}\n" for name in names).encode())

    @property
    def format_version(self) -> int:
        """From version 2, a bundle lists its stages."""
        return FORMAT_VERSION if "stages" in json.loads(self.files[MODEL]) else 1

    @property
    def provenance(self) -> dict[str, Any]:
        return dict(json.loads(self.files.get(PROVENANCE, b"{}")))

    @cached_property
    def spec(self) -> Spec:
        name = json.loads(self.files[MODEL]).get("architecture", DEFAULT_ARCHITECTURE)
        spec: Spec = ARCHITECTURES[name].read_spec(self.files)
        return spec

    @property
    def lexicon(self) -> Lexicon:
        return lexicon_from_json(self.files.get(LEXICON, b"[]"))

    def __reduce__(self) -> tuple[type["Bundle"], tuple[Mapping[str, bytes]]]:
        return Bundle, (self.files,)

    def inner(self, name: str) -> "Bundle | None":
        prefix = f"{name}."
        files = {n.removeprefix(prefix): c for n, c in self.files.items() if n.startswith(prefix)}
        return Bundle(files) if files else None

    def holding(self, name: str, inner: "Bundle") -> "Bundle":
        """This bundle with a copy of `inner` inside it, so that its digest covers both."""
        kept = {n: c for n, c in self.files.items() if not n.startswith(f"{name}.")}
        left_out = (*_DESCRIPTIONS, PREDICATE_MODEL, SENSE_MODEL)
        added = {f"{name}.{n}": c for n, c in inner.files.items() if not n.startswith(left_out)}
        return Bundle(kept | added)

    def manifest(self) -> dict[str, Any]:
        return {
            "format_version": self.format_version,
            "architecture": self.spec.architecture,
            "arguments": self.spec.abilities.arguments,
            "rating_threshold": self.spec.abilities.rating_threshold,
            "digest": self.digest,
            "sha256": self.checksums,
        }

    def save(self, address: str) -> None:
        manifest = json.dumps(self.manifest(), indent=1) + "\n"
        for name, content in {**self.files, MANIFEST: manifest.encode()}.items():
            store_of(address).write(f"{address}/{name}", content)


class StoredBundle:
    """A bundle somewhere, whose files `read` gives by name, or None if they are missing."""

    def __init__(self, address: str, read: Callable[[str], bytes | None]) -> None:
        self.address, self._read = address, read

    @classmethod
    def at(cls, address: str) -> "StoredBundle":
        def read(name: str) -> bytes | None:
            stored = store_of(address).read(f"{address}/{name}")
            return stored[0] if stored else None

        return cls(address, read)

    @classmethod
    def in_memory(cls, address: str, bundle: Bundle) -> "StoredBundle":
        return cls(address, {**bundle.files, MANIFEST: json.dumps(bundle.manifest()).encode()}.get)

    @cached_property
    def manifest(self) -> dict[str, Any]:
        """The checked manifest, which identifies the model without fetching its weights."""
        place = f"{self.address}/{MANIFEST}"
        try:
            manifest = dict(json.loads(self._fetch(MANIFEST)))
            if (version := manifest["format_version"]) > FORMAT_VERSION:
                raise RaysrlError(f"{place}: format {version} needs a newer raysrl")
            if (architecture := manifest["architecture"]) not in ARCHITECTURES:
                raise RaysrlError(f"{place}: a {architecture} model needs a newer raysrl")
            names = manifest["sha256"].keys()
            if not all(map(_PLAIN_NAME.fullmatch, names)) or not {*_REQUIRED} <= names:
                raise ValueError("its list of files is wrong")
            if not isinstance(manifest["digest"], str) or "rating_threshold" not in manifest:
                raise ValueError("it lacks a digest or a rating threshold")
        except (ValueError, KeyError, TypeError, AttributeError, RecursionError) as error:
            raise RaysrlError(f"{place}: damaged: {first_line(error)}") from None
        return manifest

    def load(self) -> Bundle:
        checksums = self.manifest["sha256"]
        bundle = Bundle({name: self._fetch(name) for name in checksums})
        for name, checksum in checksums.items():
            if bundle.checksums[name] != checksum:
                fault = f"truncated, or altered since {MANIFEST} listed it"
                raise RaysrlError(f"{self.address}/{name}: {fault}")
        for key, value in bundle.manifest().items():
            if self.manifest.get(key) != value:
                fault = f"altered: its {key} does not fit the files"
                raise RaysrlError(f"{self.address}/{MANIFEST}: {fault}")
        for name in (f"{stage}.onnx" for stage in bundle.spec.stages):
            if name not in bundle.files:
                raise RaysrlError(f"{self.address}/{MANIFEST}: damaged: it does not list {name}")
        return bundle

    def _fetch(self, name: str) -> bytes:
        content = self._read(name)
        if content is None:
            raise RaysrlError(f"{self.address}/{name}: missing, so this is not a whole bundle")
        return content


def check_replaceable(address: str) -> None:
    """Raises if saving a bundle there would overwrite files that are not a bundle's."""
    store = store_of(address)
    if store.find(address):
        raise RaysrlError(f"{address}: a bundle is a folder, and this is a file")
    if all(store.find(f"{address}/{name}") for name in (MODEL, SENSES)):
        return
    for name in (MANIFEST, CARD, PROVENANCE, LEXICON, *_REQUIRED):
        if store.find(f"{address}/{name}"):
            raise RaysrlError(f"{address}/{name}: a bundle would overwrite it; use a new folder")


def _sha256(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()
