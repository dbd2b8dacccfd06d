"""The folder in which an experiment keeps each finished trial."""

import hashlib
import json
from collections.abc import Callable
from dataclasses import asdict, dataclass
from typing import Any, TypeVar

from raysrl.core.errors import RaysrlError, first_line
from raysrl.files.storage.addresses import store_of
from raysrl.training.recipe import Recipe
from raysrl.training.stored_settings import check_settings

FORMAT_VERSION = 1
GOLD_SENSES, PREDICTED_SENSES = "gold senses", "predicted senses"

# By test, sentence and frame.
Senses = dict[str, list[list[str | None]]]
_Record = TypeVar("_Record")


@dataclass
class Result:
    """`scores` are by setting and then `TEST/SCORE`. `senses` are the last setting's."""

    history: list[dict[str, float]]
    scores: dict[str, dict[str, float]]
    senses: Senses


def trial_key(*everything_that_decides_it: Any) -> str:
    described = json.dumps(everything_that_decides_it, sort_keys=True)
    return hashlib.sha256(described.encode()).hexdigest()[:16]


def read_record(address: str, convert: Callable[[dict[str, Any]], _Record]) -> _Record | None:
    if (stored := store_of(address).read(address)) is None:
        return None
    try:
        content = json.loads(stored[0])
        if content["format_version"] > FORMAT_VERSION:
            raise RaysrlError(f"{address}: needs a newer raysrl")
        return convert(content)
    except (ValueError, KeyError, TypeError) as error:
        fault = f"damaged ({first_line(error)}); delete it, and its trial runs again"
        raise RaysrlError(f"{address}: {fault}") from None


def write_record(address: str, content: dict[str, Any]) -> None:
    versioned = {"format_version": FORMAT_VERSION, **content}
    store_of(address).write(address, json.dumps(versioned).encode())


class Results:
    def __init__(self, address: str) -> None:
        self.address, self._store = address, store_of(address)

    def checkpoint_address(self, key: str) -> str:
        return f"{self.address}/trials/{key}.checkpoint"

    def settings_address(self, key: str) -> str:
        return f"{self.address}/trials/{key}.settings.json"

    def read(self, key: str, recipe: Recipe) -> Result | None:
        """A trial's result, if it has finished. One that has begun must have had these settings."""
        record = self._record_address(key, recipe)
        work = {record, f"{self.address}/trials/{key}.json", self.checkpoint_address(key)}
        if begun := next(filter(self._store.find, sorted(work)), None):
            advice = "give another name=NAME or output=FOLDER, or delete that file"
            check_settings(self.settings_address(key), recipe, begun, advice)
        return read_record(record, lambda content: Result(**content["result"]))

    def record(self, key: str, recipe: Recipe, result: Result) -> None:
        """Store a result. Its weights are kept only if another decoding could score them again."""
        content = {"recipe": recipe.learning_settings(), "result": asdict(result)}
        write_record(self._record_address(key, recipe), content)
        if not recipe.decoding():
            self._store.delete(self.checkpoint_address(key))

    def write(self, name: str, content: bytes) -> None:
        self._store.write(f"{self.address}/{name}", content)

    def _record_address(self, key: str, recipe: Recipe) -> str:
        decoded_by = f"-{trial_key(decoding)}" if (decoding := recipe.decoding()) else ""
        return f"{self.address}/trials/{key}{decoded_by}.json"
