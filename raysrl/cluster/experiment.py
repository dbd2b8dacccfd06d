"""Runs an experiment's trials side by side on Ray, each on a core or a GPU of its own."""

import hashlib
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import cache

import ray
import torch

from raysrl.annotations.corpus.fetch import fetch_if_missing
from raysrl.annotations.corpus.sampling import sample_predicates
from raysrl.annotations.corpus.splits import load_gold, load_lexicon
from raysrl.annotations.formats.gold_json import gold_to_json
from raysrl.cluster.connection import connected
from raysrl.cluster.placement import Placement, check_machines, uses_gpus
from raysrl.core.annotation import GoldSentence
from raysrl.core.errors import RaysrlError, first_line
from raysrl.files.storage.addresses import address_of
from raysrl.models.architectures import blank_network
from raysrl.models.contract import Spec
from raysrl.registry.locating import locate_model
from raysrl.registry.tracking import start_run
from raysrl.training.checkpoint import CHOSEN_BY, best_epoch
from raysrl.training.data import TrainingData, load_data
from raysrl.training.experiments.grid import Experiment, Trial
from raysrl.training.experiments.report import REPORT, report_files
from raysrl.training.experiments.results import Result, Results, Senses, trial_key
from raysrl.training.experiments.trial import run_trial
from raysrl.training.recipe import Recipe
from raysrl.training.start import built_on_every_core
from raysrl.training.stored_settings import store_settings

_TEST_SEED = 0


