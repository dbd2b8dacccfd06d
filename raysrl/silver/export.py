"""Streams silver data out in the annotation formats."""

import json
import zlib
from collections.abc import Iterator
from itertools import groupby
from typing import IO

from raysrl.annotations.formats.catalogue import FormatName, written
from raysrl.annotations.formats.columns import one_cell
from raysrl.annotations.formats.dictionaries import as_plain
from raysrl.core.annotation import GoldSentence
from raysrl.core.lexicon import Lexicon
from raysrl.events.filters import Marks, Selection
from raysrl.silver.reading import Silver, SilverRow

_ID_BITS = 2**27


def export_annotations(
    silver: Silver, name: FormatName, selection: Selection, lexicon: Lexicon, stream: IO[bytes]
) -> None:
    """Writes the selected frames in that format, without the sentences that are left with none."""
    rows, has_spans = silver.rows(proto_roles=name == "jsonl"), _has_spans(silver)
    if selection:
        selected = (SilverRow(origin, selection.apply(sentence)) for origin, sentence in rows)
        rows = (row for row in selected if row.sentence.frames)
    if name == "jsonl":
        marks = selection.missing_marks(has_spans)
        for origin, sentence in rows:
            stream.write(json.dumps(origin | as_plain(sentence) | marks).encode() + b"\n")
    else:
        golds = _golds(rows, selection.missing_marks(has_spans))
        stream.writelines(part.encode() for part in written(golds, name, lexicon))


def _golds(rows: Iterator[SilverRow], marks: Marks) -> Iterator[GoldSentence]:
    """The rows as gold sentences. A document's name is its id, or `ID@KEY` if the id is taken.

    A Bloom filter of the ids keeps memory flat. A false positive only adds a needless key.
    """
    seen = bytearray(_ID_BITS // 8)
    by_document = groupby(rows, lambda row: (str(row.origin["doc_id"]), row.origin["doc_key"]))
    for (name, key), document_rows in by_document:
        # Some formats have no room for a space or a leading "#", so ids can merge there.
        byte, bit = divmod(zlib.crc32(one_cell(name.lstrip("#")).encode()) % _ID_BITS, 8)
        document = f"{name}@{key}" if seen[byte] >> bit & 1 else name
        seen[byte] |= 1 << bit
        for row in document_rows:
            yield GoldSentence(document=document, sentence=row.sentence, **marks)


def _has_spans(silver: Silver) -> bool:
    """Whether arguments are whole spans. A model of heads leaves even "the" out of them."""
    has_bare_head = False
    for _, sentence in silver.rows(proto_roles=False):
        for span in (argument for frame in sentence.frames for argument in frame.arguments):
            if span.end - span.start > 1:
                return True
            before = sentence.tokens[span.start - 1].text.lower() if span.start else ""
            has_bare_head = has_bare_head or (before == "the" and span.role in ("ARG0", "ARG1"))
    return not has_bare_head
