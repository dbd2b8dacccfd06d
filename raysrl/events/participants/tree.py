"""A sentence's parse, with the questions that participants and triples ask of it."""

from raysrl.core.annotation import Sentence
from raysrl.events.participants.guessing import guessed_syntax

PROPER = frozenset({"NNP", "NNPS"})
COMMON = frozenset({"NN", "NNS"})
VERBS = frozenset({"VB", "VBD", "VBG", "VBN", "VBP", "VBZ", "MD"})
# Relations of the words that complete a noun phrase around its head.
_WITHIN_A_PHRASE = frozenset(
    "advmod amod appos case cc compound conj det det:predet fixed flat goeswith nmod nmod:poss "
    "nummod punct".split()
)


class Tree:
    """The model's parse, or where there is none, one guessed from the frames.

    Every question is about a range of tokens, so a wrong arc cannot lead out of an argument.
    """

    __slots__ = ("parents", "relations", "sentence", "tags", "tokens")

    def __init__(self, sentence: Sentence) -> None:
        syntax = sentence.syntax or guessed_syntax(sentence)
        self.sentence, self.tokens = sentence, sentence.tokens
        self.tags, self.parents, self.relations = syntax.tags, syntax.parents, syntax.relations

    def word(self, index: int) -> str:
        """The token in lower case, or "" outside the sentence."""
        return self.tokens[index].text.lower() if 0 <= index < len(self.tokens) else ""

    def text(self, start: int, end: int) -> str:
        sentence, tokens = self.sentence, self.tokens
        offset = sentence.start
        return sentence.text[tokens[start].start - offset : tokens[end - 1].end - offset]

    def children(self, head: int, start: int = 0, end: int | None = None) -> list[int]:
        parents = self.parents
        return [i for i in range(start, len(parents) if end is None else end) if parents[i] == head]

    def child(self, head: int, relation: str, start: int = 0, end: int | None = None) -> int | None:
        """The first child with that relation."""
        for index in self.children(head, start, end):
            if self.relations[index] == relation:
                return index
        return None

    def first_under(self, head: int, start: int = 0) -> int:
        """Where the subtree starts, at `start` or later."""
        while head in self.parents[start:head]:
            head = self.parents.index(head, start)
        return head

    def end_under(self, head: int, end: int | None = None) -> int:
        """Where the subtree ends, at `end` or earlier."""
        backwards = self.parents[:end][::-1]
        while head in self.parents[head + 1 : end]:
            head = len(backwards) - 1 - backwards.index(head)
        return head + 1

    def head_of(self, start: int, end: int, marked: int | None) -> int:
        """The head of a range, reached from the word that a frame marks as its head."""
        parents = self.parents
        if marked is None or not start <= marked < end:
            tops = [i for i in range(start, end) if not start <= parents[i] < end]
            return next((i for i in tops if self.relations[i] not in ("punct", "case")), start)
        while start <= parents[marked] < end and self.relations[marked] in _WITHIN_A_PHRASE:
            marked = parents[marked]
        return marked
