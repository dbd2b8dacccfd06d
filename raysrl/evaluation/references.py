"""Resolves the pronouns of gold documents from their raw text, to score or calibrate a model."""

from collections.abc import Iterator, Sequence
from itertools import groupby

from raysrl.annotations.metrics.references import ResolvedDocument
from raysrl.core.annotation import GoldSentence, Reference
from raysrl.core.columns import bounds_of
from raysrl.core.objects import sentences_of
from raysrl.inference.pipeline import label_texts
from raysrl.models.contract import Predictor


def resolved_documents(
    predictor: Predictor, golds: Sequence[GoldSentence]
) -> Iterator[ResolvedDocument]:
    """Each document that marks its mentions, labelled with its sentences joined by spaces."""
    if "references" not in predictor.spec.abilities.layers:
        return
    marked = (gold for gold in golds if gold.marks_mentions != "none")
    documents = [list(group) for _, group in groupby(marked, lambda gold: gold.document)]
    texts = (" ".join(gold.sentence.text for gold in document) for document in documents)
    found: list[dict[int, Reference]] = [{} for _ in documents]
    for batch in label_texts(predictor, texts, proto_roles=False):
        for index, sentence in zip(batch.tokens.documents, sentences_of(*batch), strict=True):
            found[index] |= {sentence.tokens[r.token].start: r for r in sentence.references}
    for document, references in zip(documents, found, strict=True):
        starts = bounds_of(len(gold.sentence.text) + 1 for gold in document).tolist()
        offsets = [
            [(start + token.start, start + token.end) for token in gold.sentence.tokens]
            for start, gold in zip(starts, document, strict=False)
        ]
        yield ResolvedDocument(document, offsets, references)