class ExperimentRun:
    def __init__(self, experiment: Experiment, progress: Callable[[str], None]) -> None:
        self._experiment, self._progress = experiment, progress
        self._results = Results(address_of(experiment.folder()))
        trials = experiment.trials()
        sources = {name for trial in trials for name in trial.recipe.sources()}
        fetch_if_missing([*sources, *experiment.tests.values()], progress)
        self._readers = cache(load_gold), cache(load_lexicon)
        self._tests = {name: self._test(source) for name, source in experiment.tests.items()}

        self._trials: dict[str, Trial] = {}
        self._senses_from: dict[str, str | None] = {}
        keys: dict[tuple[str | None, str, int], str] = {}
        tested_on = _digest(self._tests)
        for trial in trials:
            source = keys.get(
                (experiment.systems[trial.system].senses_from, trial.size, trial.seed)
            )
            learned_from = load_data(trial.recipe, *self._readers, locate_model)[0].digest
            key = trial_key(trial.system, trial.recipe.identity(), learned_from, tested_on, source)
            keys[trial.system, trial.size, trial.seed] = key
            self._trials[key], self._senses_from[key] = trial, source
        results = {key: self._results.read(key, t.recipe) for key, t in self._trials.items()}
        self._finished = {key: result for key, result in results.items() if result}

    def run(self) -> None:
        """Run the trials that have not finished. One that fails does not stop the others."""
        waiting = [key for key in self._trials if key not in self._finished]
        self._progress(f"{len(self._finished)} of {len(self._trials)} trials have finished")
        self.report()
        if not waiting:
            return
        with connected() as capacity:
            placements = {
                key: Placement(1, 1, int(uses_gpus(self._trials[key].recipe, capacity)), 1)
                for key in waiting
            }
            probe = f"{self._results.address}/{REPORT}"
            for placement in set(placements.values()):
                check_machines(placement, probe, self._progress)
            on_cpus = not all(placement.gpus for placement in placements.values())
            # Tasks that wait make an autoscaler launch machines.
            width = int(capacity.possible_cpus) if on_cpus else capacity.possible_gpus
            self._run_all(placements, max(1, width))
        if unfinished := len(self._trials) - len(self._finished):
            raise RaysrlError(f"{unfinished} trials did not finish. The same command retries them.")

    def report(self) -> str:
        """Write the tables and plots of what has finished, and give the report's text."""
        finished = [(self._trials[key], result) for key, result in self._finished.items()]
        files = report_files(self._experiment, finished, len(self._trials))
        for name, content in files.items():
            self._results.write(name, content)
        return f"{files[REPORT].decode()}\nReport: {self._results.address}/{REPORT}"

    def _run_all(self, waiting: dict[str, Placement], width: int) -> None:
        running: dict[ray.ObjectRef[Result], str] = {}
        while True:
            ready = [key for key in waiting if self._senses_from[key] in (None, *self._finished)]
            if ready and len(running) < width:
                with self._reporting_failure(key := ready[0]):
                    running[self._start(key, waiting.pop(key))] = key
            elif running:
                (done,), _ = ray.wait(list(running))
                key, result = running.pop(done), None
                with self._reporting_failure(key):
                    result = ray.get(done)
                if result:
                    self._collect(key, result)
            else:
                return

    @contextmanager
    def _reporting_failure(self, key: str) -> Iterator[None]:
        try:
            yield
        except (RaysrlError, ray.exceptions.RayError) as error:
            cause = first_line(getattr(error, "cause", error))
            self._progress(f"Failed: {self._trials[key].title}: {cause}")

    def _test(self, source: str) -> list[GoldSentence]:
        golds, count = self._readers[0](source), self._experiment.test_sample
        return sample_predicates(golds, count, _TEST_SEED) if count else golds

    def _start(self, key: str, placement: Placement) -> "ray.ObjectRef[Result]":
        """Start a trial. Its model is built here, so that definitions are encoded only once."""
        trial, source = self._trials[key], self._senses_from[key]
        self._progress(f"Starting {trial.title}")
        data, lexicon = load_data(trial.recipe, *self._readers, locate_model)
        spec, network = built_on_every_core(trial.recipe, data, lexicon)
        store_settings(self._results.settings_address(key), trial.recipe)
        senses = self._finished[source].senses if source else None
        rest = (self._tests, senses, self._results.checkpoint_address(key), bool(placement.gpus))
        task = ray.remote(num_cpus=1, num_gpus=placement.gpus, label_selector=placement.machines())(
            _work
        )
        return task.remote(trial.recipe, data, spec, network.state_dict(), *rest)

    def _collect(self, key: str, result: Result) -> None:
        trial = self._trials[key]
        # If MLflow is down, the trial is kept at its last checkpoint and logged by the next run.
        self._log(trial, result)
        self._results.record(key, trial.recipe, result)
        self._finished[key] = result
        self.report()
        best = best_epoch(result.history)
        self._progress(
            f"Finished {trial.title}: {best[CHOSEN_BY]:.1f} on dev at epoch {best['epoch']:.3g} "
            f"({len(self._finished)} of {len(self._trials)})"
        )

    def _log(self, trial: Trial, result: Result) -> None:
        experiment = f"raysrl-experiment-{self._experiment.name}"
        parameters = {"system": trial.system, **trial.recipe.learning_settings()}
        run = start_run(experiment, trial.title, parameters, result.history[-1]["seconds"])
        run.log_history(result.history)
        shown = {score for table in self._experiment.tables for score in table.columns.values()}
        run.log_metrics(
            {
                f"{setting}/{score}": scores[score]
                for setting, scores in result.scores.items()
                for score in shown & scores.keys()
            }
        )
        run.end(failed=False)


def _digest(tests: Mapping[str, Sequence[GoldSentence]]) -> dict[str, str]:
    return {
        name: hashlib.sha256("".join(map(gold_to_json, golds)).encode()).hexdigest()
        for name, golds in tests.items()
    }


def _work(
    recipe: Recipe,
    data: TrainingData,
    spec: Spec,
    weights: dict[str, torch.Tensor],
    tests: Mapping[str, Sequence[GoldSentence]],
    senses: Senses | None,
    checkpoint_address: str,
    on_gpu: bool,
) -> Result:
    torch.set_num_threads(1)
    network, device = blank_network(spec), torch.device("cuda" if on_gpu else "cpu")
    network.load_state_dict(weights)
    return run_trial(
        recipe, data, (spec, network), tests, senses, checkpoint_address, device, print
    )
