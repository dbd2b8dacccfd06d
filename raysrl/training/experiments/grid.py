"""Experiments: which systems to train, on how much data, and what to report."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple, Self

from pydantic import BaseModel, ConfigDict, Field, model_validator

from raysrl.training.recipe import Recipe, recipe_with
from raysrl.training.settings import load_settings, put, split_override, validated
from raysrl.training.site import results_folder, site_placement

ALL = "all"
_BUILT_IN = Path(__file__).parent / "grids"
_MOST_TRIALS = 10_000


class _Section(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, coerce_numbers_to_str=True)


class System(_Section):
    recipe: str
    set: dict[str, Any] = {}
    senses_from: str | None = None


class Size(_Section):
    seeds: int = Field(default=1, ge=0, le=100)
    set: dict[str, Any] = {}


class Table(_Section):
    """`columns` maps headings to `TEST/SCORE`. `paper` has its figures, by row and then size."""

    title: str
    columns: dict[str, str] = Field(min_length=1)
    paper: dict[str, dict[str, list[float | None]]] = {}
    rows: list[str] | None = None
    plot: bool = False

    def shows(self, row: str) -> bool:
        return self.rows is None or row in self.rows


class Trial(NamedTuple):
    system: str
    size: str
    seed: int
    recipe: Recipe

    @property
    def title(self) -> str:
        return f"{self.system}, {self.size} predicates, seed {self.seed}"


class Experiment(_Section):
    """docs/experiments.md describes each field."""

    name: str = Field(pattern=r"^\w[\w.-]{0,99}$")
    about: str = ""
    set: dict[str, Any] = {}
    systems: dict[str, System] = Field(min_length=1)
    sizes: dict[str, Size] = Field({ALL: Size()}, min_length=1)
    tests: dict[str, str] = Field(min_length=1)
    test_sample: int | None = Field(None, ge=1)
    tables: list[Table] = Field(min_length=1)
    output: str | None = None

    @model_validator(mode="after")
    def _check_references(self) -> Self:
        for index, (name, system) in enumerate(self.systems.items()):
            if system.senses_from not in (None, *list(self.systems)[:index]):
                raise ValueError(f"systems.{name}.senses_from: must name an earlier system")
        for size in self.sizes:
            if size != ALL and not size.isdecimal():
                raise ValueError(f"sizes.{size}: must be a number of predicates, or {ALL}")
        for table in self.tables:
            for score in table.columns.values():
                if score.partition("/")[0] not in self.tests:
                    raise ValueError(f"tables: {score} does not start with the name of a test")
            if any(len(f) != len(table.columns) for r in table.paper.values() for f in r.values()):
                raise ValueError(f"tables: {table.title} needs a paper's figure for each column")
        if len(self.systems) * sum(size.seeds for size in self.sizes.values()) > _MOST_TRIALS:
            raise ValueError(f"an experiment may have {_MOST_TRIALS:,} trials at most")
        return self

    def trials(self) -> list[Trial]:
        """Every trial, ordered by seed, so that a whole table exists as early as it can."""
        return [
            Trial(name, size, seed, self._recipe(system, size, seed))
            for seed in range(1, 1 + max(size.seeds for size in self.sizes.values()))
            for size in self.sizes
            if seed <= self.sizes[size].seeds
            for name, system in self.systems.items()
        ]

    def folder(self) -> str:
        first = next(iter(self.systems.values()))
        recipe = recipe_with(first.recipe, site_placement(), self.set, first.set)
        return self.output or results_folder(recipe, f"experiments/{self.name}")

    def _recipe(self, system: System, size: str, seed: int) -> Recipe:
        drawn = {"sample": None if size == ALL else int(size), "seed": seed}
        return recipe_with(
            system.recipe, site_placement(), self.set, self.sizes[size].set, system.set, drawn
        )


def load_experiment(name_or_path: str, overrides: Sequence[str] = ()) -> Experiment:
    settings = load_settings(name_or_path, _BUILT_IN, "experiment")
    for override in overrides:
        put(settings, *split_override(override, ("name", "output")), leaves=["set"])
    return validated(Experiment, settings, f"experiment {name_or_path}")
