"""Search spaces: a recipe, the fields to search, and how."""

import math
from collections.abc import Mapping, Sequence
from functools import cached_property
from pathlib import Path
from typing import Any, Literal, Self

from pydantic import BaseModel, ConfigDict, Field, model_validator

from raysrl.annotations.metrics.summary import MEASURES
from raysrl.core.errors import RaysrlError
from raysrl.training.checkpoint import CHOSEN_BY
from raysrl.training.recipe import Recipe, recipe_with
from raysrl.training.settings import dotted, load_settings, put, split_override, validated
from raysrl.training.site import site_placement

_PACKAGE = Path(__file__).parents[2]
# A wheel has them inside the package, and a checkout beside it.
BUILT_IN = next(filter(Path.is_dir, [_PACKAGE / "tune_spaces"]), _PACKAGE.parent / "tune_spaces")
_MOST_VALUES = 100_000
_METRICS = (CHOSEN_BY, *(f"dev_{name}" for name in MEASURES))

Values = dict[str, float]


class Range(BaseModel):
    """`resolution` is the step between values, or on a log scale their ratio."""

    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)

    low: float
    high: float
    scale: Literal["linear", "log"] = "linear"
    integer: bool = False
    resolution: float | None = Field(default=None, gt=0)
    tolerance: float = Field(default=0, ge=0)

    @model_validator(mode="after")
    def _check(self) -> Self:
        if self.low >= self.high:
            raise ValueError("low must be less than high")
        if self.integer and not (self.low.is_integer() and self.high.is_integer()):
            raise ValueError("low and high must be whole numbers")
        if self.scale == "log" and (self.low <= 0 or (self.resolution or 2) <= 1):
            raise ValueError("on a log scale, low must be above 0, and resolution above 1")
        if self._steps() > _MOST_VALUES:
            raise ValueError(
                f"resolution: too fine, since a field may have {_MOST_VALUES:,} values"
            )
        return self

    @cached_property
    def grid(self) -> list[float]:
        """From `low` by `resolution`, and then `high` itself."""
        steps = range(math.ceil(self._steps() - 1e-9))
        if self.scale == "log":
            values = [self.low * self._step() ** step for step in steps]
        else:
            values = [self.low + self._step() * step for step in steps]
        return sorted(
            {round(v) if self.integer else float(f"{v:.10g}") for v in [*values, self.high]}
        )

    def _step(self) -> float:
        if self.scale == "log":
            return self.resolution or 2
        return self.resolution or (1 if self.integer else (self.high - self.low) / 10)

    def _steps(self) -> float:
        if self.scale == "log":
            return math.log(self.high / self.low, self._step())
        return (self.high - self.low) / self._step()


class Space(BaseModel):
    """docs/sweeps.md describes each field."""

    model_config = ConfigDict(extra="forbid", frozen=True)

    name: str = Field(pattern=r"^\w[\w.-]{0,79}$")
    recipe: str
    set: dict[str, Any] = {}
    search: dict[str, Range] = Field(min_length=1, max_length=20)
    method: Literal["binary", "random"] = "binary"
    metric: str = CHOSEN_BY
    seeds: int = Field(default=1, ge=1, le=100)
    trials: int = Field(default=12, ge=1, le=10_000)
    parallel: int | None = Field(default=None, ge=1)
    paper: dict[str, float] = {}
    output: str | None = None

    @model_validator(mode="after")
    def _check(self) -> Self:
        if self.metric not in _METRICS:
            raise ValueError(f"metric: choose from {', '.join(_METRICS)}")
        if self.method == "random" and self.seeds > 1:
            raise ValueError("seeds: only binary search averages over seeds")
        if "seed" in self.search:
            raise ValueError("search.seed: use seeds, to average over them")
        return self

    def recipe_at(self, values: Mapping[str, float]) -> Recipe:
        return recipe_with(self.recipe, site_placement(), self.set, values)

    def starting_values(self) -> dict[str, Any]:
        """The recipe's value of each field, which it keeps until it is searched."""
        settings = dict(dotted(self.recipe_at({}).model_dump()))
        return {key: settings.get(key) for key in self.search}


def load_space(name_or_path: str, overrides: Sequence[str] = ()) -> Space:
    """A built-in space or a YAML file. Overrides of keys that a space lacks go to its recipe."""
    settings = load_settings(name_or_path, BUILT_IN, "space")
    for override in overrides:
        key, value = split_override(override, ("name", "output", "storage"))
        in_space = key.partition(".")[0] in Space.model_fields
        field, _, part = key.removeprefix("search.").rpartition(".")
        if key.startswith("search.") and part in Range.model_fields:
            # The field's own name has dots in it.
            known = settings.get("search")
            range_ = known.get(field) if isinstance(known, dict) else None
            key, value = (
                f"search.{field}",
                (range_ if isinstance(range_, dict) else {}) | {part: value},
            )
        put(settings, key if in_space else f"set.{key}", value, ["set", "search", "paper"])
    space = validated(Space, settings, f"space {name_or_path}")
    decoding = [f"model.{name}" for name in space.recipe_at({}).model.decoding_settings]
    for key, range_ in space.search.items():
        if key in decoding:
            raise RaysrlError(
                f"space {name_or_path}: search.{key}: only affects an exported model, which a "
                "trial does not make; `raysrl train` tries another value without training again"
            )
        for value in (range_.grid[0], range_.grid[len(range_.grid) // 2], range_.grid[-1]):
            space.recipe_at({key: value})
    return space
