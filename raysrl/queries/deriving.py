"""The table that queries read, with a row for each event of a part."""

import io
from collections.abc import Iterator, Sequence
from itertools import groupby
from typing import NamedTuple

import pyarrow as pa
import pyarrow.parquet as pq

from raysrl.core.annotation import Sentence
from raysrl.core.gc_pause import gc_paused
from raysrl.events import Event, Participant, events_in
from raysrl.events.status.quotations import Quotations
from raysrl.queries.names import full_names, key_of, spelling_of
from raysrl.silver.reading import PartReader
from raysrl.silver.sentences import sentences_in

SIDES = ("agent", "patient")
_DETERMINERS = ("the ", "this ", "that ", "our ", "a ", "an ")
_EVENTS_PER_ROW_GROUP = 2**16
_INT, _TEXT = pa.int32(), pa.string()
_REPEATED_TEXT = pa.dictionary(_INT, _TEXT)


class _Side(NamedTuple):
    """An event's agents or patients. `start` and `end` are characters of the sentence."""

    names: tuple[str, ...]
    start: int | None
    end: int | None


_NO_SIDE = _Side((), None, None)
# `document` numbers the documents of the part. `verb` is the name of the sense, so "acquire" for
# "acquisition", and `predicate` the lemma. Each side has its names and their keys, joined by "|".
_EVENT_FIELDS = {
    **dict.fromkeys(["document", "event_index", "verb_start", "verb_end"], _INT),
    **dict.fromkeys(["verb", "predicate", "sense", "kind", "status", "attributed_to"], _TEXT),
    **{"negated": pa.bool_(), "score": pa.float32()},
    **{f"{side}_text": _TEXT for side in SIDES},
    **{f"{side}_{edge}": _INT for side in SIDES for edge in ("start", "end")},
}
_NAME_FIELDS = {f"{side}_{field}": _TEXT for side in SIDES for field in ("names", "keys")}


def events_schema(kept_count: int) -> pa.Schema:
    """The kept columns are numbered, so that no name of a user's is ever part of a query."""
    origin = {"doc_id": _REPEATED_TEXT, "doc_key": _TEXT, "sentence_index": _INT}
    kept = {f"kept_{index}": _REPEATED_TEXT for index in range(kept_count)}
    return pa.schema(origin | {"sentence": _REPEATED_TEXT} | kept | _EVENT_FIELDS | _NAME_FIELDS)


def events_file(part: PartReader) -> bytes:
    """The part's events, as a Parquet file."""
    sink, schema = io.BytesIO(), events_schema(len(part.kept_columns))
    options = {"compression": "zstd", "write_statistics": False, "store_schema": False}
    with pq.ParquetWriter(sink, schema, dictionary_pagesize_limit=2**30, **options) as writer:
        for table in _Deriver(part, schema).tables():
            writer.write_table(table, _EVENTS_PER_ROW_GROUP)
    return sink.getvalue()


