"""Join the English Web Treebank's words and trees with its roles and ratings."""

import hashlib
import io
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import replace

from raysrl.annotations.formats.conllu import Tree, read_trees
from raysrl.annotations.formats.roles import PREDICATE_SPANS
from raysrl.annotations.formats.skeleton import Proposition, Skeleton, read_skeletons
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
        for tree, skeleton in zip(trees, read_skeletons(skeletons.decode()), strict=True):
            if len(skeleton.tags) != len(tree.lemmas):
                reason = "PropBank and the treebank differ in its length"
                skipped.append({"document": document, "sentence": tree.id, "reason": reason})
                continue
            rated = factuality.get(tree.id, {})
            frames = tuple(_frame(p, skeleton, tree, rated) for p in skeleton.propositions)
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


def _frame(
    proposition: Proposition, skeleton: Skeleton, tree: Tree, factuality: Mapping[int, float]
) -> Frame:
    word = proposition.predicate
    fallback: Kind = "noun" if skeleton.tags[word].startswith("NN") else "verb"
    kind = _KIND_OF_UNIVERSAL_TAG.get(tree.universal_tags[word], fallback)
    return Frame(
        predicate=word,
        particles=tuple(
            index
            for role, start, end in proposition.spans
            for index in range(start, end)
            if role in PREDICATE_SPANS and index != word
        ),
        lemma=tree.lemmas[word].lower(),
        sense=proposition.sense,
        kind=corrected_kind(kind, proposition.sense),
        factuality=factuality.get(word),
        arguments=tuple(
            argument_over(tree.sentence, role, start, end, tree.head_of(start, end))
            for role, start, end in proposition.spans
            if role not in PREDICATE_SPANS
        ),
    )
