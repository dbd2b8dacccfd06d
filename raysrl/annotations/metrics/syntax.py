"""Scores a parse against a treebank's."""

from typing import TypedDict

from raysrl.annotations.metrics.counts import Counts, percent, precision_recall_f1, tally
from raysrl.core.annotation import GoldSentence, Syntax


class SyntaxScores(TypedDict):
    """Percentages of words: with the right tag, the right parent, and the right relation too."""

    words: int
    tags: float
    uas: float
    las: float
    conjuncts: dict[str, float] | None


def count_syntax(counts: Counts, gold: GoldSentence, predicted: Syntax | None) -> None:
    """Relations are compared without their subtypes, and punctuation counts, as in CoNLL 2018.

    Conjuncts are the `conj` children of a gold argument's head that lie within the argument.
    """
    if not (gold.syntax and predicted):
        return
    parses = gold.syntax, predicted
    arcs = [
        [(p, r.partition(":")[0]) for p, r in zip(s.parents, s.relations, strict=True)]
        for s in parses
    ]
    counts["syntax", "words"] += len(predicted.tags)
    counts["syntax", "tags"] += sum(map(str.__eq__, gold.syntax.tags, predicted.tags))
    counts["syntax", "uas"] += sum(map(int.__eq__, gold.syntax.parents, predicted.parents))
    counts["syntax", "las"] += sum(map(tuple.__eq__, *arcs))
    spans = {(a.start, a.end, a.head) for frame in gold.sentence.frames for a in frame.arguments}
    for start, end, head in spans:
        conjuncts = ([w for w in range(start, end) if side[w] == (head, "conj")] for side in arcs)
        tally(counts, "conjuncts", *conjuncts)


def syntax_scores(counts: Counts) -> SyntaxScores | None:
    if not (words := counts["syntax", "words"]):
        return None
    tags, uas, las = (percent(counts["syntax", name], words) for name in ("tags", "uas", "las"))
    conjuncts = precision_recall_f1(counts, "conjuncts") if counts["conjuncts", "gold"] else None
    return SyntaxScores(words=words, tags=tags, uas=uas, las=las, conjuncts=conjuncts)
