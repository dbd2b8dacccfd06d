"""What a sweep has tried. Finished trials are kept in its folder, so that it can resume."""

from typing import Any, NamedTuple

import yaml

from raysrl.core.errors import RaysrlError
from raysrl.files.storage.addresses import address_of, store_of
from raysrl.training.checkpoint import History
from raysrl.training.experiments.results import read_record, trial_key, write_record
from raysrl.training.site import results_folder
from raysrl.training.stored_settings import check_settings, store_settings
from raysrl.training.sweeps.report import BEST_RECIPE, PLOT, REPORT, report_files
from raysrl.training.sweeps.search import Curve, Point, Progress, progress_of
from raysrl.training.sweeps.space import Space, Values


class Record(NamedTuple):
    """A trial that ran to its end, or that ASHA `stopped`."""

    point: Point
    history: History
    stopped: bool


def score_of(history: History, metric: str) -> float:
    """The best score of an epoch that could be exported, or 0 if there is none yet."""
    furthest = max((epoch["phase"], epoch["pruned"]) for epoch in history)
    scores = [epoch[metric] for epoch in history if (epoch["phase"], epoch["pruned"]) == furthest]
    return max(scores) if furthest[0] else 0.0


class Ledger:
    def __init__(self, space: Space, data_digest: str) -> None:
        base = space.recipe_at({})
        self._space = space
        self.output = address_of(space.output or results_folder(base, f"sweeps/{space.name}"))
        self._store = store_of(self.output)
        # A sweep of another recipe or other data has a folder of its own.
        key = trial_key(base.identity(), data_digest, sorted(space.search), space.method)
        self._folder = f"{self.output}/trials/{key}"
        self.settings = f"{self._folder}.settings.json"
        names = [file.address for file in self._store.walk(self._folder)]
        if names:
            advice = "give another name=NAME or output=FOLDER, or delete that folder"
            check_settings(self.settings, base, self._folder, advice)
        store_settings(self.settings, base)
        names = [name for name in names if name.rpartition("/")[0] == self._folder]
        records = (read_record(name, _record) for name in names if name.endswith(".json"))
        self.finished = {record.point.key: record for record in records if record}
        self._failed: dict[str, tuple[Point, str]] = {}

    @property
    def storage(self) -> str:
        return f"{self._folder}/checkpoints"

    @property
    def tracking_run(self) -> str | None:
        stored = self._store.read(f"{self._folder}/mlflow_run")
        return stored[0].decode(errors="replace") if stored else None

    def keep_tracking_run(self, run_id: str) -> None:
        self._store.write(f"{self._folder}/mlflow_run", run_id.encode())

    def add(self, record: Record) -> None:
        name = trial_key(record.point.key)
        write_record(f"{self._folder}/{name}.json", record._asdict())
        self.finished[record.point.key] = record
        for file in list(self._store.walk(f"{self.storage}/{name}")):
            self._store.delete(file.address)
        self.report()

    def fail(self, point: Point, cause: str) -> None:
        """Note a failure for this run only, so that the next run tries that point again."""
        self._failed[point.key] = point, cause
        self.report()

    def scores(self) -> dict[str, float | None]:
        found = {key: score_of(r.history, self._space.metric) for key, r in self.finished.items()}
        return {**found, **dict.fromkeys(self._failed)}

    def is_complete(self) -> bool:
        if self._space.method == "random":
            return len(self.scores()) >= self._space.trials
        return not self._progress().wanted

    def conclude(self) -> tuple[Values, str]:
        """Write the best recipe. Gives its values, and the report's text."""
        report, (curves, _, values) = self.report(), self._progress()
        if any(curve.winner is None for curve in curves):
            raise RaysrlError(f"every trial failed; {self.output}/{REPORT} has the causes")
        recipe = self._space.recipe_at(values).model_dump(mode="json")
        address = f"{self.output}/{BEST_RECIPE}"
        self._store.write(address, yaml.safe_dump(recipe, sort_keys=False).encode())
        return values, f"{report}\nReport: {self.output}/{REPORT}\nBest recipe: {address}"

    def result_files(self) -> dict[str, bytes]:
        """The report, the plot and the best recipe that `conclude` wrote, by name."""
        stored = {n: self._store.read(f"{self.output}/{n}") for n in (REPORT, PLOT, BEST_RECIPE)}
        return {name: found[0] for name, found in stored.items() if found}

    def report(self) -> str:
        stopped = [record.point for record in self.finished.values() if record.stopped]
        notes = [f"Failed: {point.title}: {cause}" for point, cause in self._failed.values()]
        notes += [f"Stopped early: {point.title}" for point in stopped]
        files = report_files(self._space, self._progress().curves, notes)
        for name, content in files.items():
            self._store.write(f"{self.output}/{name}", content)
        return files[REPORT].decode()

    def _progress(self) -> Progress:
        space, scores = self._space, self.scores()
        if space.method == "binary":
            return progress_of(space.search, space.starting_values(), space.seeds, scores)
        points = [record.point for record in self.finished.values()]
        points += [point for point, _ in self._failed.values()]
        scored = [
            (score, point.key) for point in points if (score := scores[point.key]) is not None
        ]
        best = self.finished[max(scored)[1]].point.values if scored else {}
        curves = [Curve(field, {}, best.get(field)) for field in space.search]
        for point in points:
            for curve in curves:
                curve.scores.setdefault(point.values[curve.field], []).append(scores[point.key])
        return Progress(curves, [], best)


def _record(content: dict[str, Any]) -> Record:
    return Record(Point(*content["point"]), content["history"], content["stopped"])
