"""Scores a candidate beside the champion, and says why it should not replace it, if so."""

import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np

from raysrl.annotations.corpus.overlap import SeenSentences
from raysrl.annotations.metrics.bootstrap import resampled_gains
from raysrl.annotations.metrics.counts import Counts, summed
from raysrl.annotations.metrics.summary import MEASURES, headline, scores_of, shown
from raysrl.core.annotation import GoldSentence, Sentence
from raysrl.core.errors import RaysrlError, RefusedError
from raysrl.evaluation.evaluate import count_each
from raysrl.inference.bundle import FINGERPRINTS, Bundle
from raysrl.inference.labeler import make_predictor
from raysrl.models.contract import Predictor

SIGNIFICANCE = 0.05
# How far each may fall: in its own units, and for speed as a share of the champion's.
TOLERANCES = {
    "predicate_f1": 0.5,
    "sense_accuracy": 0.5,
    "span_f1": 0.5,
    "proto_role_f1": 1.0,
    "proto_role_pearson": 0.03,
    "factuality_pearson": 0.03,
    "speed": 0.25,
}
# Separate documents share some lines, such as signatures. Past this share it is no accident.
_MOST_SEEN = 0.1
_FEWEST_DOCUMENTS = 20
_TIMED_TURNS, _SENTENCES_PER_TURN = 25, 30


@dataclass(frozen=True)
class Rules:
    metric: str = "span_f1"
    tolerances: Mapping[str, float] = field(default_factory=dict)

    def __post_init__(self) -> None:
        if self.metric not in MEASURES:
            raise RaysrlError(f"--metric {self.metric}: choose from {', '.join(MEASURES)}")
        for name, value in self.tolerances.items():
            if name not in TOLERANCES:
                raise RaysrlError(f"--tolerance {name}: choose from {', '.join(TOLERANCES)}")
            if not value >= 0:
                raise RaysrlError(f"--tolerance {name}: must be 0 or more, not {value}")

    def tolerance(self, name: str) -> float:
        return {**TOLERANCES, **self.tolerances}[name]


@dataclass(frozen=True)
class Comparison:
    rules: Rules
    candidate: dict[str, float]
    champion: dict[str, float]
    # For each measure, the candidate's score less the champion's in every resample.
    gains: Mapping[str, np.ndarray]
    speed_ratio: float
    sentences: int
    left_out: int

    @property
    def p_value(self) -> float:
        """The share of resamples in which the main metric is no better."""
        return float(np.mean(self.gains[self.rules.metric] <= 0))

    def guard_p_value(self, name: str) -> float:
        """The share of resamples in which a measure falls by no more than its tolerance."""
        return float(np.mean(self.gains[name] >= -self.rules.tolerance(name)))

    def objections(self) -> list[str]:
        metric, found = self.rules.metric, []
        ours, theirs = (shown(metric, each[metric]) for each in (self.candidate, self.champion))
        if self.candidate[metric] <= self.champion[metric]:
            found.append(f"{metric} is {ours}, no better than the champion's {theirs}")
        elif self.p_value >= SIGNIFICANCE:
            found.append(
                f"{metric} is {ours} against {theirs}, which may be chance "
                f"(p = {self.p_value:.3f}, and must be under {SIGNIFICANCE})"
            )
        for name in filter(TOLERANCES.__contains__, self.champion):
            if (p_value := self.guard_p_value(name)) < SIGNIFICANCE:
                found.append(
                    f"{name} falls by {self.champion[name] - self.candidate[name]:.3g}, past its "
                    f"--tolerance of {self.rules.tolerance(name):g} (p = {p_value:.3f})"
                )
        if self.speed_ratio < (floor := 1 - self.rules.tolerance("speed")):
            found.append(
                f"speed is {self.speed_ratio:.2f} of the champion's, "
                f"under the {floor:g} that its --tolerance allows"
            )
        return found

    def table(self) -> str:
        rows = [("Measure", "Champion", "Candidate", "Change", "May fall", "90% interval")]
        for name, theirs in self.champion.items():
            ours, sign = self.candidate[name], "+" * (self.candidate[name] >= theirs)
            limit = f"{self.rules.tolerance(name):g}" if name in TOLERANCES else ""
            change = sign + shown(name, ours - theirs)
            ends = np.quantile(self.gains[name], [SIGNIFICANCE, 1 - SIGNIFICANCE])
            interval = " to ".join(shown(name, end) for end in ends)
            rows.append((name, shown(name, theirs), shown(name, ours), change, limit, interval))
        change, limit = f"{self.speed_ratio - 1:+.2f}", f"{self.rules.tolerance('speed'):g}"
        rows.append(("speed", "1.00", f"{self.speed_ratio:.2f}", change, limit, ""))
        lines = [("{:<20}" + "{:>11}" * 4 + "{:>19}").format(*row).rstrip() for row in rows]
        lines.append(
            f"Paired bootstrap of {self.rules.metric} on {self.sentences:,} sentences: "
            f"p = {self.p_value:.3f}"
        )
        if self.left_out:
            lines.append(f"Left out, since a model trained on them: {self.left_out:,} sentences")
        return "\n".join(lines)


