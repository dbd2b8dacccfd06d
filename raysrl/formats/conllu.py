"""Universal Dependencies' CoNLL-U: words, lemmas and trees."""

from collections.abc import Iterator
from dataclasses import dataclass

from raysrl.annotation import Sentence, Syntax, sentence_from_words


@dataclass(frozen=True, slots=True)
class Tree:
    id: str
    sentence: Sentence
    lemmas: tuple[str, ...]
    universal_tags: tuple[str, ...]
    syntax: Syntax

    def head_of(self, start: int, end: int) -> int:
        """The span's word nearest the root: punctuation last, leftmost on ties."""
        return min(
            range(start, end), key=lambda i: (self.universal_tags[i] == "PUNCT", self._depth(i))
        )

    def _depth(self, word: int) -> int:
        depth = 0
        while (word := self.syntax.parents[word]) >= 0:
            depth += 1
        return depth


def read_trees(text: str) -> Iterator[Tree]:
    """Read each sentence, without its empty nodes (`8.1`) and multiword ranges (`3-4`)."""
    for block in text.strip().split("\n\n"):
        lines = block.split("\n")
        id_ = next(line.split(" = ")[1] for line in lines if line.startswith("# sent_id"))
        rows = [cells for line in lines if (cells := line.split("\t"))[0].isdigit()]
        _, words, lemmas, universal, tags, _, parents, relations, _, misc = zip(*rows, strict=True)
        yield Tree(
            id_,
            sentence_from_words(words, ["SpaceAfter=No" not in cell for cell in misc]),
            lemmas,
            universal,
            Syntax(tags, tuple(int(parent) - 1 for parent in parents), relations),
        )
