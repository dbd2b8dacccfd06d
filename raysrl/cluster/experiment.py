"""Runs an experiment's trials side by side on Ray, each on a core or a GPU of its own."""

import hashlib
from collections.abc import Callable, Mapping, Sequence
from functools import cache
from typing import Any

import ray
import torch

from raysrl.annotation import GoldSentence
from raysrl.cluster.connection import connected
from raysrl.corpus.fetch import fetch_if_missing
from raysrl.corpus.sampling import sample_predicates
from raysrl.corpus.splits import load_gold, load_lexicon
from raysrl.errors import RaysrlError, first_line
from raysrl.experiments.grid import Experiment, Trial
from raysrl.experiments.report import REPORT, report_files
from raysrl.experiments.results import Result, Results, trial_key
from raysrl.experiments.trial import run_trial
from raysrl.formats.gold_json import gold_to_json
from raysrl.registry.tracking import start_run
from raysrl.storage.addresses import address_of
from raysrl.training.checkpoint import CHOSEN_BY, best_epoch
from raysrl.training.data import load_data

_TEST_SEED = 0


class ExperimentRun:
    def __init__(self, experiment: Experiment, progress: Callable[[str], None]) -> None:
        self._experiment, self._progress = experiment, progress
        self._results = Results(address_of(experiment.output or f"experiments/{experiment.name}"))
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
            learned_from = load_data(trial.recipe, *self._readers)[0].digest
            key = trial_key(trial.system, trial.recipe.identity(), learned_from, tested_on, source)
            keys[trial.system, trial.size, trial.seed] = key
            self._trials[key], self._senses_from[key] = trial, source
        self._finished = {k: result for k in self._trials if (result := self._results.read(k))}

    def run(self) -> None:
        """Run the trials that have not finished. One that fails does not stop the others."""
        waiting = [key for key in self._trials if key not in self._finished]
        self._progress(f"{len(self._finished)} of {len(self._trials)} trials have finished")
        self.report()
        if not waiting:
            return
        running: dict[Any, str] = {}
        with connected() as capacity:
            gpus = min(1, capacity.possible_gpus)
            task = ray.remote(num_cpus=1, num_gpus=gpus)(_work)
            # A growing cluster adds nodes only for tasks that wait.
            width = (capacity.possible_gpus or int(capacity.cpus)) + 8 * capacity.can_grow
            while True:
                ready = [k for k in waiting if self._senses_from[k] in (None, *self._finished)]
                for key in ready[: max(1, width) - len(running)]:
                    waiting.remove(key)
                    running[task.remote(bool(gpus), *self._inputs(key))] = key
                if not running:
                    break
                (done,), _ = ray.wait(list(running))
                self._collect(running.pop(done), done)
        if unfinished := len(self._trials) - len(self._finished):
            raise RaysrlError(f"{unfinished} trials did not finish. The same command retries them.")

    def report(self) -> str:
        """Write the tables and plots of what has finished, and give the report's text."""
        finished = [(self._trials[key], result) for key, result in self._finished.items()]
        files = report_files(self._experiment, finished, len(self._trials))
        for name, content in files.items():
            self._results.write(name, content)
        return f"{files[REPORT].decode()}\nReport: {self._results.address}/{REPORT}"

    def _test(self, source: str) -> list[GoldSentence]:
        golds, count = self._readers[0](source), self._experiment.test_sample
        return sample_predicates(golds, count, _TEST_SEED) if count else golds

    def _inputs(self, key: str) -> tuple[Any, ...]:
        trial, source = self._trials[key], self._senses_from[key]
        self._progress(f"Starting {trial.title}")
        senses = self._finished[source].senses if source else None
        checkpoint = self._results.checkpoint_address(key)
        return (
            trial.recipe,
            *load_data(trial.recipe, *self._readers),
            self._tests,
            senses,
            checkpoint,
        )

    def _collect(self, key: str, reference: Any) -> None:
        trial = self._trials[key]
        try:
            result = ray.get(reference)
        except ray.exceptions.RayError as error:
            self._progress(f"Failed: {trial.title}: {first_line(getattr(error, 'cause', error))}")
            return
        # If MLflow is down, the trial is kept at its last checkpoint and logged by the next run.
        self._log(trial, result)
        self._results.record(key, trial.recipe.learning_settings(), result)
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


def _work(on_gpu: bool, *inputs: Any) -> Result:
    torch.set_num_threads(1)
    return run_trial(*inputs, torch.device("cuda" if on_gpu else "cpu"), print)  # type: ignore[call-arg]
