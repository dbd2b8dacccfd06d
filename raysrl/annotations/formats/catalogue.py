"""The annotation formats, by name."""

import re
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from itertools import groupby
from typing import IO, Literal, NamedTuple

from raysrl.annotations.formats import (
    bracket_reader,
    bracket_writer,
    conll05,
    conll09,
    conll2012,
    jsonl,
    universal_propbank,
)
from raysrl.annotations.formats.columns import ReadSentence
from raysrl.core.annotation import GoldSentence
from raysrl.core.lexicon import Lexicon

FormatName = Literal["conll09", "conll05", "conll2012", "propbank", "conllu", "jsonl", "frames"]


class AnnotationFormat(NamedTuple):
    """How to recognise, read and write a format.

    `first_row` matches its rows and no earlier format's. `writer` takes the lexicon, if there is
    one, and returns a function that writes a sentence.
    """

    read: Callable[[IO[bytes], str], Iterator[ReadSentence]]
    writer: Callable[[Lexicon | None], Callable[[GoldSentence], str]]
    endings: tuple[str, ...]
    first_row: str
    begin: Callable[[str], str] = lambda document: ""
    end: str = ""
    preamble: str = ""


FORMATS: dict[FormatName, AnnotationFormat] = {
    "jsonl": AnnotationFormat(
        jsonl.read, lambda _: jsonl.write, (".jsonl", ".ndjson", ".json"), r"\{"
    ),
    "frames": AnnotationFormat(
        bracket_reader.read,
        bracket_writer.Writer,
        (".frames",),
        r"@document\s|>(?!.*\s(-|\S*\*\)*)$)",
        bracket_writer.begin,
        preamble=bracket_writer.GUIDE,
    ),
    "propbank": AnnotationFormat(
        partial(conll2012.read, layout=conll2012.PROPBANK),
        lambda _: partial(conll2012.write, layout=conll2012.PROPBANK),
        (".propbank",),
        r"\S+\s+\d+\s+0(\s+\S+){5}(\s+[(*]\S*)*$",
    ),
    "conll09": AnnotationFormat(
        conll09.read,
        lambda _: conll09.write,
        (".conll09", ".conll2009"),
        r"1(\s+\S+){7}\s+(\d+\s+\S+|_\s+\d+)(\s+\S+){2}\s+[Yy_]\s",
    ),
    "conll2012": AnnotationFormat(
        conll2012.read,
        lambda _: conll2012.write,
        (".conll2012", ".conll12", "gold_conll"),
        r"\S+\s+\d+\s+0(\s+\S+){9}",
        conll2012.begin,
        "#end document\n",
    ),
    "conllu": AnnotationFormat(
        universal_propbank.read,
        lambda _: universal_propbank.write,
        (".conllu",),
        r"1(-\d+)?(\s+\S+){5}\s+(\d+|_)(\s+\S+){3}",
        universal_propbank.begin,
    ),
    "conll05": AnnotationFormat(
        conll05.read,
        lambda _: conll05.write,
        (".conll05", ".conll2005", ".props"),
        r"(.*\s)?(-|\S*\*\)*)$",
    ),
}
# Layouts that would be mistaken for one of ours: their endings, and their first rows.
_NOT_READ = {
    "CoNLL-U Plus, as Universal PropBank 2 has": ((".conllup",), r"#\s*global\.columns\s*="),
    "CoNLL-2008": (
        (".conll08", ".conll2008"),
        r"1(\s+\S+){7}\s+\d+\s+[A-Za-z]\S*\s+(_|\S+\.\w+)(\s|$)",
    ),
    "PropBank's pointers into treebank files": (
        (),
        r"\S+\s+\d+\s+\d+\s+\w+(\s+\S+){1,2}\s+[a-z-]{5}\s+\d+:\d+",
    ),
}
# Too many layouts share these for the ending to tell.
_VAGUE_ENDINGS = (".conll",)
_LONGEST_ROW = 20_000


def has_known_ending(name: str) -> bool:
    """Whether a name, less any compression's ending, ends as an annotation file's does."""
    unread = [ending for endings, _ in _NOT_READ.values() for ending in endings]
    return bool(format_by_ending(name)) or name.lower().endswith((*_VAGUE_ENDINGS, *unread))


def format_of_file(name: str, start: str) -> FormatName | None:
    """The format by ending, or else by first row. PropBank's release shares OntoNotes' ending."""
    first = _first_row(start)
    by_row = next((key for key, known in FORMATS.items() if re.match(known.first_row, first)), None)
    if by_row == "propbank" or name.lower().endswith(_VAGUE_ENDINGS):
        return by_row
    return format_by_ending(name) or by_row


def unread_layout(name: str, start: str) -> str | None:
    """The name of the file's layout, if it is one that we recognise but do not read."""
    rows = (start.lstrip()[:_LONGEST_ROW], _first_row(start))
    for layout, (endings, pattern) in _NOT_READ.items():
        if name.lower().endswith(endings) or any(re.match(pattern, row) for row in rows):
            return layout
    return None


def written(
    golds: Iterable[GoldSentence], name: FormatName, lexicon: Lexicon | None = None
) -> Iterator[str]:
    """The sentences' text in a format, part by part. Only `.frames` uses the lexicon."""
    format_ = FORMATS[name]
    write = format_.writer(lexicon)
    yield format_.preamble
    for document, in_document in groupby(golds, key=lambda gold: gold.document):
        yield format_.begin(document)
        yield from map(write, in_document)
        yield format_.end


def format_by_ending(name: str) -> FormatName | None:
    return next(
        (key for key, known in FORMATS.items() if name.lower().endswith(known.endings)), None
    )


def _first_row(start: str) -> str:
    lines = (line.strip() for line in start.splitlines())
    return next((line for line in lines if line and not line.startswith("#")), "")[:_LONGEST_ROW]
