"""What the training loop has counted, over all ranks, since it last scored on dev."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass, field
from typing import Self

from raysrl.training.silver_stream import silver_state


@dataclass
class RoundTotals:
    """`step` and `seconds` count from the start of the run, and the rest from that of the round.

    `silver` says where the stream of silver data is, and is empty in a run with none.
    """

    step: int = 0
    seconds: float = 0
    summed_loss: float = 0
    words: int = 0
    training_seconds: float = 0
    silver: dict[str, float] = field(default_factory=dict)

    @classmethod
    def read(cls, stored: Mapping[str, float], has_silver: bool) -> Self:
        """From what `flat` gave, or from a round's metrics, to start the next round."""
        return cls(
            step=int(stored.get("step", 0)),
            seconds=stored.get("seconds", 0),
            summed_loss=stored.get("summed_loss", 0),
            words=int(stored.get("words", 0)),
            training_seconds=stored.get("training_seconds", 0),
            silver=silver_state(stored) if has_silver else {},
        )

    def flat(self) -> dict[str, float]:
        """As a checkpoint stores it."""
        return {
            name: value for name, value in asdict(self).items() if name != "silver"
        } | self.silver

    @property
    def loss(self) -> float:
        return self.summed_loss / self.words

    @property
    def words_per_second(self) -> float:
        return self.words / self.training_seconds
