"""The folder in which an experiment keeps each finished trial."""

import hashlib
import json
from dataclasses import asdict, dataclass
from typing import Any

from raysrl.errors import RaysrlError, first_line
from raysrl.storage.addresses import store_of

FORMAT_VERSION = 1
GOLD_SENSES, PREDICTED_SENSES = "gold senses", "predicted senses"

# By test, sentence and frame.
Senses = dict[str, list[list[str | None]]]


@dataclass
class Result:
    """`scores` has each setting's by `TEST/SCORE`. `senses` are those of its last setting."""

    history: list[dict[str, float]]
    scores: dict[str, dict[str, float]]
    senses: Senses


def trial_key(*everything_that_decides_it: Any) -> str:
    described = json.dumps(everything_that_decides_it, sort_keys=True)
    return hashlib.sha256(described.encode()).hexdigest()[:16]


class Results:
    def __init__(self, address: str) -> None:
        self.address, self._store = address, store_of(address)

    def checkpoint_address(self, key: str) -> str:
        return f"{self.address}/trials/{key}.checkpoint"

    def read(self, key: str) -> Result | None:
        address = f"{self.address}/trials/{key}.json"
        if (stored := self._store.read(address)) is None:
            return None
        try:
            record = json.loads(stored[0])
            if record["format_version"] > FORMAT_VERSION:
                raise RaysrlError(f"{address}: needs a newer raysrl")
            return Result(**record["result"])
        except (ValueError, KeyError, TypeError) as error:
            fault = f"damaged ({first_line(error)}); delete it, and its trial runs again"
            raise RaysrlError(f"{address}: {fault}") from None

    def record(self, key: str, recipe: dict[str, Any], result: Result) -> None:
        record = {"format_version": FORMAT_VERSION, "recipe": recipe, "result": asdict(result)}
        self.write(f"trials/{key}.json", json.dumps(record).encode())
        self._store.delete(self.checkpoint_address(key))

    def write(self, name: str, content: bytes) -> None:
        self._store.write(f"{self.address}/{name}", content)
