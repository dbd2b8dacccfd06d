"""Scores a candidate beside the champion, on the data given and on general text."""

import time
from collections.abc import Callable, Iterator, Mapping, Sequence

import numpy as np

from raysrl.annotations.corpus.fetch import fetch_if_missing
from raysrl.annotations.corpus.overlap import SeenSentences
from raysrl.annotations.corpus.splits import is_split, load_gold
from raysrl.core.annotation import GoldSentence, Sentence
from raysrl.core.errors import RaysrlError, RefusedError, TryAgainError
from raysrl.evaluation.paired import paired_scores
from raysrl.inference.bundle import Bundle
from raysrl.inference.labeler import make_predictor
from raysrl.models.contract import Predictor
from raysrl.registry.lineage import seen_by
from raysrl.registry.rules import Comparison, Rules, Verdict
from raysrl.registry.tracking import Run
from raysrl.registry.training_run import gold_input
from raysrl.training.lineage import splits_learned

# Held-out general gold. Between them, these must rate every output that a champion may have.
GENERAL, FOR_REFERENCES = ("ewt:gate",), ("gum:dev",)
_GET_GENERAL = "run `raysrl data fetch`, or give general gold of your own with --general"
# Separate documents share some lines, such as signatures, and many short ones, such as "Thanks."
# Past these shares of the sentences it is no accident.
_MOST_SEEN, _MOST_SEEN_WITH_SHORT, _FEWEST_TOKENS_OF_LONG = 0.1, 0.25, 5
_TIMED_TURNS, _SENTENCES_PER_TURN = 25, 30


def judge(
    candidate: Bundle, champion: Bundle, rules: Rules, run: Run, say: Callable[[str], None]
) -> Verdict:
    """Compare them on each set of gold, which is logged to `run` as a dataset."""
    verdict, bundles = Verdict(rules), {"candidate": candidate, "champion": champion}
    seen = {}
    for title, bundle in bundles.items():
        seen[title], is_complete = seen_by(bundle)
        if not is_complete:
            verdict.notes.append(
                f"Could not check that the {title} did not train on this data: the checksums of "
                "its private sentences stay with their training run, which is not in this MLflow."
            )
    general = rules.general or _general_for(champion)
    golds = {
        name: _read(name, name in general, say) for name in dict.fromkeys([rules.data, *general])
    }
    run.log_inputs([gold_input(name, sentences, "gate") for name, sentences in golds.items()])
    unseen = {name: _unseen(bundles, seen, name, sentences) for name, sentences in golds.items()}

    old, new = make_predictor(champion), make_predictor(candidate)
    for name, sentences in unseen.items():
        scores = paired_scores(old, new, sentences)
        if old.spec.abilities.rating_threshold != new.spec.abilities.rating_threshold:
            # F1 at two thresholds cannot be compared. Pearson's r still guards the ratings.
            scores.leave_out("proto_role_f1")
        if name in FOR_REFERENCES and name != rules.data:
            # Rehearsing EWT's trees draws a parser away from GUM's, so it is guarded on EWT alone.
            scores.leave_out("syntax_las")
        if name == rules.data and rules.metric not in scores.old:
            raise RaysrlError(f"--metric {rules.metric}: the champion has no such score on {name}")
        left_out = len(golds[name]) - len(sentences)
        verdict.comparisons.append(Comparison(rules, name, scores, len(sentences), left_out))
    guarded = [name for c in verdict.comparisons if c.data in general for name in c.scores.old]
    verdict.refusals += _unguarded_outputs(champion, guarded, general)
    verdict.speed_ratio = _speed_ratio(candidate, champion, unseen[rules.data])
    return verdict


def _general_for(champion: Bundle) -> Sequence[str]:
    """A champion that knows only the generated corpus is guarded on that."""
    corpora = {split.partition(":")[0] for split in splits_learned(champion)}
    if corpora == {"toy"}:
        return ("toy:gate",)
    return (
        (*GENERAL, *FOR_REFERENCES) if "references" in champion.spec.abilities.layers else GENERAL
    )


def _read(name: str, is_general: bool, say: Callable[[str], None]) -> list[GoldSentence]:
    try:
        fetch_if_missing([name], say)
        return load_gold(name)
    except RaysrlError as error:
        if not is_general or not is_split(name) or isinstance(error, TryAgainError):
            raise
        raise RefusedError(f"cannot score general text, {name}: {error}; {_GET_GENERAL}") from None


def _unseen(
    bundles: Mapping[str, Bundle],
    seen: Mapping[str, SeenSentences],
    data: str,
    golds: Sequence[GoldSentence],
) -> list[GoldSentence]:
    """The sentences that neither model trained on. Refuses data of which either saw much."""
    unseen = list(golds)
    for title, bundle in bundles.items():
        if data in splits_learned(bundle):
            raise RefusedError(f"the {title} trained on {data}")
        lengths = [len(gold.sentence.tokens) for gold in golds if gold.sentence in seen[title]]
        long = sum(length >= _FEWEST_TOKENS_OF_LONG for length in lengths)
        if long > _MOST_SEEN * len(golds) or len(lengths) > _MOST_SEEN_WITH_SHORT * len(golds):
            raise RefusedError(
                f"the {title} trained on {len(lengths):,} of the {len(golds):,} sentences of {data}"
            )
        unseen = [gold for gold in unseen if gold.sentence not in seen[title]]
    return unseen


def _unguarded_outputs(
    champion: Bundle, measures: Sequence[str], general: Sequence[str]
) -> Iterator[str]:
    """A refusal for each output that no measure is named after, as `factuality_pearson` is."""
    abilities = champion.spec.abilities
    arguments = [] if abilities.arguments == "none" else [abilities.arguments]
    ratings = [*["proto_roles"] * abilities.rates, *abilities.outputs]
    for output in [*arguments, *ratings, *abilities.layers]:
        if not any(measure.startswith(output.removesuffix("s")) for measure in measures):
            yield (
                f"cannot guard the champion's {output}, which {' and '.join(general)} does not "
                f"mark; {_GET_GENERAL}"
            )


def _speed_ratio(candidate: Bundle, champion: Bundle, golds: Sequence[GoldSentence]) -> float:
    """The median over short turns on the same sentences, since a shared core's speed drifts."""
    new, old = (make_predictor(model, device="cpu", threads=1) for model in (candidate, champion))
    step, ratios = max(1, len(golds) // _SENTENCES_PER_TURN), []
    for turn in range(_TIMED_TURNS):
        sentences = [gold.sentence for gold in golds[turn % step :: step]]
        ratios.append(_cpu_seconds(old, sentences) / _cpu_seconds(new, sentences))
    return float(np.median(ratios))


def _cpu_seconds(predictor: Predictor, sentences: Sequence[Sentence]) -> float:
    started = time.thread_time()
    predictor.predict(sentences)
    return time.thread_time() - started
