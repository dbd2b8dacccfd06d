"""The Document, and what it can be turned into."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from raysrl.annotation import Sentence
from raysrl.formats.dictionaries import as_plain, sentence_from_dict
from raysrl.formats.flat import flat_columns, flat_rows, properties_in
from raysrl.pages.frames import sentence_blocks
from raysrl.pages.markup import faint, fragment

_MOST_IN_A_NOTEBOOK = 100


@dataclass(frozen=True, slots=True)
class Document:
    """A text and its sentences. A notebook draws its frames."""

    id: str
    text: str
    sentences: tuple[Sentence, ...]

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

    def to_dataframe(self) -> Any:
        """A pandas DataFrame with a row for each argument."""
        import pandas

        properties = properties_in(self.sentences)
        rows = [
            [self.id, index, *row]
            for index, sentence in enumerate(self.sentences)
            for row in flat_rows(sentence, properties)
        ]
        columns = flat_columns(properties)
        table = pandas.DataFrame(rows, columns=["doc_id", "sentence_index", *columns])
        return table.astype({name: kind for name, kind in columns.items() if kind is float})

    def _repr_html_(self) -> str:
        hidden = len(self.sentences) - _MOST_IN_A_NOTEBOOK
        note = [f"<p>{faint(f'{hidden:,} more sentences are not shown.')}</p>"] * (hidden > 0)
        return fragment([*sentence_blocks(self.sentences[:_MOST_IN_A_NOTEBOOK]), *note])
