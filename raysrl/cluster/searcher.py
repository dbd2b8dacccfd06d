"""Binary search as a Ray Tune searcher."""

import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from ray.tune.search import Searcher

from raysrl.training.sweeps.search import Point, Progress, progress_of
from raysrl.training.sweeps.space import Range

SCORE = "score"


class BinarySearcher(Searcher):
    """Suggests `values` and a `repeat`, and maximises the `score` in each trial's last result.

    `scores` are those already known, by point key.
    """

    def __init__(
        self,
        ranges: Mapping[str, Range],
        starting_values: Mapping[str, Any],
        seeds: int = 1,
        scores: Mapping[str, float | None] | None = None,
    ) -> None:
        super().__init__(metric=SCORE, mode="max")
        self._ranges, self._starting_values, self._seeds = ranges, starting_values, seeds
        self._scores = dict(scores or {})
        self._running: dict[str, str] = {}

    def progress(self) -> Progress:
        return progress_of(self._ranges, self._starting_values, self._seeds, self._scores)

    def suggest(self, trial_id: str) -> Any:
        if not (wanted := self.progress().wanted):
            return Searcher.FINISHED
        point: Point | None = next((p for p in wanted if p.key not in self._running.values()), None)
        if point is None:
            return None
        self._running[trial_id] = point.key
        return point._asdict()

    def on_trial_complete(
        self, trial_id: str, result: dict[str, Any] | None = None, error: bool = False
    ) -> None:
        if key := self._running.pop(trial_id, None):
            self._scores[key] = None if error or not result else result.get(SCORE)

    def save(self, checkpoint_path: str) -> None:
        Path(checkpoint_path).write_text(json.dumps(self._scores))

    def restore(self, checkpoint_path: str) -> None:
        """Load the scores. Points that were running when it was saved are suggested again."""
        self._scores, self._running = json.loads(Path(checkpoint_path).read_text()), {}
