"""Penn Treebank trees, and the head word of a phrase."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field

from raysrl.annotations.formats.columns import FormatError

MAX_DEPTH = 500
_EMPTY = "-NONE-"
_NOUNS = "NN NNS NNP NNPS NX NML"
_VERBS = "VBD VBN VBZ VB VBG VBP"
# For each label: groups of child labels in order of preference, and whether the last match wins.
# Content verbs head their clauses, and a preposition its phrase, as in Stanford's rules.
_HEAD_RULES = {
    "NP": ([_NOUNS, "NP", "PRP", "$ ADJP", "CD", "JJ JJR JJS RB QP"], True),
    "VP": (["VP", _VERBS, "MD TO"], False),
    "S": (["VP", "S SINV SQ", "SBAR", "ADJP", "NP"], False),
    "SBAR": (["S SQ SINV", "SBAR"], False),
    "PP": (["IN TO VBG VBN RP", "PP"], False),
    "ADJP": (["JJ JJR JJS VBN VBG", "ADJP", _NOUNS, "QP $"], False),
    "ADVP": (["RB RBR RBS", "ADVP"], True),
    "QP": (["$", "CD"], True),
}
_LIKE = {"NX": "NP", "NML": "NP", "NAC": "NP", "WHNP": "NP", "SINV": "S", "SQ": "S", "WHPP": "PP"}


@dataclass(eq=False)
class Node:
    """A phrase or leaf. `start` and `end` count words, so a trace covers none."""

    label: str
    parent: "Node | None"
    start: int
    end: int = 0
    children: list["Node"] = field(default_factory=list)

    def head(self) -> int:
        node = self
        while children := [child for child in node.children if child.start < child.end]:
            groups, last_wins = _HEAD_RULES.get(_LIKE.get(node.label, node.label), ([], False))
            words = [child for child in children if child.label[:1].isalpha()] or children
            matches = ([child for child in children if child.label in g.split()] for g in groups)
            best = next(filter(None, matches), words)
            # Of phrases side by side, as in "my aunt, a lawyer", the first is the head.
            node = best[-1] if last_wins and not best[-1].children else best[0]
        return node.start


@dataclass
class PhraseTree:
    """A sentence's tree. `leaves` include the empty elements, which PropBank's pointers count."""

    words: list[str] = field(default_factory=list)
    leaves: list[Node] = field(default_factory=list)


def read_phrase_trees(text: str) -> Iterator[PhraseTree]:
    tree, open_nodes, line = PhraseTree(), list[Node](), 1
    for match in re.finditer(r"\n|\([ \t]*([^\s()]*)|\)|[^\s()]+", text):
        if match[0] == "\n":
            line += 1
        elif match[0].startswith("("):
            if len(open_nodes) == MAX_DEPTH:
                raise FormatError(line, f"a tree may be {MAX_DEPTH} deep")
            label = match[1] if match[1].startswith("-") else re.split("[-=|]", match[1])[0]
            node = Node(label, open_nodes[-1] if open_nodes else None, len(tree.words))
            if node.parent:
                node.parent.children.append(node)
            open_nodes.append(node)
        elif not open_nodes:
            if match[0] == ")":
                raise FormatError(line, "a bracket closes that is not open")
        elif match[0] == ")":
            open_nodes.pop().end = len(tree.words)
            if not open_nodes:
                yield tree
                tree = PhraseTree()
        else:
            tree.leaves.append(open_nodes[-1])
            tree.words += [match[0]] * (open_nodes[-1].label != _EMPTY)
    if open_nodes:
        raise FormatError(line, "the last tree is never closed")
