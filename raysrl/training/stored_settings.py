"""What stored work was computed with, so that it is never resumed under anything else."""

from pydantic import BaseModel, JsonValue, ValidationError

from raysrl.core.errors import RaysrlError
from raysrl.files.storage.addresses import store_of
from raysrl.training.recipe import Recipe
from raysrl.training.settings import dotted

# Raise this whenever the same settings and data would train other weights: a change to a network,
# a loss, a batch or the loop.
COMPUTATION = 7
_DIFFERENCES_SHOWN = 5


class _Stored(BaseModel):
    computation: int
    settings: dict[str, JsonValue]


def store_settings(address: str, recipe: Recipe) -> None:
    stored = _Stored(computation=COMPUTATION, settings=recipe.training_settings())
    store_of(address).write(address, stored.model_dump_json(indent=1).encode())


def check_settings(address: str, recipe: Recipe, work: str, advice: str) -> None:
    """Refuse to go on with the `work` that is stored, unless these are the settings it had."""
    if cause := _mismatch(address, recipe):
        raise RaysrlError(
            f"{work} cannot be resumed: {cause}. Nothing was deleted. To start afresh, {advice}."
        )


def _mismatch(address: str, recipe: Recipe) -> str | None:
    if (content := store_of(address).read(address)) is None:
        return "it has no record of its settings, as when an earlier raysrl made it"
    try:
        stored = _Stored.model_validate_json(content[0])
    except ValidationError:
        return f"{address} is damaged"
    if stored.computation != COMPUTATION:
        return (
            f"it was made by a raysrl that trains differently (computation {stored.computation}, "
            f"where this is {COMPUTATION})"
        )
    before, now = dict(dotted(stored.settings)), dict(dotted(recipe.training_settings()))
    differences = [
        f"{key} was {before.get(key, 'absent')} and is now {now.get(key, 'absent')}"
        for key in now | before
        if before.get(key, ...) != now.get(key, ...)
    ]
    return "; ".join(differences[:_DIFFERENCES_SHOWN]) or None
