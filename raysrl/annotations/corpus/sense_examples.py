"""Our own short sentences for the senses of ambiguous verbs. A model wrote and labelled them."""

import re
import zlib
from collections.abc import Iterator
from dataclasses import replace
from io import BytesIO
from itertools import groupby
from pathlib import Path

from raysrl.annotations.formats import bracket_reader
from raysrl.core.annotation import GoldSentence

SPLITS = ("senses:train", "senses:dev")

_FOLDER = Path(__file__).parent / "senses"
_BRACKETS = re.compile(r"\[\S+|\]")
_MOST_WITH_NONE_HELD_OUT = 5


def sense_split(split: str) -> list[GoldSentence]:
    """The examples of a split. Dev has one of each sense that has more than five."""
    lines = [line for file in _FOLDER.glob("*.txt") for line in file.read_text().splitlines()]
    chosen = []
    for _, group in groupby(sorted(lines), lambda line: line.partition(":")[0]):
        shuffled = sorted(group, key=lambda line: zlib.crc32(line.encode()))
        held = int(len(shuffled) > _MOST_WITH_NONE_HELD_OUT)
        chosen += shuffled[:held] if split == "senses:dev" else shuffled[held:]
    text = "\n".join(row for line in chosen for row in _as_frames(line))
    read = bracket_reader.read(BytesIO(text.encode()), split)
    return [replace(sentence.gold, document=split) for sentence in read]


def _as_frames(line: str) -> Iterator[str]:
    """Expands a line, which is one frame without its sentence, into the `.frames` format."""
    sense, _, frame = line.partition(":")
    yield f"> {_BRACKETS.sub(' ', frame)}"
    yield "@some predicates"
    yield f"{sense} verb {re.split('[_.]', sense)[0]}: {frame}"
