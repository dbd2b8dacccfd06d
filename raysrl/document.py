"""The Document, and what it can be turned into."""

from collections.abc import Iterable, Iterator, Mapping
from contextlib import nullcontext
from dataclasses import dataclass
from itertools import chain
from typing import TYPE_CHECKING, Any, Literal

from raysrl.annotations.corpus.store import lexicon_if_fetched
from raysrl.annotations.formats.dictionaries import as_plain, sentence_from_dict
from raysrl.core.annotation import Sentence
from raysrl.core.gc_pause import gc_paused
from raysrl.core.lexicon import Lexicon
from raysrl.events import Event, Triple, events_by_sentence, has_ratings, views_by_sentence
from raysrl.events.event import events_by_predicate
from raysrl.events.pages.events import sentence_list
from raysrl.events.pages.markup import faint, fragment
from raysrl.events.status.quotations import with_quotations
from raysrl.events.status.stance import STATUSES
from raysrl.events.tables import (
    EVENT_COLUMNS,
    TRIPLE_COLUMNS,
    Row,
    argument_columns,
    argument_rows,
    event_rows,
    properties_in,
    triple_rows,
)
from raysrl.events.triples.triple import Views

if TYPE_CHECKING:
    import pandas

_MOST_IN_A_NOTEBOOK = 100
# With fewer, pausing the garbage collector costs more than it saves.
_MANY_SENTENCES = 20


class _WithLexicon:
    """Holds the lexicon outside the fields, so that `==`, `repr` and `asdict` leave it out."""

    __slots__ = ("_lexicon",)


@dataclass(frozen=True, slots=True)
class Document(_WithLexicon):
    """A text and its sentences. A notebook draws its events and triples."""

    id: str
    text: str
    sentences: tuple[Sentence, ...]

    def events(self) -> list[Event]:
        """Who did what to whom: an Event for each frame that says something, in order."""
        with gc_paused() if len(self.sentences) >= _MANY_SENTENCES else nullcontext():
            return list(chain.from_iterable(self._events_by_sentence()))

    def _events_by_sentence(self) -> Iterator[list[Event]]:
        return events_by_sentence(self.sentences, lexicon_of(self), has_ratings(self.sentences))

    def triples(self, status: str | Iterable[str] = "asserted") -> list[Triple]:
        """A subject, relation and object for each fact. `status` is one, several, or "all"."""
        with gc_paused() if len(self.sentences) >= _MANY_SENTENCES else nullcontext():
            return list(chain.from_iterable(self._triples_by_sentence(status)))

    def _triples_by_sentence(self, status: str | Iterable[str]) -> Iterator[list[Triple]]:
        wanted = {status} if isinstance(status, str) else set(status)
        if unknown := wanted - {"all", *STATUSES}:
            known = ", ".join(STATUSES)
            raise ValueError(f"status must be 'all' or among {known}, not {unknown.pop()!r}")
        found = (views.triples for views in self._views())
        return ([t for t in group if t.status in wanted or "all" in wanted] for group in found)

    def _views(self) -> Iterator[Views]:
        return views_by_sentence(self.sentences, lexicon_of(self), has_ratings(self.sentences))

    def to_dict(self, *, sequence: type = list) -> dict[str, Any]:
        """Dictionaries and lists, or another `sequence`, under the same names, ready for JSON."""
        with gc_paused() if len(self.sentences) >= _MANY_SENTENCES else nullcontext():
            return dict(as_plain(self, sequence))

    @classmethod
    def from_dict(cls, values: Mapping[str, Any]) -> "Document":
        """The reverse of `to_dict`. Raises `ValueError` for anything of another shape."""
        try:
            return cls(
                values["id"], values["text"], tuple(map(sentence_from_dict, values["sentences"]))
            )
        except KeyError as error:
            raise ValueError(f"not a Document: {error} is missing") from None
        except (TypeError, AttributeError) as error:
            raise ValueError(f"not a Document: {error}") from None

    def to_dataframe(
        self,
        rows: Literal["arguments", "events", "triples"] = "arguments",
        status: str | Iterable[str] | None = None,
    ) -> "pandas.DataFrame":
        """A pandas DataFrame with a row for each argument, event or triple.

        `status` chooses among triples, as in `triples`.
        """
        import pandas

        if status is not None and rows != "triples":
            raise ValueError("status needs rows='triples'; other tables have a column to filter by")
        by_sentence: Iterable[Iterable[Row]]
        # These types have room for a missing value.
        nullable: dict[str, type | str]
        if rows == "arguments":
            properties = properties_in(self.sentences)
            columns, by_sentence = argument_columns(properties), self._argument_rows(properties)
            nullable = {"negated": "boolean"}
        elif rows == "events":
            columns, by_sentence = EVENT_COLUMNS, self._event_rows()
            nullable = {"negated": bool, "parent": "Int64"}
        elif rows == "triples":
            triples = self._triples_by_sentence("asserted" if status is None else status)
            columns, by_sentence = TRIPLE_COLUMNS, map(triple_rows, self.sentences, triples)
            nullable = {"negated": bool, "predicate_index": "Int64"}
        else:
            raise ValueError(f"rows must be 'arguments' or 'events' or 'triples', not {rows!r}")
        listed = [[self.id, i, *row] for i, group in enumerate(by_sentence) for row in group]
        table = pandas.DataFrame(listed, columns=["doc_id", "sentence_index", *columns])
        return table.astype({n: kind for n, kind in columns.items() if kind is float} | nullable)

    def _event_rows(self) -> Iterator[Iterator[Row]]:
        count = 0
        for sentence, events in zip(self.sentences, self._events_by_sentence(), strict=True):
            yield event_rows(sentence, enumerate(events, count))
            count += len(events)

    def _argument_rows(self, properties: list[str]) -> Iterator[Iterator[Row]]:
        lexicon, is_rated = lexicon_of(self), has_ratings(self.sentences)
        for sentence in with_quotations(self.sentences):
            events = events_by_predicate(sentence, is_rated)
            yield argument_rows(sentence, events, properties, lexicon)

    def __reduce__(self) -> tuple[Any, ...]:
        # The whole lexicon would add megabytes to each pickle.
        lexicon = getattr(self, "_lexicon", None)
        if lexicon:
            senses = {frame.sense for s in self.sentences for frame in s.frames}
            lexicon = {sense: lexicon[sense] for sense in sorted(senses & lexicon.keys())}
        return document_with, (self.id, self.text, self.sentences, lexicon)

    def _repr_html_(self) -> str:
        hidden = len(self.sentences) - _MOST_IN_A_NOTEBOOK
        note = [f"<p>{faint(f'{hidden:,} more sentences are not shown.')}</p>"] * (hidden > 0)
        shown = zip(self.sentences[:_MOST_IN_A_NOTEBOOK], self._views(), strict=False)
        return fragment([*sentence_list(shown, lexicon_of(self)), *note])


def document_with(
    id: str, text: str, sentences: tuple[Sentence, ...], lexicon: Lexicon | None
) -> Document:
    """A Document whose events name their roles from that lexicon."""
    document = Document(id, text, sentences)
    object.__setattr__(document, "_lexicon", lexicon)
    return document


def lexicon_of(document: Document) -> Lexicon:
    """Its labeler's lexicon, or for a Document made in another way, the fetched one."""
    lexicon: Lexicon | None = getattr(document, "_lexicon", None)
    return (lexicon_if_fetched() or {}) if lexicon is None else lexicon