def compare(
    candidate: Bundle, champion: Bundle, data: str, golds: Sequence[GoldSentence], rules: Rules
) -> Comparison:
    unseen = _unseen({"candidate": candidate, "champion": champion}, data, golds)
    ours, theirs = (_counts_by_unit(bundle, unseen) for bundle in (candidate, champion))
    threshold = champion.spec.abilities.rating_threshold

    def measures(counts: Counts) -> dict[str, float]:
        return headline(scores_of(counts, threshold))

    scores = measures(summed(ours)), measures(summed(theirs))
    if candidate.spec.abilities.rating_threshold != threshold:
        # F1 at two thresholds answers two questions. Pearson's r still guards the ratings.
        for each in scores:
            each.pop("proto_role_f1", None)
    if lost := [name for name in scores[1] if name not in scores[0]]:
        raise RefusedError(f"the candidate has no {' or '.join(lost)}, which the champion has")
    if rules.metric not in scores[1]:
        raise RaysrlError(f"--metric {rules.metric}: these models cannot be so compared on {data}")
    gains = resampled_gains(ours, theirs, measures)
    speed = _speed_ratio(candidate, champion, unseen)
    return Comparison(rules, *scores, gains, speed, len(unseen), len(golds) - len(unseen))


def _unseen(
    bundles: Mapping[str, Bundle], data: str, golds: Sequence[GoldSentence]
) -> list[GoldSentence]:
    unseen = list(golds)
    for title, bundle in bundles.items():
        if data in bundle.provenance.get("sentences", ()):
            raise RefusedError(f"the {title} trained on {data}")
        seen = SeenSentences(bundle.files.get(FINGERPRINTS, b""))
        if (count := sum(gold.sentence in seen for gold in golds)) > _MOST_SEEN * len(golds):
            raise RefusedError(
                f"the {title} trained on {count:,} of the {len(golds):,} sentences of {data}"
            )
        unseen = [gold for gold in unseen if gold.sentence not in seen]
    return unseen


def _counts_by_unit(bundle: Bundle, golds: Sequence[GoldSentence]) -> list[Counts]:
    """A document's sentences err together, so whole documents are resampled if there are enough."""
    counts = list(count_each(make_predictor(bundle), golds, "words"))
    documents: dict[str, list[Counts]] = {}
    for gold, own in zip(golds, counts, strict=True):
        documents.setdefault(gold.document, []).append(own)
    return list(map(summed, documents.values())) if len(documents) >= _FEWEST_DOCUMENTS else counts


def _speed_ratio(candidate: Bundle, champion: Bundle, golds: Sequence[GoldSentence]) -> float:
    """The median over short turns on the same sentences, since a shared core's speed drifts."""
    new, old = (make_predictor(each, device="cpu", threads=1) for each in (candidate, champion))
    step, ratios = max(1, len(golds) // _SENTENCES_PER_TURN), []
    for turn in range(_TIMED_TURNS):
        sentences = [gold.sentence for gold in golds[turn % step :: step]]
        ratios.append(_cpu_seconds(old, sentences) / _cpu_seconds(new, sentences))
    return float(np.median(ratios))


def _cpu_seconds(predictor: Predictor, sentences: Sequence[Sentence]) -> float:
    started = time.thread_time()
    predictor.predict(sentences)
    return time.thread_time() - started
