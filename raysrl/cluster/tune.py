"""Runs a sweep on Ray Tune, with a child run in MLflow for each trial."""

import io
import json
import logging
from collections.abc import Callable
from contextlib import redirect_stdout
from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import ray.tune
import torch
from ray.tune.schedulers import ASHAScheduler
from ray.tune.search import BasicVariantGenerator

from raysrl.annotations.corpus.fetch import fetch_if_missing
from raysrl.annotations.corpus.splits import load_gold
from raysrl.annotations.metrics.summary import headline
from raysrl.cluster.connection import Capacity, connected
from raysrl.cluster.fitting import HISTORY
from raysrl.cluster.placement import (
    MOST_THREADS,
    Placement,
    capacity_for,
    check_machines,
    uses_gpus,
)
from raysrl.cluster.searcher import SCORE, BinarySearcher
from raysrl.cluster.trial import (
    RAN_TO_THE_END,
    TRIAL_CPUS,
    Study,
    cached_definitions,
    run_trial,
    worker_placement,
)
from raysrl.core.errors import RaysrlError
from raysrl.core.lexicon import Lexicon
from raysrl.evaluation.evaluate import evaluate
from raysrl.inference.torch_engine import TorchEngine
from raysrl.models.architectures import predictor_for
from raysrl.registry.locating import locate_model
from raysrl.registry.tracking import Run, ending, reopened_run, start_run
from raysrl.registry.training_run import log_training_data
from raysrl.training.checkpoint import CHOSEN_BY
from raysrl.training.data import TrainingData, load_data
from raysrl.training.start import built_on_every_core
from raysrl.training.sweeps.ledger import Ledger, Record, score_of
from raysrl.training.sweeps.search import Point
from raysrl.training.sweeps.space import Range, Space

_EXPERIMENT = "raysrl-sweeps"
_SENTENCES_TO_CHECK = 20


def tune(space: Space, progress: Callable[[str], None]) -> str:
    """Search, or resume searching, and give the report's text."""
    base, read_gold = space.recipe_at({}), cache(load_gold)
    fetch_if_missing(base.sources(), progress)
    data, lexicon = load_data(base, read_gold, locate=locate_model)
    ledger = Ledger(space, data.digest)
    # A failed trial is reported by its cause, where Tune would log its traceback.
    logging.getLogger("ray.tune").setLevel(logging.CRITICAL)
    progress(f"{len(ledger.finished)} trials of {space.name} have finished before")
    if not ledger.is_complete():
        _check_trainable(space, data, lexicon)
    parent = reopened_run(ledger.tracking_run) or start_run(
        _EXPERIMENT, space.name, space.model_dump()
    )
    with ending(parent):
        ledger.keep_tracking_run(parent.id)
        log_training_data(parent, base, data)
        if not ledger.is_complete():
            golds = {name: read_gold(name) for name in base.gold_sources()}
            # Tune prints a banner about its scratch folder, however quiet it is told to be.
            with (
                connected(),
                parent.system_metrics(),
                TemporaryDirectory() as scratch,
                redirect_stdout(io.StringIO()),
            ):
                placement, room = room_for_trials(space, capacity_for(base, progress))
                check_machines(placement, ledger.settings, progress)
                shared = (golds, lexicon, ledger.finished, ledger.storage, Path.cwd(), placement)
                study = Study(space, base, *shared, cached_definitions())
                trainable = ray.tune.with_parameters(run_trial, study=study)
                recorder = _Recorder(space, ledger, parent, progress)
                ray.tune.Tuner(
                    ray.tune.with_resources(trainable, {"cpu": TRIAL_CPUS}),
                    run_config=ray.tune.RunConfig(
                        storage_path=scratch, callbacks=[recorder], verbose=0
                    ),
                    **(_binary if space.method == "binary" else _random)(space, ledger, room),
                ).fit()
        if not ledger.is_complete():
            raise RaysrlError(f"{space.name} was stopped. The same command resumes it.")
        values, report = ledger.conclude()
        parent.log_metrics({f"best/{field}": value for field, value in values.items()})
        for name, content in ledger.result_files().items():
            parent.log_bytes(content, name)
    return report


def _check_trainable(space: Space, data: TrainingData, lexicon: Lexicon) -> None:
    """Raise at once any error that every trial would raise."""
    spec, network = built_on_every_core(space.recipe_at({}), data, lexicon)
    if space.metric != CHOSEN_BY:
        richest = sorted(
            data.dev, key=lambda gold: (not gold.rated_pairs, not gold.sentence.frames)
        )
        model = predictor_for(spec, TorchEngine(network.eval(), torch.device("cpu")))
        scores = headline(evaluate(model, richest[:_SENTENCES_TO_CHECK], "senses"))
        if space.metric not in (known := [CHOSEN_BY, *(f"dev_{name}" for name in scores)]):
            raise RaysrlError(f"metric: this model and dev give only {', '.join(known)}")


