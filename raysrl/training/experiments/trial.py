"""Trains one system, and scores its best epoch on the experiment's tests."""

import tempfile
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path

import torch

from raysrl.annotations.metrics.counts import summed
from raysrl.annotations.metrics.summary import scores_of
from raysrl.core.annotation import GoldSentence, Sentence, with_frames
from raysrl.evaluation.evaluate import count_predictions, predictions_for
from raysrl.files.storage.addresses import store_of
from raysrl.inference.torch_engine import TorchEngine
from raysrl.models.architectures import predictor_for
from raysrl.models.contract import Completer, Spec
from raysrl.training.checkpoint import Checkpoint
from raysrl.training.data import TrainingData
from raysrl.training.experiments.results import GOLD_SENSES, PREDICTED_SENSES, Result, Senses
from raysrl.training.loop import Training
from raysrl.training.recipe import Recipe
from raysrl.training.settings import dotted


def run_trial(
    recipe: Recipe,
    data: TrainingData,
    start: tuple[Spec, torch.nn.Module],
    tests: Mapping[str, Sequence[GoldSentence]],
    senses: Senses | None,
    checkpoint_address: str,
    device: torch.device,
    progress: Callable[[str], None],
) -> Result:
    """Train, and score given the predicates: with gold senses, and with `senses` or predicted."""
    spec, network = start
    last = _stored(checkpoint_address)
    # A finished trial's checkpoint has only its best weights.
    if last is None or last.weights:
        for checkpoint in Training(recipe, spec, network, data, device, progress).epochs(last):
            if checkpoint.due:
                _store(last := checkpoint, checkpoint_address)
        assert last, "a run has at least one round"
        _store(last := replace(last, weights={}, optimiser={}), checkpoint_address)
    network.load_state_dict(last.best)
    model = predictor_for(spec, TorchEngine.at_precision(network, device, recipe.precision))

    result = Result(last.history, {GOLD_SENSES: {}, PREDICTED_SENSES: {}}, {})
    for name, golds in tests.items():
        predictions = {GOLD_SENSES: predictions_for(model, golds, "senses")}
        if senses:
            predictions[PREDICTED_SENSES] = _redone(model, predictions[GOLD_SENSES], senses[name])
        elif spec.abilities.finds_predicates:
            predictions[PREDICTED_SENSES] = predictions_for(model, golds, "predicates")
        for setting, sentences in predictions.items():
            counts = summed(count_predictions(model, golds, sentences))
            scores = scores_of(counts, spec.abilities.rating_threshold)
            result.scores[setting] |= {k: v for k, v in dotted(scores, f"{name}/") if v is not None}
            result.senses[name] = [[frame.sense for frame in s.frames] for s in sentences]
    return result


def _redone(
    model: Completer, sentences: list[Sentence], senses: list[list[str | None]]
) -> list[Sentence]:
    """The sentences with these senses. Only frames whose sense changes are labelled again."""
    changed = [
        with_frames(
            sentence,
            [
                replace(frame, sense=sense, arguments=())
                for frame, sense in zip(sentence.frames, given, strict=True)
                if sense != frame.sense
            ],
        )
        for sentence, given in zip(sentences, senses, strict=True)
    ]
    return [
        with_frames(old, {f.predicate: f for f in (*old.frames, *new.frames)}.values())
        for old, new in zip(sentences, model.complete(changed), strict=True)
    ]


def _store(checkpoint: Checkpoint, address: str) -> None:
    with tempfile.TemporaryDirectory() as folder:
        torch.save(vars(checkpoint), path := Path(folder, "checkpoint"))
        store_of(address).upload(path, address)


def _stored(address: str) -> Checkpoint | None:
    if (file := store_of(address).find(address)) is None:
        return None
    with store_of(address).open(file) as stream:
        return Checkpoint(**torch.load(stream, map_location="cpu", weights_only=True))