class _Deriver:
    """Reads a part in order. Events wait for their document's end, to learn its full names."""

    def __init__(self, part: PartReader, schema: pa.Schema) -> None:
        self._part, self._schema = part, schema
        self._document, self._events_in_document = -1, 0
        self._quotations = Quotations()
        self._waiting: list[pa.Table] = []
        # For each waiting event, its document and the names of its agents and of its patients.
        self._names: list[tuple[int, tuple[str, ...], tuple[str, ...]]] = []
        self._is_proper: dict[int, dict[str, bool]] = {}

    def tables(self) -> Iterator[pa.Table]:
        for table in self._part.tables(proto_roles=False):
            with gc_paused():
                self._add(table)
            if len(self._names) >= _EVENTS_PER_ROW_GROUP and self._names[0][0] < self._document:
                yield self._finished(len(self._names) - self._events_in_document)
        if self._names:
            yield self._finished(len(self._names))

    def _add(self, table: pa.Table) -> None:
        rows, sources = [], []
        numbered = zip(sentences_in(table), table["sentence_index"].to_pylist(), strict=True)
        for source, (sentence, index) in enumerate(numbered):
            if index == 0 or self._document < 0:
                self._document, self._events_in_document = self._document + 1, 0
                self._is_proper[self._document] = {}
            sentence = self._quotations.marked(sentence, index)
            for event in events_in(sentence, index, is_rated=False) if sentence.frames else ():
                rows.append(self._row(sentence, event))
                sources.append(source)
        if rows:
            origin = table.select(["doc_id", "doc_key", "sentence_index"]).columns
            origin.append(table["text"].dictionary_encode())
            origin += table.select(list(self._part.kept_columns)).columns
            taken = pa.array(sources)
            values = map(pa.array, zip(*rows, strict=True), _EVENT_FIELDS.values())
            columns = [*(column.take(taken) for column in origin), *values]
            self._waiting.append(pa.table(columns, names=self._schema.names[: len(columns)]))

    def _row(self, sentence: Sentence, event: Event) -> tuple[object, ...]:
        """The event's values of `_EVENT_FIELDS`."""
        frame, offset = event.frame, sentence.start
        self._note_proper_names(event.participants)
        agents, patients = (_side(event.participants, side, offset) for side in SIDES)
        self._names.append((self._document, agents.names, patients.names))
        self._events_in_document += 1
        word = sentence.tokens[frame.predicate]
        verb = event.sense.rpartition(".")[0] if event.sense else ""
        return (
            *(self._document, self._events_in_document - 1, word.start - offset, word.end - offset),
            *((verb or event.predicate).replace("_", " ").lower(), event.predicate.lower()),
            *(event.sense, frame.kind, event.status, event.attributed_to, event.negated),
            *(frame.score, event.agent, event.patient),
            *(agents.start, agents.end, patients.start, patients.end),
        )

    def _note_proper_names(self, participants: Sequence[Participant]) -> None:
        is_proper = self._is_proper[self._document]
        for participant in participants:
            name = participant.name
            if name and not name[0].isupper():
                is_proper.setdefault(name, False)
            elif name and not is_proper.get(name):
                before, found, _ = participant.text.partition(name)
                is_bare = not before.lower().endswith(_DETERMINERS)
                is_capitalised = name.rpartition(" ")[2][0].isupper()
                is_proper[spelling_of(name)] = bool(found) and is_bare and is_capitalised

    def _finished(self, count: int) -> pa.Table:
        """The first `count` waiting events, with their names."""
        rows = []
        for document, events in groupby(self._names[:count], lambda names: names[0]):
            full = full_names(self._is_proper.pop(document))
            rows += [
                (*_joined(agents, full), *_joined(patients, full)) for _, agents, patients in events
            ]
        waiting = pa.concat_tables(self._waiting)
        self._waiting, self._names = [waiting.slice(count)], self._names[count:]
        names = [pa.array(column, _TEXT) for column in zip(*rows, strict=True)]
        table = pa.Table.from_arrays(
            [*waiting.slice(0, count).columns, *names], schema=self._schema
        )
        # With one dictionary for a column, the writer never falls back to repeating its values.
        return table.unify_dictionaries()


def _side(participants: Sequence[Participant], role: str, offset: int) -> _Side:
    found = [participant for participant in participants if participant.role == role]
    if not found:
        return _NO_SIDE
    names = tuple([spelling_of(participant.name) for participant in found if participant.name])
    return _Side(names, found[0].char_start - offset, found[-1].char_end - offset)


def _joined(names: tuple[str, ...], full: dict[str, str]) -> tuple[str, str]:
    """The distinct names, each in full, and their keys."""
    if not names:
        return "", ""
    by_key = {key_of(name): name for name in map(full.get, names, names)}
    by_key.pop("", None)
    return "|".join(by_key.values()), "|".join(by_key)
