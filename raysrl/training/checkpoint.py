"""The state of a run between two steps, as a folder."""

import json
from copy import deepcopy
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, Self

import torch

History = list[dict[str, float]]
CHOSEN_BY = "dev_score"


@dataclass
class Checkpoint:
    """`history` has the metrics of each score on dev, and `best` the network of the best.

    `unscored` has the totals of any steps since the last score. Unless it is `due`, the run is not
    over and its last checkpoint is recent, so this one need not be stored.
    """

    history: History
    best: dict[str, torch.Tensor]
    weights: dict[str, torch.Tensor]
    optimiser: dict[str, Any]
    unscored: dict[str, float] = field(default_factory=dict)
    due: bool = True

    def snapshot(self) -> Self:
        """A copy in the host's memory, which further steps leave as it is."""
        return replace(self, **_copied_to_host(self._state()))

    def save(self, folder: Path) -> None:
        (folder / "history.json").write_text(json.dumps(self.history, indent=1))
        torch.save(self._state(), folder / "state.pt")

    @classmethod
    def load(cls, folder: Path) -> Self:
        state = torch.load(folder / "state.pt", map_location="cpu", weights_only=True)
        return cls(json.loads((folder / "history.json").read_text()), **state)

    def _state(self) -> dict[str, Any]:
        return {name: getattr(self, name) for name in ("best", "weights", "optimiser", "unscored")}


def _copied_to_host(state: Any) -> Any:
    if isinstance(state, dict):
        return {name: _copied_to_host(value) for name, value in state.items()}
    return state.to("cpu", copy=True) if isinstance(state, torch.Tensor) else deepcopy(state)


def merit(metrics: dict[str, float]) -> tuple[float, ...]:
    """A key that ranks epochs by phase, then by how far they are pruned, and only then by dev."""
    return metrics.get("phase", 1), metrics["pruned"], metrics[CHOSEN_BY]


def best_epoch(history: History) -> dict[str, float]:
    """The best epoch by `merit`. A tie goes to the later, whose other layers trained longer."""
    return max(reversed(history), key=merit)
