"""The prepared corpus on disk: a gzipped JSONL file per split, the lexicon and a manifest."""

import gzip
import hashlib
import json
import logging
import os
import zlib
from collections.abc import Mapping, Sequence
from functools import cache
from pathlib import Path
from typing import Any

from raysrl.annotation import GoldSentence
from raysrl.errors import RaysrlError
from raysrl.formats.gold_json import gold_from_json, gold_to_json
from raysrl.lexicon import Lexicon, lexicon_from_json, lexicon_to_json

FORMAT_VERSION = 1
SPLITS = ("ewt:train", "ewt:gate", "ewt:dev", "ewt:test", "frames:examples")

_MANIFEST = "manifest.json"
_LEXICON = "lexicon.json.gz"
_REMEDY = "run `raysrl data fetch`"


def home() -> Path:
    """Where the corpus and caches live: `RAYSRL_HOME`, or `~/.cache/raysrl`."""
    return Path(os.environ.get("RAYSRL_HOME") or "~/.cache/raysrl").expanduser().absolute()


def corpus_folder() -> Path:
    return home() / "corpus"


def is_fetched() -> bool:
    return (corpus_folder() / _MANIFEST).exists()


def write_corpus(
    splits: Mapping[str, Sequence[GoldSentence]], lexicon: Lexicon, report: Mapping[str, Any]
) -> None:
    contents = {
        _file_name(split): "".join(gold_to_json(gold) + "\n" for gold in sentences).encode()
        for split, sentences in splits.items()
    }
    contents[_LEXICON] = lexicon_to_json(lexicon).encode()
    manifest = {
        "format_version": FORMAT_VERSION,
        "sha256": {name: hashlib.sha256(data).hexdigest() for name, data in contents.items()},
        "report": report,
    }
    folder = corpus_folder()
    folder.mkdir(parents=True, exist_ok=True)
    # The manifest vouches for the other files, so it goes first and comes back last.
    (folder / _MANIFEST).unlink(missing_ok=True)
    for name, data in contents.items():
        (folder / name).write_bytes(gzip.compress(data, compresslevel=6, mtime=0))
    (folder / _MANIFEST).write_text(json.dumps(manifest, indent=1))


def read_split(split: str) -> list[GoldSentence]:
    return [gold_from_json(line) for line in _read(_file_name(split)).splitlines()]


def read_lexicon() -> Lexicon:
    return lexicon_from_json(_read(_LEXICON))


def lexicon_if_fetched() -> Lexicon | None:
    """Labels do not depend on the lexicon, so its absence gets a hint and no error."""
    try:
        return read_lexicon()
    except RaysrlError as error:
        _hint_once(str(error) if is_fetched() else f"{_REMEDY} to get them")
        return None


@cache
def _hint_once(remedy: str) -> None:
    logging.getLogger("raysrl").warning("Senses and roles have no definitions: %s", remedy)


def _file_name(split: str) -> str:
    return f"{split.replace(':', '-')}.jsonl.gz"


def _read(name: str) -> bytes:
    if not is_fetched():
        raise RaysrlError(f"{corpus_folder()}: the open corpus is not there; {_REMEDY}")
    path = corpus_folder() / _MANIFEST
    try:
        manifest = json.loads(path.read_bytes())
        if manifest["format_version"] > FORMAT_VERSION:
            raise RaysrlError(f"{path}: written by a newer raysrl; upgrade, or {_REMEDY}")
        expected = manifest["sha256"][name]
        path = corpus_folder() / name
        data = gzip.decompress(path.read_bytes())
    except (OSError, EOFError, ValueError, KeyError, zlib.error) as error:
        raise RaysrlError(f"{path}: damaged ({error}); {_REMEDY}") from None
    if hashlib.sha256(data).hexdigest() != expected:
        raise RaysrlError(f"{path}: altered since it was written; {_REMEDY}")
    return data
