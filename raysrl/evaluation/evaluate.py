"""Scores a model against gold sentences."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from functools import partial
from typing import Any, Literal

from raysrl.annotations.metrics.calibration import count_confidence
from raysrl.annotations.metrics.counts import Counts, summed
from raysrl.annotations.metrics.frames import count_frames
from raysrl.annotations.metrics.masking import judgeable
from raysrl.annotations.metrics.official import count_conll09
from raysrl.annotations.metrics.proto_roles import count_found, count_ratings
from raysrl.annotations.metrics.references import count_references
from raysrl.annotations.metrics.subsets import count_subsets
from raysrl.annotations.metrics.summary import scores_of
from raysrl.annotations.metrics.syntax import count_syntax
from raysrl.annotations.metrics.tags import count_role_tags
from raysrl.core.annotation import GoldSentence, Sentence, with_frames
from raysrl.core.gc_pause import gc_paused
from raysrl.evaluation.references import resolved_documents
from raysrl.events.pages.mistakes import Compared
from raysrl.events.ratings import frames_rated_by_status
from raysrl.models.assisted import without_arguments
from raysrl.models.batching.threads import map_in_threads
from raysrl.models.contract import Completer, Predictor

# How much of the gold the model is shown. Senses come with their predicates.
Given = Literal["words", "predicates", "senses"]
# Some gold sentences, and the predictions for them.
_Part = tuple[Sequence[GoldSentence], list[Sentence]]

# Low, so that a part of the sentences keeps every thread busy.
_PIECES_PER_SENTENCE = 10


@gc_paused()
def evaluate(predictor: Predictor, golds: Sequence[GoldSentence], given: Given) -> dict[str, Any]:
    return _scores(predictor, golds, _predicted_parts(predictor, golds, given))


def evaluate_and_compare(
    predictor: Predictor, golds: Sequence[GoldSentence], given: Given
) -> tuple[dict[str, Any], list[Compared]]:
    """The scores, and the predictions behind them."""
    parts = list(_predicted_parts(predictor, golds, given))
    compared: list[Compared] = [
        (gold, prediction, _comparable_layers(gold, predictor.spec.abilities.arguments))
        for part in parts
        for gold, prediction in zip(*part, strict=True)
    ]
    return _scores(predictor, golds, parts), compared


def _scores(
    predictor: Predictor, golds: Sequence[GoldSentence], parts: Iterable[_Part]
) -> dict[str, Any]:
    counts = summed(_reference_counts(predictor, golds).values())
    for part, predictions in parts:
        _add_counts([counts] * len(part), predictor, part, predictions)
    return scores_of(counts, predictor.spec.abilities.rating_threshold)


def count_each(
    predictor: Predictor, golds: Sequence[GoldSentence], given: Given
) -> Iterator[Counts]:
    """Each sentence's counts, in order."""
    references = _reference_counts(predictor, golds)
    for part, predictions in _predicted_parts(predictor, golds, given):
        for gold, counts in zip(part, count_predictions(predictor, part, predictions), strict=True):
            counts.update(references.get(id(gold), ()))
            yield counts


def _predicted_parts(
    predictor: Predictor, golds: Sequence[GoldSentence], given: Given
) -> Iterator[_Part]:
    """Given threads, the model works on the next parts while the caller counts this one."""
    engine = predictor.engine
    size = max(1, engine.threads * engine.chunk_pieces // _PIECES_PER_SENTENCE)
    parts = [golds[start : start + size] for start in range(0, len(golds), size)]
    predict = partial(predictions_for, predictor, given=given)
    return zip(parts, map_in_threads(predict, parts, min(2, engine.threads)), strict=True)


def predictions_for(
    predictor: Predictor, golds: Sequence[GoldSentence], given: Given
) -> list[Sentence]:
    if predictor.spec.abilities.reads_gold:
        return predictor.complete([gold.sentence for gold in golds])
    if given == "senses":
        return predictor.complete([without_arguments(gold.sentence) for gold in golds])
    marked = [[frame.predicate for frame in gold.sentence.frames] for gold in golds]
    bare = [with_frames(gold.sentence, ()) for gold in golds]
    return predictor.predict(bare, marked if given == "predicates" else None)


def count_predictions(
    model: Completer, golds: Sequence[GoldSentence], predictions: Sequence[Sentence]
) -> list[Counts]:
    counts: list[Counts] = [Counter() for _ in golds]
    _add_counts(counts, model, golds, predictions)
    return counts


def _add_counts(
    counts: Sequence[Counts],
    model: Completer,
    golds: Sequence[GoldSentence],
    predictions: Sequence[Sentence],
) -> None:
    """Adds each sentence to its item of `counts`, which may all be one Counter."""
    inventory, abilities = model.spec.inventory, model.spec.abilities
    for tally, gold, prediction in zip(counts, golds, predictions, strict=True):
        tally["sentences", "gold"] += 1
        wanted = frames_rated_by_status(gold.sentence)
        found = judgeable(gold, prediction.frames)
        layers = _comparable_layers(gold, abilities.arguments)
        count_frames(tally, wanted, found, layers)
        if layers:
            count_confidence(tally, gold, found, by_heads="spans" not in layers)
        if "spans" in layers:
            count_role_tags(tally, len(prediction.tokens), wanted, found)
        if "heads" in layers:
            count_conll09(tally, wanted, found)
        count_subsets(tally, wanted, found, layers, inventory.framed, inventory.training_counts)
        count_found(tally, gold.rated_pairs, prediction.frames)
        count_syntax(tally, gold, prediction.syntax)

    rated = [index for index, gold in enumerate(golds) if gold.rated_pairs and abilities.rates]
    for index, answers in zip(rated, model.rate([golds[i] for i in rated]), strict=True):
        for pair, answer in zip(golds[index].rated_pairs, answers, strict=True):
            count_ratings(
                counts[index], pair, *answer, abilities.rating_threshold, abilities.usual_properties
            )
    if counts:
        counts[0].update(model.diagnose(golds))


def _reference_counts(predictor: Predictor, golds: Sequence[GoldSentence]) -> dict[int, Counts]:
    """By the `id` of each gold sentence that marks mentions, if the model resolves pronouns."""
    return {
        id(gold): counts
        for document in resolved_documents(predictor, golds)
        for gold, counts in zip(document.golds, count_references(document), strict=True)
    }


def _comparable_layers(gold: GoldSentence, predicted: str) -> list[str]:
    arguments = [argument for frame in gold.sentence.frames for argument in frame.arguments]
    has_spans = predicted == "spans" and gold.marks_spans
    has_heads = predicted != "none" and all(argument.head is not None for argument in arguments)
    return ["spans"] * has_spans + ["heads"] * has_heads
