"""How work on an output's parts is handed to whatever runs it."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Protocol, TypeVar

from raysrl.silver.reading import PartReader

_Result = TypeVar("_Result")


class Executor(Protocol):
    def __call__(
        self,
        work: Callable[..., Iterable[_Result]],
        parts: Sequence[PartReader],
        *arguments: Sequence[object],
        is_light: bool = False,
    ) -> Iterator[_Result]:
        """All that `work` yields for each part, in the order of the parts.

        As with `map`, `work` gets a part and the matching item of each of `arguments`. It may run
        in another process, and more than once. Light work stays in Arrow and NumPy, and yields
        little.
        """
