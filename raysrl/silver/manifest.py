"""The manifest of an output: which shards it serves, what made them, and who may change it.

docs/protocol.md describes each field.
"""

import json
import time
from collections import Counter
from typing import Annotated, Literal

from pydantic import BaseModel, ConfigDict, Field, NonNegativeInt, PositiveInt, ValidationError

from raysrl.annotations.metrics.counts import summed
from raysrl.core.errors import RaysrlError, first_line
from raysrl.files.readers.rows import ReadOptions
from raysrl.files.storage.addresses import store_of
from raysrl.silver.history import History
from raysrl.text.segmenting import Split

FORMAT_VERSION = 3
MANIFEST = "_manifest.json"
LEASE_SECONDS = 30.0
# A hash of the shard's inputs and settings, its output's id, and the run that wrote it.
SHARD_NAME = r"[0-9a-f]{20}-([0-9a-f]{8})-\d+"

_ShardName = Annotated[str, Field(pattern=f"^{SHARD_NAME}$")]
_Counts = dict[str, NonNegativeInt]


class _Stored(BaseModel):
    model_config = ConfigDict(extra="forbid")


class Settings(_Stored, frozen=True):  # type: ignore[misc]
    """What a user chooses that decides an output's rows. `model` is a digest."""

    model: Annotated[str, Field(pattern=r"^\w+$")]
    options: ReadOptions
    split: Split = "auto"
    distributions: bool = False


class StoredShard(_Stored):
    """`size` and `sha256` are its part's. Format 1 recorded neither, and format 2 the size."""

    counts: _Counts
    size: NonNegativeInt | None = None
    sha256: str | None = None
    segmentation: int = 1
    engine: str | None = None
    precision: str | None = None
    has_definitions: bool | None = None


class ShardSet(_Stored):
    """Shards that can be read together, since they have one model and one schema."""

    settings: Settings
    model_address: str
    model_bytes: int | None = None
    rating_threshold: float | None = None
    table_version: int = 1
    properties: tuple[str, ...] | None = None
    has_definitions: bool | None = None
    shards: dict[_ShardName, StoredShard] = {}

    @property
    def totals(self) -> Counter[str]:
        return summed(shard.counts for shard in self.shards.values())


class Scope(_Stored, frozen=True):  # type: ignore[misc]
    """A file, a folder or a glob."""

    address: str
    is_glob: bool = False


class Input(_Stored):
    """One of a command's inputs, as the last run that named it found it.

    `links` are the links to folders within it, and their targets. `earlier` are the places that it
    led to before a link was changed, until their rows have gone. `vanished_files` counts the
    files whose rows wait for --drop-missing.
    """

    scope: Scope
    links: dict[str, str] = {}
    earlier: list[Scope] = []
    finished: bool = False
    side_files: int = 0
    skipped_files: int = 0
    vanished_files: int = 0
    shortfalls: list[str] = []


class Holder(_Stored):
    host: str
    pid: Annotated[PositiveInt, Field(lt=2**31)]
    token: str
    heartbeat: float = 0


class _Common(_Stored):
    output_id: Annotated[str, Field(pattern="^[0-9a-f]{8}$")]
    runs: NonNegativeInt = 0
    lease: Holder | None = None


class Manifest(_Common):
    """`staged` shards wait for a swap. `retired` ones have been replaced, and are to be deleted.

    `inputs` are keyed as they were typed, but absolute.
    """

    format_version: Literal[3] = 3
    served: ShardSet | None = None
    staged: ShardSet | None = None
    retired: list[_ShardName] = []
    inputs: dict[str, Input] = {}
    last_inputs: list[str] = []
    losses: str | None = None
    history: History = History()

    @property
    def totals(self) -> Counter[str]:
        return self.served.totals if self.served else Counter()

    @property
    def is_leased(self) -> bool:
        return self.lease is not None and time.time() - self.lease.heartbeat < LEASE_SECONDS


class _LastRun(_Stored):
    inputs: list[str] = []
    finished: bool = False


class _Format1(_Common):
    format_version: Literal[1]
    settings: Settings | None
    model_address: str | None
    rating_threshold: float | None = None
    last_run: _LastRun
    distributions: dict[str, _Counts] = {}
    shards: dict[_ShardName, _Counts]

    def upgraded(self) -> Manifest:
        manifest = Manifest(**{name: getattr(self, name) for name in _Common.model_fields})
        if self.settings:
            manifest.served = ShardSet(
                settings=self.settings,
                model_address=self.model_address or "",
                rating_threshold=self.rating_threshold,
                shards={name: StoredShard(counts=c) for name, c in self.shards.items()},
            )
        manifest.last_inputs = self.last_run.inputs
        for address in self.last_run.inputs:
            scope = Scope(address=address, is_glob=any(mark in address for mark in "*?["))
            manifest.inputs[address] = Input(scope=scope, finished=self.last_run.finished)
        return manifest


def read_manifest(output: str) -> tuple[Manifest, str] | None:
    """The manifest, in today's format, and the tag that a write in its place must name."""
    address = f"{output}/{MANIFEST}"
    stored = store_of(output).read(address)
    if stored is None:
        return None
    try:
        fields = json.loads(stored[0])
        version = fields.get("format_version") if isinstance(fields, dict) else None
        if isinstance(version, int) and version > FORMAT_VERSION:
            raise RaysrlError(f"{address}: format {version} needs a newer raysrl")
        if version == 1:
            return _Format1.model_validate(fields).upgraded(), stored[1]
        if version == 2:
            fields["format_version"] = FORMAT_VERSION
        # These were the last run's labels, healthy or not, so a history cannot start from them.
        if version and fields.pop("distributions", None) is not None:
            fields.setdefault("history", {})
        manifest = Manifest.model_validate(fields)
        if absent := Manifest.model_fields.keys() - manifest.model_fields_set:
            raise ValueError(f"{min(absent)}: missing")
        return manifest, stored[1]
    except ValidationError as error:
        fault = error.errors()[0]
        cause = f"{'.'.join(map(str, fault['loc'])) or 'the whole'}: {fault['msg']}"
    except (ValueError, RecursionError) as error:
        cause = first_line(error)
    raise RaysrlError(f"{address}: damaged ({cause}); restore it, or label into a new folder")


def existing_manifest(output: str) -> Manifest:
    if (stored := read_manifest(output)) is None:
        raise RaysrlError(f"{output}: no {MANIFEST}, so nothing was labelled into it")
    return stored[0]
