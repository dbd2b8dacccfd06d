"""Scores two models on the same gold, and resamples it to tell a real change from noise."""

from collections import Counter
from collections.abc import Callable, Collection, Hashable, Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from raysrl.annotations.metrics.bootstrap import resampled_gains
from raysrl.annotations.metrics.counts import Counts, summed
from raysrl.annotations.metrics.summary import headline, scores_of
from raysrl.core.annotation import GoldSentence
from raysrl.evaluation.evaluate import count_each
from raysrl.models.contract import Predictor

_FEWEST_DOCUMENTS = 20


@dataclass(frozen=True)
class PairedScores:
    """Each model's headline measures. `gains` has new less old in every resample, by measure."""

    old: dict[str, float]
    new: dict[str, float]
    gains: Mapping[str, np.ndarray]

    def leave_out(self, measure: str) -> None:
        self.old.pop(measure, None)
        self.new.pop(measure, None)


def paired_scores(old: Predictor, new: Predictor, golds: Sequence[GoldSentence]) -> PairedScores:
    """Each model finds its own predicates."""
    threshold = old.spec.abilities.rating_threshold

    def measures(counts: Counts) -> dict[str, float]:
        return headline(scores_of(counts, threshold))

    old_units, new_units = (_counts_by_unit(predictor, golds) for predictor in (old, new))
    totals = [summed(old_units), summed(new_units)]
    needed = _needed_families(totals, measures)
    new_units, old_units = ([_only(needed, u) for u in units] for units in (new_units, old_units))
    gains = resampled_gains(new_units, old_units, measures)
    return PairedScores(measures(totals[0]), measures(totals[1]), gains)


def _counts_by_unit(predictor: Predictor, golds: Sequence[GoldSentence]) -> list[Counts]:
    """A document's sentences err together, so whole documents are resampled if there are enough."""
    by_sentence = list(count_each(predictor, golds, "words"))
    documents: dict[str, list[Counts]] = {}
    for gold, counts in zip(golds, by_sentence, strict=True):
        documents.setdefault(gold.document, []).append(counts)
    if len(documents) < _FEWEST_DOCUMENTS:
        return by_sentence
    return list(map(summed, documents.values()))


def _needed_families(
    totals: Sequence[Counts], measures: Callable[[Counts], dict[str, float]]
) -> set[Hashable]:
    """The first parts of the keys that the measures depend on. Resampling the rest is slow."""
    expected = list(map(measures, totals))
    families = list(dict.fromkeys(key[0] for counts in totals for key in counts))
    needed = set(families)
    for family in families:
        if [measures(_only(needed - {family}, counts)) for counts in totals] == expected:
            needed.remove(family)
    return needed


def _only(families: Collection[Hashable], counts: Counts) -> Counts:
    return Counter({key: value for key, value in counts.items() if key[0] in families})
