"""Exports silver data in the annotation formats."""

import json
import zlib
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cached_property
from itertools import chain, groupby
from typing import IO

import numpy as np
import pyarrow.compute as pc

from raysrl.annotations.formats.catalogue import FORMATS, FormatName
from raysrl.annotations.formats.columns import one_cell
from raysrl.annotations.formats.dictionaries import as_plain
from raysrl.core.annotation import GoldSentence
from raysrl.core.lexicon import Lexicon
from raysrl.events.filters import Selection
from raysrl.events.status.quotations import Quotations
from raysrl.silver.executing import Executor
from raysrl.silver.reading import PartReader, Silver, SilverRow

_ID_BITS, _CHUNK_BYTES = 2**27, 2**22


class AnnotationExport:
    """An export of the selected frames, without the sentences that are left with none."""

    def __init__(
        self, silver: Silver, name: FormatName, selection: Selection, lexicon: Lexicon
    ) -> None:
        self.ending = FORMATS[name].endings[0]
        self._name, self._selection, self._lexicon = name, selection, lexicon
        self._marks = selection.missing_marks(_has_spans(silver))

    def notes(self, parts: Sequence[PartReader], execute: Executor) -> list[bytes]:
        """For each part, a bit for each document, which says that an earlier one may have its id.

        A Bloom filter of the ids keeps memory flat. A false positive only adds a needless key.
        """
        if self._name == "jsonl":
            return [b""] * len(parts)
        seen, notes = np.zeros(_ID_BITS // 8, np.uint8), []
        for hashes in execute(_id_hashes, parts, is_light=True):
            places, bits = hashes // 8, (1 << hashes % 8).astype(np.uint8)
            is_taken = np.ones(len(hashes), bool)
            firsts = np.unique(hashes, return_index=True)[1]
            is_taken[firsts] = seen[places[firsts]] & bits[firsts]
            np.bitwise_or.at(seen, places, bits)
            notes.append(np.packbits(is_taken).tobytes())
        return notes

    def chunks(self, part: PartReader, note: bytes) -> Iterator[bytes]:
        chunk = bytearray()
        for text in self._json_lines(part) if self._name == "jsonl" else self._texts(part, note):
            chunk += text.encode()
            if len(chunk) >= _CHUNK_BYTES:
                yield bytes(chunk)
                chunk.clear()
        yield bytes(chunk)

    def write(self, chunks: Iterable[bytes], stream: IO[bytes]) -> None:
        stream.writelines(chain([FORMATS[self._name].preamble.encode()], chunks))

    def _json_lines(self, part: PartReader) -> Iterator[str]:
        for origin, sentence in self._selected(part.rows()):
            yield json.dumps(origin | as_plain(sentence) | self._marks) + "\n"

    def _texts(self, part: PartReader, note: bytes) -> Iterator[str]:
        """The part's documents. Each is named by its id, or `ID@KEY` if the id is taken."""
        rows, layout = part.rows(proto_roles=False), FORMATS[self._name]
        documents = groupby(rows, lambda row: (str(row.origin["doc_id"]), row.origin["doc_key"]))
        flags = np.unpackbits(np.frombuffer(note, np.uint8))
        for ((doc_id, key), in_document), is_taken in zip(documents, flags, strict=False):
            name = f"{doc_id}@{key}" if is_taken else doc_id
            texts = (
                self._write(GoldSentence(document=name, sentence=row.sentence, **self._marks))
                for row in self._selected(in_document)
            )
            if (first := next(texts, None)) is not None:
                yield from chain([layout.begin(name), first], texts, [layout.end])

    @cached_property
    def _write(self) -> Callable[[GoldSentence], str]:
        return FORMATS[self._name].writer(self._lexicon)

    def _selected(self, rows: Iterator[SilverRow]) -> Iterator[SilverRow]:
        if not self._selection:
            return rows
        quotations = Quotations()
        selected = (
            SilverRow(origin, self._selection.apply(quotations.marked(sentence, index)))
            for index, (origin, sentence) in enumerate(rows)
        )
        return (row for row in selected if row.sentence.frames)


def _id_hashes(part: PartReader) -> Iterator[np.ndarray]:
    hashes = []
    for table in part.tables(proto_roles=False, only=("doc_id", "sentence_index")):
        for name in table["doc_id"].filter(pc.equal(table["sentence_index"], 0)).to_pylist():
            # Some formats have no room for a space or a leading "#", so ids can merge there.
            hashes.append(zlib.crc32(one_cell(name.lstrip("#")).encode()) % _ID_BITS)
    yield np.array(hashes, np.uint32)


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
