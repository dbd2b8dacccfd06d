"""The examples that a predicate gives rise to (sections 2 and 3), and their word pieces."""

from collections.abc import Sequence
from typing import NamedTuple

from raysrl.core.annotation import NUMBERED_ROLES, Argument, Frame, Sentence, base_role, words_of
from raysrl.core.lexicon import Lexicon, find_roleset
from raysrl.models.batching.pieces import PieceCutter, Window
from raysrl.models.definitions.config import DefinitionsConfig

CONTEXTUAL = "contextual"
CORE_LABELS = ("A", "C-A", "R-A")
_UNKNOWN_DEFINITION = "unknown"
_ROLES_WITHOUT_A_FRAME = NUMBERED_ROLES[:4]
_MOST_DEFINITION_PIECES = 32


class Example(NamedTuple):
    """A question about one predicate. `role` is the core role that `definition` stands for."""

    sentence: Sentence
    frame: Frame
    role: str | None = None
    definition: str | None = None

    def answers(self) -> list[tuple[str, Argument]]:
        """The gold arguments that this example asks for, each with its label in this example."""
        return [
            (label, argument)
            for argument in self.frame.arguments
            if (label := self.label_of(argument.role))
        ]

    def label_of(self, role: str) -> str | None:
        if self.definition is None:
            return role
        if self.role is None:
            return None if base_role(role) in NUMBERED_ROLES else role
        label = role.replace(self.role, "A") if base_role(role) == self.role else None
        return label if label in CORE_LABELS else None

    def role_of(self, label: str) -> str:
        return label.removesuffix("A") + self.role if self.role else label


def examples_of(
    sentence: Sentence, frame: Frame, config: DefinitionsConfig, lexicon: Lexicon
) -> list[Example]:
    """A frame's examples, in the order that settles clashes: numbered roles, then modifiers."""
    if config.task != "acd":
        return [Example(sentence, frame)]
    if roleset := find_roleset(lexicon, frame.sense, frame.kind):
        definitions = {role: meaning.definition for role, meaning in roleset.roles.items()}
    else:
        definitions = dict.fromkeys(_ROLES_WITHOUT_A_FRAME, "")
    if config.symbolic:
        definitions = {role: role.replace("ARG", "A") for role in definitions}
    core = [
        Example(sentence, frame, role, text or _UNKNOWN_DEFINITION)
        for role, text in definitions.items()
    ]
    return [*core, Example(sentence, frame, None, CONTEXTUAL)]


class Encoded(NamedTuple):
    """An example's word pieces, and the `words` of its sentence that fit in the window."""

    window: Window
    words: range


def encode(example: Example, cutter: PieceCutter) -> Encoded:
    """The sentence with separators round its predicate, then a separator and any definition."""
    separator, predicate = cutter.suffix[-1:], example.frame.predicate
    tail: list[int] = []
    if example.definition is not None:
        defined = [piece for word in cutter.pieces_of(example.definition.split()) for piece in word]
        tail = separator + defined[:_MOST_DEFINITION_PIECES]
    # No word has fewer than one piece, so none further away than this could fit.
    first = max(0, predicate - cutter.room)
    near = words_of(example.sentence)[first : predicate + cutter.room]
    pieces = cutter.pieces_of(near)
    kept = _around(pieces, predicate - first, cutter.room - len(tail) - 2 * len(separator))

    ids, first_pieces = list(cutter.prefix), []
    for word in kept:
        marks = separator if first + word == predicate else []
        first_pieces.append(len(ids) + len(marks))
        ids += marks + pieces[word] + marks
    window = Window(ids + tail + cutter.suffix, first_pieces)
    return Encoded(window, range(first + kept.start, first + kept.stop))


def _around(pieces: Sequence[Sequence[int]], centre: int, room: int) -> range:
    """The words that fit, leaving out those furthest from the centre."""
    start, end, size = 0, len(pieces), sum(map(len, pieces))
    while size > room:
        if centre - start > end - 1 - centre:
            start, size = start + 1, size - len(pieces[start])
        else:
            end, size = end - 1, size - len(pieces[end - 1])
    return range(start, end)
