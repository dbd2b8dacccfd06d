"""The inputs of the benchmark, all cut from one folder of text files."""

import json
import re
from pathlib import Path
from typing import NamedTuple

SENTENCE = "The night shift repaired the pump before the inspectors arrived."
_SENTENCE_BREAK = re.compile(r"(?<=[a-z][.!?])\s+(?=[A-Z])")
_SHORT_CHARACTERS, _LONG_CHARACTERS, _POSTS = 150_000, 1_100_000, 10_000
_WIDE_SENTENCES, _WIDE_BYTES = 1000, 500_000


class Input(NamedTuple):
    """Its `texts`, and the `files` that hold them, by name."""

    texts: list[str]
    files: dict[str, str]


def make_inputs(folder: Path, scale: float) -> dict[str, Input]:
    documents = [path.read_text("utf-8") for path in sorted(folder.glob("*.txt"))]
    if not documents:
        raise SystemExit(f"{folder} has no .txt files")
    whole = "\n\n".join(documents)
    sentences = [" ".join(part.split()) for part in _SENTENCE_BREAK.split(whole)]
    posts, wide = sentences[: round(scale * _POSTS)], " ".join(sentences[:_WIDE_SENTENCES])
    documents = documents[: max(1, round(scale * len(documents)))]
    return {
        "sentence": _as_files([SENTENCE]),
        "posts": _as_rows(posts),
        "files": _as_files(posts),
        "documents": _as_files(documents),
        # Each copy differs, so that none can be taken for another.
        "copies": _as_files([f"Copy {n}.\n\n{text}" for n in range(5) for text in documents]),
        "short": _as_files([whole[-round(scale * _SHORT_CHARACTERS) :]]),
        "long": _as_files([whole[: round(scale * _LONG_CHARACTERS)]]),
        "huge": _as_files([(2 * whole)[: round(5 * scale * _LONG_CHARACTERS)]]),
        "wide": _as_rows([wide], notes=whole[:_WIDE_BYTES]),
    }


def _as_files(texts: list[str]) -> Input:
    return Input(texts, {f"{index}.txt": text for index, text in enumerate(texts)})


def _as_rows(texts: list[str], **columns: str) -> Input:
    rows = (json.dumps({"text": text, **columns}) + "\n" for text in texts)
    return Input(texts, {"rows.jsonl": "".join(rows)})
