"""Join the English Web Treebank's words and trees with its roles and ratings."""

import hashlib
import io
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import replace

from raysrl.annotations.formats import conll2012
from raysrl.annotations.formats.conllu import Tree, read_trees
from raysrl.core.annotation import (
    Frame,
    GoldSentence,
    Kind,
    RatedPair,
    argument_over,
    corrected_kind,
)

GATE_SHARE = 0.05

_KIND_OF_UNIVERSAL_TAG: dict[str, Kind] = {
    "VERB": "verb",
    "AUX": "auxiliary",
    "NOUN": "noun",
    "ADJ": "adjective",
}


def join_split(
    split: str,
    treebank: Mapping[str, bytes],
    propositions: Mapping[str, bytes],
    rated_pairs: Mapping[str, list[RatedPair]],
    factuality: Mapping[str, Mapping[int, float]],
) -> tuple[list[GoldSentence], list[dict[str, str]]]:
    """The split's sentences, and the id and reason of each that could not be joined."""
    joined, skipped = [], []
    for path in treebank[f"not-to-release/file-lists/files.{split}"].decode().split():
        document = path.removesuffix(".xml.conllu")
        genre, name = document.split("/")
        trees = list(read_trees(io.BytesIO(treebank[f"not-to-release/sources/{path}"])))
        skeletons = propositions.get(f"data/google/ewt/{genre}/00/{name}.xml.gold_skel")
        if skeletons is None:
            reason = "PropBank has no file for the document"
            skipped += [{"document": document, "sentence": t.id, "reason": reason} for t in trees]
            continue
        # A skeleton has PropBank's senses and spans, but its words are masked.
        masked = conll2012.read(io.BytesIO(skeletons), name, conll2012.PROPBANK)
        for tree, skeleton in zip(trees, (read.gold.sentence for read in masked), strict=True):
            if len(skeleton.tokens) != len(tree.lemmas):
                reason = "PropBank and the treebank differ in its length"
                skipped.append({"document": document, "sentence": tree.id, "reason": reason})
                continue
            rated = factuality.get(tree.id, {})
            frames = tuple(_on_tree(frame, tree, rated) for frame in skeleton.frames)
            joined.append(
                GoldSentence(
                    document=document,
                    sentence=replace(tree.sentence, frames=frames),
                    rated_pairs=tuple(rated_pairs.get(tree.id, ())),
                    syntax=tree.syntax,
                )
            )
    return joined, skipped


def gate_documents(train: Sequence[GoldSentence]) -> set[str]:
    """Whole documents that hold about `GATE_SHARE` of each genre's words, the same everywhere."""
    sizes: Counter[str] = Counter()
    room: dict[str, float] = {}
    for gold in train:
        genre = gold.document.partition("/")[0]
        sizes[gold.document] += len(gold.sentence.tokens)
        room[genre] = room.get(genre, 0) + GATE_SHARE * len(gold.sentence.tokens)
    chosen = set()
    for document in sorted(sizes, key=lambda name: hashlib.sha256(name.encode()).digest()):
        genre = document.partition("/")[0]
        if sizes[document] <= room[genre]:
            room[genre] -= sizes[document]
            chosen.add(document)
    return chosen


def _on_tree(frame: Frame, tree: Tree, factuality: Mapping[int, float]) -> Frame:
    """A skeleton's frame with the treebank's words, lemma, word class and heads."""
    word = frame.predicate
    fallback: Kind = "noun" if frame.kind == "noun" else "verb"
    kind = _KIND_OF_UNIVERSAL_TAG.get(tree.universal_tags[word], fallback)
    return replace(
        frame,
        lemma=tree.lemmas[word].lower(),
        kind=corrected_kind(kind, frame.sense),
        factuality=factuality.get(word),
        arguments=tuple(
            argument_over(tree.sentence, a.role, a.start, a.end, tree.head_of(a.start, a.end))
            for a in frame.arguments
        ),
    )