def room_for_trials(space: Space, capacity: Capacity) -> tuple[Placement, int]:
    """Where each trial's workers go, and how many trials run at once."""
    base = space.recipe_at({})
    on_gpus, workers = uses_gpus(base, capacity), base.workers or 1
    possible = capacity.possible_gpus if on_gpus else int(capacity.possible_cpus)
    if possible < workers:
        found = f"{possible} {'GPUs' if on_gpus else 'cores'}"
        raise RaysrlError(f"workers: a trial has {workers}, and Ray finds {found}")
    if on_gpus:
        return worker_placement(base, True, 1), min(space.parallel or possible, possible // workers)
    # Binary search has two values to try at a time. Cores beyond its trials become threads.
    useful = 2 * space.seeds if space.method == "binary" else space.trials
    fitting = max(1, int(capacity.cpus) // workers)
    trials = min(space.parallel or fitting, useful, possible // workers)
    cores = min(capacity.cpus / (trials * workers), capacity.most_cpus_on_a_node, MOST_THREADS)
    return worker_placement(base, False, max(1, int(cores))), trials


def _binary(space: Space, ledger: Ledger, room: int) -> dict[str, Any]:
    searcher = BinarySearcher(space.search, space.starting_values(), space.seeds, ledger.scores())
    settings = {"num_samples": -1, "max_concurrent_trials": room, "reuse_actors": True}
    return {"tune_config": ray.tune.TuneConfig(search_alg=searcher, **settings)}


def _random(space: Space, ledger: Ledger, room: int) -> dict[str, Any]:
    base = space.recipe_at({})
    first_rung = max(1, base.epochs // 4)
    values = {field: _distribution(range_) for field, range_ in space.search.items()}
    return {
        # `repeat` keeps two draws of the same values apart.
        "param_space": {"values": values, "repeat": ray.tune.randint(0, 2**31)},
        "tune_config": ray.tune.TuneConfig(
            search_alg=BasicVariantGenerator(max_concurrent=room, random_state=base.seed),
            scheduler=ASHAScheduler("epoch", SCORE, "max", base.epochs + 1, first_rung, 2),
            num_samples=space.trials,
        ),
    }


def _distribution(range_: Range) -> Any:
    is_log = range_.scale == "log"
    if range_.integer:
        draw = ray.tune.lograndint if is_log else ray.tune.randint
        return draw(int(range_.low), int(range_.high) + 1)
    return (ray.tune.loguniform if is_log else ray.tune.uniform)(range_.low, range_.high)


class _Recorder(ray.tune.Callback):
    def __init__(
        self, space: Space, ledger: Ledger, parent: Run, progress: Callable[[str], None]
    ) -> None:
        self._space, self._ledger, self._parent, self._progress = space, ledger, parent, progress

    def __reduce__(self) -> tuple[Any, ...]:
        # Tune saves its callbacks for a restore, which the ledger makes needless.
        return ray.tune.Callback, ()

    def on_trial_complete(self, iteration: int, trials: Any, trial: Any, **_: Any) -> None:
        point, last = Point(**trial.config), trial.last_result
        if point.key not in self._ledger.finished:
            # ASHA's last cut may come after the last epoch.
            epochs = self._space.recipe_at(point.values).epochs
            stopped = RAN_TO_THE_END not in last and last["epoch"] < epochs
            record = Record(point, json.loads(last[HISTORY]), stopped)
            self._ledger.add(record)
            self._progress(f"{point.title}: {last[SCORE]:.2f}" + ", stopped early" * record.stopped)
            self._track(point, record)

    def on_trial_error(self, iteration: int, trials: Any, trial: Any, **_: Any) -> None:
        # `get_error` reads a copy that Tune has not made yet.
        trace = Path(trial.error_file).read_text() if trial.error_file else "no cause was given"
        cause = trace.strip().rpartition("\n")[2].rpartition("RaysrlError: ")[2]
        point = Point(**trial.config)
        self._ledger.fail(point, cause)
        self._progress(f"{point.title}: failed: {cause}")
        self._track(point, None)

    def _track(self, point: Point, record: Record | None) -> None:
        try:
            seconds = record.history[-1]["seconds"] if record else 0
            run = start_run(
                _EXPERIMENT, point.title, {**point.values, "repeat": point.repeat}, seconds
            )
            run.set_tag("mlflow.parentRunId", self._parent.id)
            if record:
                run.log_history(record.history)
                run.log_metrics({SCORE: score_of(record.history, self._space.metric)})
            run.end(failed=record is None)
        except RaysrlError as error:
            self._progress(f"{point.title} is kept, but not tracked: {error}")
