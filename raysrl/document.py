"""The Document, and what it can be turned into."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Literal

from raysrl.annotations.corpus.store import lexicon_if_fetched
from raysrl.annotations.formats.dictionaries import as_plain, sentence_from_dict
from raysrl.core.annotation import Sentence
from raysrl.core.lexicon import Lexicon
from raysrl.events import Event, events_in
from raysrl.events.pages.events import sentence_list
from raysrl.events.pages.markup import faint, fragment
from raysrl.events.tables import EVENT_COLUMNS, event_rows, flat_columns, flat_rows, properties_in

if TYPE_CHECKING:
    import pandas

_MOST_IN_A_NOTEBOOK = 100


class _WithLexicon:
    """A slot that is no field, so that comparing, printing and `asdict` leave it out."""

    __slots__ = ("_lexicon",)


@dataclass(frozen=True, slots=True)
class Document(_WithLexicon):
    """A text and its sentences. A notebook draws its events."""

    id: str
    text: str
    sentences: tuple[Sentence, ...]

    def events(self) -> list[Event]:
        """Who did what to whom: an Event for each frame that says something, in order."""
        lexicon = lexicon_of(self)
        numbered = enumerate(self.sentences)
        return [event for index, each in numbered for event in events_in(each, index, lexicon)]

    def to_dict(self) -> dict[str, Any]:
        """Dictionaries and lists under the same names, ready for JSON."""
        return dict(as_plain(self))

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
        self, rows: Literal["arguments", "events"] = "arguments"
    ) -> "pandas.DataFrame":
        """A pandas DataFrame with a row for each argument, or for each event."""
        import pandas

        if rows not in ("arguments", "events"):
            raise ValueError(f"rows must be 'arguments' or 'events', not {rows!r}")
        lexicon, properties = lexicon_of(self), properties_in(self.sentences)
        columns = EVENT_COLUMNS if rows == "events" else flat_columns(properties)
        listed = [
            [self.id, index, *row]
            for index, each in enumerate(self.sentences)
            for row in (
                event_rows(each, events_in(each, index, lexicon))
                if rows == "events"
                else flat_rows(each, properties, lexicon)
            )
        ]
        table = pandas.DataFrame(listed, columns=["doc_id", "sentence_index", *columns])
        return table.astype({name: kind for name, kind in columns.items() if kind in (float, bool)})

    def __reduce__(self) -> tuple[Any, ...]:
        # The whole lexicon would add megabytes to each pickle.
        lexicon = getattr(self, "_lexicon", None)
        if lexicon:
            senses = {frame.sense for each in self.sentences for frame in each.frames}
            lexicon = {sense: lexicon[sense] for sense in sorted(senses & lexicon.keys())}
        return document_with, (self.id, self.text, self.sentences, lexicon)

    def _repr_html_(self) -> str:
        hidden = len(self.sentences) - _MOST_IN_A_NOTEBOOK
        note = [f"<p>{faint(f'{hidden:,} more sentences are not shown.')}</p>"] * (hidden > 0)
        lexicon = lexicon_of(self)
        shown = [(s, events_in(s, 0, lexicon)) for s in self.sentences[:_MOST_IN_A_NOTEBOOK]]
        return fragment([sentence_list(shown, lexicon), *note])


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
