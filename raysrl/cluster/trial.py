"""One trial of a sweep: a Ray Train run within a Ray Tune trainable."""

import json
import os
from pathlib import Path
from typing import Any, NamedTuple

import ray.tune
from ray.tune.integration.ray_train import TuneReportCallback

from raysrl.annotations.corpus.store import home
from raysrl.cluster.fitting import HISTORY, fit
from raysrl.cluster.placement import Placement
from raysrl.cluster.searcher import SCORE
from raysrl.core.annotation import GoldSentence
from raysrl.core.lexicon import Lexicon
from raysrl.files.storage.addresses import store_of
from raysrl.registry.locating import locate_model
from raysrl.training.checkpoint import History
from raysrl.training.data import load_data
from raysrl.training.experiments.results import trial_key
from raysrl.training.recipe import Recipe
from raysrl.training.start import untrained_model
from raysrl.training.sweeps.ledger import Record, score_of
from raysrl.training.sweeps.search import Point
from raysrl.training.sweeps.space import Space

RAN_TO_THE_END = "ran_to_the_end"
# A trial only waits for its workers, so it takes a part of a core that each of them leaves free.
TRIAL_CPUS, _CPUS_LEFT_FREE = 0.1, 0.25


class Study(NamedTuple):
    """What every trial needs. It is sent once, since other machines may lack the user's files."""

    space: Space
    base: Recipe
    golds: dict[str, list[GoldSentence]]
    lexicon: Lexicon
    finished: dict[str, Record]
    storage: str
    working_folder: Path
    placement: Placement
    cached: dict[str, bytes]


def worker_placement(recipe: Recipe, on_gpus: bool, threads: int) -> Placement:
    return Placement(recipe.workers or 1, threads - _CPUS_LEFT_FREE, int(on_gpus), threads)


def cached_definitions() -> dict[str, bytes]:
    """The definitions that this machine has encoded, by file name, for trials on other machines."""
    return {path.name: path.read_bytes() for path in (home() / "cache").glob("*.safetensors")}


def run_trial(config: dict[str, Any], study: Study) -> None:
    point, metric = Point(config["values"], config["repeat"]), study.space.metric
    if record := study.finished.get(point.key):
        # Random search draws its points again when it resumes. ASHA needs only their scores.
        for epochs in range(1, len(record.history) + 1):
            ray.tune.report(_result(record.history[:epochs], metric))
        return
    if study.working_folder.is_dir():
        os.chdir(study.working_folder)
    repeat = point.repeat if study.space.method == "binary" else 0
    recipe = study.base.changed({**point.values, "seed": study.base.seed + repeat})
    data, lexicon = load_data(
        recipe, study.golds.__getitem__, lambda sources: study.lexicon, locate_model
    )
    cache = home() / "cache"
    for name, content in study.cached.items():
        if not (cache / name).exists():
            store_of(str(cache)).write(str(cache / name), content)
    model, folder = untrained_model(recipe, data, lexicon, cache), trial_key(point.key)
    placement = study.placement._replace(workers=recipe.workers or 1)
    last = fit(
        recipe, model, data, f"{study.storage}/{folder}", placement, callbacks=[_Reporter(metric)]
    )
    ray.tune.report(_result(last.history, metric) | {RAN_TO_THE_END: True})


class _Reporter(TuneReportCallback):
    def __init__(self, metric: str) -> None:
        super().__init__()
        self._metric, self._scores = metric, 0

    def after_report(self, run_context: Any, metrics: list[Any], checkpoint: Any) -> None:
        # A checkpoint between two scores on dev has nothing new to tell.
        if len(history := json.loads(metrics[0][HISTORY])) > self._scores:
            self._scores = len(history)
            super().after_report(run_context, [_result(history, self._metric)], checkpoint)


def _result(history: History, metric: str) -> dict[str, Any]:
    score = score_of(history, metric)
    return {SCORE: score, "epoch": history[-1]["epoch"], HISTORY: json.dumps(history)}
