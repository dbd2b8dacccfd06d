"""The user's own annotated files, local or on S3."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from typing import IO

from raysrl.annotations.formats import catalogue, hub_rows
from raysrl.annotations.formats.catalogue import FORMATS, FormatName
from raysrl.annotations.formats.columns import (
    TREEBANK_SPELLINGS,
    FormatError,
    ReadSentence,
    read_blocks,
)
from raysrl.core.annotation import GoldSentence, argument_over, sentence_from_words, with_frames
from raysrl.core.errors import RaysrlError
from raysrl.files.storage import opening
from raysrl.files.storage.compression import split_codec

_START_BYTES = 2**16
_TABLE_ENDINGS = (".parquet", ".arrow")
# What `save_to_disk` leaves beside its tables.
_SIDE_FILES = ("/dataset_info.json", "/dataset_dict.json", "/state.json")
_ENDINGS = ", ".join(known.endings[0] for known in FORMATS.values())

_log = logging.getLogger(__name__)


def read_gold_files(location: str) -> list[GoldSentence]:
    """The sentences of a file, or of every file in a folder whose ending names a format."""
    is_file = opening.is_file(location)
    files = {name: _with_words(name) for name in ([location] if is_file else _gold_in(location))}
    if not any(files.values()):
        raise RaysrlError(f"{location}: holds no sentences")
    unannotated = [name for name, golds in files.items() if not any(map(_is_annotated, golds))]
    if len(unannotated) == len(files):
        raise no_predicates(location, format_of(location) if is_file else None)
    if unannotated:
        # OntoNotes has such files. Their verbs must not be learned as words with no frame.
        _log.warning(
            f"No predicate is marked in {len(unannotated):,} of the {len(files):,} files of "
            f"{location}, such as {unannotated[0]}: left out"
        )
    left_out = set(unannotated)
    return [gold for name, golds in files.items() if name not in left_out for gold in golds]


def no_predicates(location: str, format_name: FormatName | None) -> RaysrlError:
    read_as = f", read as {format_name}" if format_name else ""
    return RaysrlError(f"{location}: no predicate is marked in any of its sentences{read_as}")


def read_sentences(location: str, format_name: FormatName | None = None) -> Iterator[ReadSentence]:
    read = FORMATS[format_name or format_of(location)].read
    with opened(location) as stream:
        # The name alone, so that moving a corpus does not make it new data.
        name = location.rpartition("/")[2]
        yield from (hub_rows.read_table if _is_table(location) else read)(stream, name)


def format_of(location: str) -> FormatName:
    """A file's format. A table of the Hub's rows counts as `jsonl`, which holds the same."""
    if _is_table(location):
        return "jsonl"
    with opened(location) as stream:
        start = stream.read(_START_BYTES).decode("utf-8-sig", "replace")
    name = split_codec(location)[0]
    if layout := catalogue.unread_layout(name, start):
        raise RaysrlError(f"{location}: its layout is {layout}, which raysrl does not read")
    if (format_name := catalogue.format_of_file(name, start)) is None:
        cause = "its first row is in no format that we read, as UTF-8"
        raise RaysrlError(f"{location}: {cause}; to name one, end the file's name in {_ENDINGS}")
    return format_name


@contextmanager
def opened(location: str) -> Iterator[IO[bytes]]:
    """Opens a file, and adds its name to any `FormatError` that is raised while it is open."""
    try:
        with opening.opened(location) as stream:
            yield stream
    except FormatError as error:
        raise RaysrlError(f"{location}:{error.line}: {error}") from None


def _gold_in(folder: str) -> list[str]:
    if not (files := opening.files_in(folder)):
        raise RaysrlError(f"{folder}: no such file, and not a split such as ewt:dev")
    names = [
        name
        for name in files
        if _is_table(name) or catalogue.has_known_ending(split_codec(name)[0])
        if not name.endswith(_SIDE_FILES)
    ]
    if not names:
        raise RaysrlError(f"{folder}: holds no file that ends in {_ENDINGS}")
    return names


def _is_table(location: str) -> bool:
    return location.lower().endswith(_TABLE_ENDINGS)


def _is_annotated(gold: GoldSentence) -> bool:
    return bool(gold.sentence.frames or gold.rated_pairs)


def _with_words(location: str) -> list[GoldSentence]:
    """A file's sentences, with words from `X.words` if `X.props` has none, as in CoNLL-2005."""
    sentences = list(read_sentences(location))
    wordless = next((read for read in sentences if not read.has_words), None)
    if wordless is None:
        return [read.gold for read in sentences]
    plain = split_codec(location)[0]
    beside = f"{plain.rpartition('.')[0]}.words{location.removeprefix(plain)}"
    if not opening.is_file(beside):
        remedy = f"put them in {beside}, one to a line, or in a first column"
        raise RaysrlError(f"{location}:{wordless.lines[0]}: has roles but no words; {remedy}")
    with opened(beside) as stream:
        blocks = list(read_blocks(stream, tabbed=False, comments=False))
    for read, (_, rows) in zip(sentences, blocks, strict=False):
        if len(rows) != len(read.lines):
            sizes = f"{len(read.lines)} words, and {len(rows)} at {beside}:{rows[0].line}"
            raise RaysrlError(f"{location}:{read.lines[0]}: this sentence has {sizes}")
    if len(blocks) != len(sentences):
        raise RaysrlError(f"{location}: has {len(sentences)} sentences, and {beside} {len(blocks)}")
    return [
        _reworded(read.gold, [row.cells[0] for row in rows])
        for read, (_, rows) in zip(sentences, blocks, strict=True)
    ]


def _reworded(gold: GoldSentence, words: list[str]) -> GoldSentence:
    sentence = sentence_from_words([TREEBANK_SPELLINGS.get(word, word) for word in words])
    frames = [
        replace(
            frame,
            arguments=tuple(
                argument_over(sentence, a.role, a.start, a.end, a.head) for a in frame.arguments
            ),
        )
        for frame in gold.sentence.frames
    ]
    return replace(gold, sentence=with_frames(sentence, frames))
