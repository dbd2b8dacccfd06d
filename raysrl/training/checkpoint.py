"""The state of a run after a score on dev, as a folder."""

import json
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import torch

History = list[dict[str, float]]
CHOSEN_BY = "dev_score"


@dataclass
class Checkpoint:
    """`history` has the metrics of each score on dev, and `best` the network of the best."""

    history: History
    best: dict[str, torch.Tensor]
    weights: dict[str, torch.Tensor]
    optimiser: dict[str, Any]

    def save(self, folder: Path) -> None:
        (folder / "history.json").write_text(json.dumps(self.history, indent=1))
        tensors = {"best": self.best, "weights": self.weights, "optimiser": self.optimiser}
        torch.save(tensors, folder / "state.pt")

    @classmethod
    def load(cls, folder: Path) -> "Checkpoint":
        tensors = torch.load(folder / "state.pt", map_location="cpu", weights_only=True)
        return cls(json.loads((folder / "history.json").read_text()), **tensors)


def merit(metrics: dict[str, float]) -> tuple[float, ...]:
    """Dev decides only among the epochs that are as far on, and as pruned, as any."""
    return metrics.get("stage", 1), metrics["pruned"], metrics[CHOSEN_BY]


def best_epoch(history: History) -> dict[str, float]:
    """On a tie, the later has trained the rest for longer."""
    return max(reversed(history), key=merit)
