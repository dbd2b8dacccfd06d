"""Scores a model before and after adapting, and tells a real change from noise."""

from collections import Counter
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from raysrl.annotations.corpus.overlap import SeenSentences
from raysrl.annotations.metrics.bootstrap import resampled_gains
from raysrl.annotations.metrics.counts import Counts, summed
from raysrl.annotations.metrics.summary import MEASURES, headline, scores_of, shown
from raysrl.core.annotation import GoldSentence
from raysrl.evaluation.evaluate import count_each
from raysrl.inference.bundle import FINGERPRINTS, Bundle
from raysrl.inference.labeler import make_predictor
from raysrl.training.data import TrainingData

# Either way, so each tail has half of the usual 5%.
_TAIL = 0.025
_FEWEST_DOCUMENTS = 20
_MEASURES = (
    *("predicate_f1", "sense_accuracy", "span_f1", "head_f1"),
    *("proto_role_f1", "factuality_pearson"),
)
# The counts that those are made from. Resampling no others is much quicker.
_COUNTS = ("predicates", "senses", "spans", "heads", "property", "pairs", "factuality")
_MOST_LISTED = 10
_ROW = "  {:<22}{:>8}{:>8}{:>8}  {}"


class Change(NamedTuple):
    measure: str
    before: float
    after: float
    is_noise: bool

    def row(self) -> str:
        change = self.after - self.before
        verdict = "within noise" if self.is_noise else "better" if change > 0 else "WORSE"
        numbers = (shown(self.measure, each) for each in (self.before, self.after))
        signed = "+-"[change < 0] + shown(self.measure, abs(change))
        return _ROW.format(MEASURES[self.measure], *numbers, signed, verdict)


def changes(before: Bundle, after: Bundle, golds: Sequence[GoldSentence]) -> list[Change]:
    """Each model finds its own predicates. A measure that either lacks is left out."""
    threshold = after.spec.abilities.rating_threshold

    def measures(counts: Counts) -> dict[str, float]:
        return headline(scores_of(counts, threshold))

    old_units, new_units = (_counts_by_unit(bundle, golds) for bundle in (before, after))
    old, new = measures(summed(old_units)), measures(summed(new_units))
    gains = resampled_gains(new_units, old_units, measures)
    # Heads say little beyond spans, and a corrected file may mark only some of them.
    compared = gains.keys() - ({"head_f1"} if "span_f1" in gains else set())
    return [
        Change(name, old[name], new[name], _is_noise(gains[name]))
        for name in _MEASURES
        if name in compared
    ]


def _is_noise(gains: np.ndarray) -> bool:
    return bool(min(np.mean(gains <= 0), np.mean(gains >= 0)) >= _TAIL)


def unseen_by(bundle: Bundle, golds: Sequence[GoldSentence]) -> list[GoldSentence]:
    seen = SeenSentences(bundle.files.get(FINGERPRINTS, b""))
    return [gold for gold in golds if gold.sentence not in seen]


def report(before: Bundle, after: Bundle, data: TrainingData) -> Iterator[str]:
    """The lines of a table: on the user's dev sentences, and then on general text."""
    titles = {f"On {data.dev_name}": data.dev}
    titles |= {f"On general text, {name}": golds for name, golds in data.general.items()}
    yield _ROW.format("", "Before", "After", "Change", "").rstrip()
    for title, golds in titles.items():
        unseen = unseen_by(after, golds)
        trained_on = len(golds) - len(unseen)
        yield title + f", less {trained_on:,} that it trained on" * bool(trained_on)
        if any(gold.sentence.frames for gold in unseen):
            yield from (each.row() for each in changes(before, after, unseen))
        else:
            yield "  Nothing is left to score; give a dev that is not in train"
    yield "A change within noise could well go the other way on other sentences (p ≥ 0.05)."
    known = {*before.spec.inventory.numbers, *after.spec.inventory.framed}
    uses = Counter(f.sense for gold in data.all_training() for f in gold.sentence.frames)
    if new := [f"{sense} ({count})" for sense, count in uses.most_common() if sense not in known]:
        listed = ", ".join(new[:_MOST_LISTED]) + " and more" * (len(new) > _MOST_LISTED)
        yield f"Senses that no frame file defines, so check their spelling: {listed}"


def _counts_by_unit(bundle: Bundle, golds: Sequence[GoldSentence]) -> list[Counts]:
    """A document's sentences err together, so whole documents are resampled if there are enough."""
    counts: list[Counts] = [
        Counter({key: value for key, value in each.items() if key[0] in _COUNTS})
        for each in count_each(make_predictor(bundle, device="cpu", to_score=True), golds, "words")
    ]
    documents: dict[str, list[Counts]] = {}
    for gold, own in zip(golds, counts, strict=True):
        documents.setdefault(gold.document, []).append(own)
    return list(map(summed, documents.values())) if len(documents) >= _FEWEST_DOCUMENTS else counts
