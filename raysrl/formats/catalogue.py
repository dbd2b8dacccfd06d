"""The annotation formats, by name."""

import re
from collections.abc import Callable, Iterable, Iterator
from itertools import groupby
from typing import IO, Literal, NamedTuple

from raysrl.annotation import GoldSentence
from raysrl.formats import conll05, conll09, conll2012, jsonl, universal_propbank
from raysrl.formats.columns import ReadSentence

FormatName = Literal["conll09", "conll05", "conll2012", "conllu", "jsonl"]


class Format(NamedTuple):
    """`endings` are its files'. `first_row` matches its rows, and no earlier format's."""

    read: Callable[[IO[bytes], str], Iterator[ReadSentence]]
    write: Callable[[GoldSentence], str]
    marks_spans: bool
    endings: tuple[str, ...]
    first_row: str
    begin: Callable[[str], str] = lambda document: ""
    end: str = ""


FORMATS: dict[FormatName, Format] = {
    "jsonl": Format(jsonl.read, jsonl.write, True, (".jsonl", ".ndjson", ".json"), r"\{"),
    "conll09": Format(
        conll09.read,
        conll09.write,
        False,
        (".conll09", ".conll2009"),
        r"1(\s+\S+){7}\s+(\d+\s+\S+|_\s+\d+)(\s+\S+){2}\s+[Yy_]\s",
    ),
    "conll2012": Format(
        conll2012.read,
        conll2012.write,
        True,
        (".conll2012", ".conll12", "gold_conll"),
        r"\S+\s+\d+\s+0(\s+\S+){9}",
        conll2012.begin,
        "#end document\n",
    ),
    "conllu": Format(
        universal_propbank.read,
        universal_propbank.write,
        False,
        (".conllu",),
        r"1(-\d+)?(\s+\S+){5}\s+(\d+|_)(\s+\S+){3}",
        universal_propbank.begin,
    ),
    "conll05": Format(
        conll05.read,
        conll05.write,
        True,
        (".conll05", ".conll2005", ".props"),
        r"(.*\s)?(-|\S*\*\)*)$",
    ),
}


def format_by_ending(name: str) -> FormatName | None:
    name = name.lower().removesuffix(".gz")
    return next((key for key, each in FORMATS.items() if name.endswith(each.endings)), None)


def format_by_content(start: str) -> FormatName | None:
    """CoNLL-2009 comes as `.txt`, and the others under many names."""
    lines = (line.strip() for line in start.splitlines())
    first = next((line for line in lines if line and not line.startswith("#")), "")
    return next((key for key, each in FORMATS.items() if re.match(each.first_row, first)), None)


def written(golds: Iterable[GoldSentence], name: FormatName) -> Iterator[str]:
    format_ = FORMATS[name]
    for document, its_golds in groupby(golds, key=lambda gold: gold.document):
        yield format_.begin(document)
        yield from map(format_.write, its_golds)
        yield format_.end
