"""This process's place among the workers that train one model."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple, Self, TypeVar

from torch import distributed

_T = TypeVar("_T")


class Ranks(NamedTuple):
    own: int = 0
    size: int = 1

    @classmethod
    def here(cls) -> Self:
        if distributed.is_initialized():
            return cls(distributed.get_rank(), distributed.get_world_size())
        return cls()

    def share(self, items: Sequence[_T]) -> Sequence[_T]:
        return items[self.own :: self.size]

    def gather(self, value: _T) -> list[_T]:
        """Every rank's value. It waits until all have called it."""
        values = [value] * self.size
        if self.size > 1:
            distributed.all_gather_object(values, value)
        return values

    def totals(self, counts: Mapping[str, float]) -> dict[str, float]:
        gathered = self.gather(counts)
        return {name: sum(of_rank[name] for of_rank in gathered) for name in counts}
