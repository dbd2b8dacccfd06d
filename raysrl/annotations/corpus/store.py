"""The prepared corpus on disk: a gzipped JSONL file per split, the lexicon and a manifest.

Each corpus of pronouns is fetched apart, into a folder inside it that has a manifest of its own.
"""

import gzip
import hashlib
import json
import logging
import os
import zlib
from collections.abc import Mapping, Sequence
from functools import cache, lru_cache
from pathlib import Path
from typing import Any

from raysrl.annotations.formats.gold_json import gold_from_json, gold_to_json
from raysrl.core.annotation import GoldSentence
from raysrl.core.errors import RaysrlError
from raysrl.core.lexicon import Lexicon, lexicon_from_json, lexicon_to_json

# Version 2 added factuality, and the roles' VerbNet and FrameNet names.
# Version 3 added the subjects and objects of enhanced dependencies, and the rolesets' classes.
FORMAT_VERSION = 3
SPLITS = ("ewt:train", "ewt:gate", "ewt:dev", "ewt:test", "frames:examples")
PRONOUN_SPLITS = (
    *("gum:train", "gum:dev", "gum:test"),
    "litbank:train",
    *("gap:train", "gap:dev", "gap:test"),
)

_MANIFEST = "manifest.json"
_LEXICON = "lexicon.json.gz"


def home() -> Path:
    """Where the corpus and caches live: `RAYSRL_HOME`, or `~/.cache/raysrl`."""
    return Path(os.environ.get("RAYSRL_HOME") or "~/.cache/raysrl").expanduser().absolute()


def corpus_folder(pronoun_corpus: str = "") -> Path:
    return home() / "corpus" / pronoun_corpus


def is_fetched(pronoun_corpus: str = "") -> bool:
    """Whether the sentences are there. `data fetch --frames-only` stores the lexicon without."""
    folder = corpus_folder(pronoun_corpus)
    return (folder / _MANIFEST).exists() and any(folder.glob("*.jsonl.gz"))


def is_lexicon_fetched() -> bool:
    return (corpus_folder() / _LEXICON).exists()


def write_corpus(
    splits: Mapping[str, Sequence[GoldSentence]], lexicon: Lexicon, report: Mapping[str, Any]
) -> None:
    contents = _split_files(splits) | {_LEXICON: lexicon_to_json(lexicon).encode()}
    _write(contents, {"sha256": {}, "report": report})


def write_pronoun_corpus(name: str, splits: Mapping[str, Sequence[GoldSentence]]) -> None:
    _write(_split_files(splits), {"sha256": {}}, name)


def write_lexicon(lexicon: Lexicon) -> None:
    """Replace the lexicon, and keep any sentences that are there."""
    manifest = _manifest() if is_fetched() else {"sha256": {}}
    _write({_LEXICON: lexicon_to_json(lexicon).encode()}, manifest)


def read_split(split: str) -> list[GoldSentence]:
    pronoun_corpus = split.partition(":")[0] if split in PRONOUN_SPLITS else ""
    return list(map(gold_from_json, _read(_file_name(split), pronoun_corpus).splitlines()))


def read_lexicon() -> Lexicon:
    return lexicon_from_json(_read(_LEXICON))


@lru_cache(maxsize=1)
def _lexicon_at(folder: Path, written: int | None) -> Lexicon:
    """The lexicon, cached. The arguments are the cache's key, so that a new fetch is noticed."""
    return read_lexicon()


def lexicon_if_fetched() -> Lexicon | None:
    """The lexicon, or None with a hint. Labels do not depend on it, so its absence is no error."""
    path = corpus_folder() / _LEXICON
    try:
        return _lexicon_at(path.parent, path.stat().st_mtime_ns if path.exists() else None)
    except RaysrlError as error:
        remedy = "run `raysrl data fetch --frames-only` to get them"
        _hint_once(str(error) if _has_manifest() else remedy)
        return None


@cache
def _hint_once(remedy: str) -> None:
    logging.getLogger("raysrl").warning("Senses and roles have no definitions: %s", remedy)


def _file_name(split: str) -> str:
    return f"{split.replace(':', '-')}.jsonl.gz"


def _split_files(splits: Mapping[str, Sequence[GoldSentence]]) -> dict[str, bytes]:
    return {
        _file_name(split): "".join(gold_to_json(gold) + "\n" for gold in sentences).encode()
        for split, sentences in splits.items()
    }


def _remedy(pronoun_corpus: str) -> str:
    return f"run `raysrl data fetch{' --pronouns' if pronoun_corpus else ''}`"


def _has_manifest() -> bool:
    return (corpus_folder() / _MANIFEST).exists()


def _write(
    contents: Mapping[str, bytes], manifest: Mapping[str, Any], pronoun_corpus: str = ""
) -> None:
    digests = {name: hashlib.sha256(data).hexdigest() for name, data in contents.items()}
    manifest = {
        **manifest,
        "format_version": FORMAT_VERSION,
        "sha256": {**manifest["sha256"], **digests},
    }
    packed = {name: gzip.compress(data, 6, mtime=0) for name, data in contents.items()}
    folder = corpus_folder(pronoun_corpus)
    folder.mkdir(parents=True, exist_ok=True)
    # The manifest vouches for the other files, so it goes first and comes back last.
    (folder / _MANIFEST).unlink(missing_ok=True)
    for name, data in packed.items():
        (folder / name).write_bytes(data)
    (folder / _MANIFEST).write_text(json.dumps(manifest, indent=1))


def _manifest(pronoun_corpus: str = "") -> dict[str, Any]:
    path, remedy = corpus_folder(pronoun_corpus) / _MANIFEST, _remedy(pronoun_corpus)
    try:
        manifest: dict[str, Any] = json.loads(path.read_bytes())
        if manifest["format_version"] > FORMAT_VERSION:
            raise RaysrlError(f"{path}: written by a newer raysrl; upgrade, or {remedy}")
        return {**manifest, "sha256": dict(manifest["sha256"])}
    except (OSError, ValueError, KeyError, TypeError) as error:
        raise RaysrlError(f"{path}: damaged ({error}); {remedy}") from None


def _read(name: str, pronoun_corpus: str = "") -> bytes:
    folder, remedy = corpus_folder(pronoun_corpus), _remedy(pronoun_corpus)
    if not (_has_manifest() if name == _LEXICON else is_fetched(pronoun_corpus)):
        raise RaysrlError(f"{folder}: the open corpus is not there; {remedy}")
    digests, path = _manifest(pronoun_corpus)["sha256"], folder / name
    try:
        expected = digests[name]
        data = gzip.decompress(path.read_bytes())
    except (OSError, EOFError, KeyError, zlib.error) as error:
        raise RaysrlError(f"{path}: damaged ({error}); {remedy}") from None
    if hashlib.sha256(data).hexdigest() != expected:
        raise RaysrlError(f"{path}: altered since it was written; {remedy}")
    return data
