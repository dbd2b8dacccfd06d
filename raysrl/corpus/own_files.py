"""The user's own annotated files, local or on S3."""

import gzip
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from typing import IO, cast

from raysrl.annotation import GoldSentence, argument_over, sentence_from_words, with_frames
from raysrl.errors import RaysrlError, first_line
from raysrl.formats.catalogue import FORMATS, FormatName, format_by_content, format_by_ending
from raysrl.formats.columns import TREEBANK_SPELLINGS, FormatError, ReadSentence, read_blocks
from raysrl.storage.addresses import address_of, store_of

_START_BYTES = 2**16


def read_gold_files(location: str) -> list[GoldSentence]:
    """A file, or those in a folder whose endings name a format."""
    address = address_of(location)
    names = [location]
    if store_of(address).find(address) is None:
        files = [file.address for file in store_of(address).walk(address)]
        if not files:
            raise RaysrlError(f"{location}: no such file, and not a split such as ewt:dev")
        names = [
            location.rstrip("/") + f.removeprefix(address) for f in files if format_by_ending(f)
        ]
        if not names:
            endings = ", ".join(each.endings[0] for each in FORMATS.values())
            raise RaysrlError(f"{location}: holds no file that ends in {endings}")
    golds = [gold for name in names for gold in _with_words(name)]
    if not golds:
        raise RaysrlError(f"{location}: holds no sentences")
    return golds


def read_sentences(location: str, format_name: FormatName | None = None) -> Iterator[ReadSentence]:
    format_ = FORMATS[format_name or format_of(location)]
    with opened(location) as stream:
        # The name alone, so that moving a corpus does not make it new data.
        yield from format_.read(stream, location.rpartition("/")[2])


def format_of(location: str) -> FormatName:
    if name := format_by_ending(location):
        return name
    with opened(location) as stream:
        name = format_by_content(stream.read(_START_BYTES).decode("utf-8-sig", "replace"))
    if name is None:
        endings = ", ".join(each.endings[0] for each in FORMATS.values())
        cause = "its first row is in no format that we read, as UTF-8"
        raise RaysrlError(f"{location}: {cause}; to name one, end the file's name in {endings}")
    return name


@contextmanager
def opened(location: str) -> Iterator[IO[bytes]]:
    """A `FormatError` raised while it is open gets the file's name."""
    address = address_of(location)
    if (file := store_of(address).find(address)) is None:
        raise RaysrlError(f"{location}: no such file")
    try:
        with store_of(address).open(file) as stream:
            is_packed = location.lower().endswith(".gz")
            yield cast(IO[bytes], gzip.GzipFile(fileobj=stream)) if is_packed else stream
    except FormatError as error:
        raise RaysrlError(f"{location}:{error.line}: {error}") from None
    except (gzip.BadGzipFile, EOFError, zlib.error) as error:
        raise RaysrlError(f"{location}: not a whole gzip file: {first_line(error)}") from None


def _with_words(location: str) -> list[GoldSentence]:
    """CoNLL-2005 keeps the words of `X.props` in `X.words`."""
    sentences = list(read_sentences(location))
    wordless = next((each for each in sentences if not each.has_words), None)
    if wordless is None:
        return [each.gold for each in sentences]
    plain = location.removesuffix(".gz")
    beside = f"{plain.rpartition('.')[0]}.words{location.removeprefix(plain)}"
    if not store_of(address := address_of(beside)).find(address):
        remedy = f"put them in {beside}, one to a line, or in a first column"
        raise RaysrlError(f"{location}:{wordless.lines[0]}: has roles but no words; {remedy}")
    with opened(beside) as stream:
        blocks = list(read_blocks(stream, tabbed=False, comments=False))
    for each, (_, rows) in zip(sentences, blocks, strict=False):
        if len(rows) != len(each.lines):
            sizes = f"{len(each.lines)} words, and {len(rows)} at {beside}:{rows[0].line}"
            raise RaysrlError(f"{location}:{each.lines[0]}: this sentence has {sizes}")
    if len(blocks) != len(sentences):
        raise RaysrlError(f"{location}: has {len(sentences)} sentences, and {beside} {len(blocks)}")
    return [
        _reworded(each.gold, [row.cells[0] for row in rows])
        for each, (_, rows) in zip(sentences, blocks, strict=True)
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
