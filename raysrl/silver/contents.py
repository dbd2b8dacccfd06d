"""What an output holds now, for those who read it."""

from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

from raysrl.core.wording import counted, some
from raysrl.files.storage.addresses import store_of
from raysrl.files.storage.store import StoredFile, in_parallel
from raysrl.silver.manifest import StoredShard, existing_manifest
from raysrl.silver.output import Output

HOW_TO_REPAIR = "run `raysrl status --verify` on its folder, and then `raysrl label` again"
_LISTINGS = 3


class WholeShard(NamedTuple):
    """A served shard whose part is there, with the right size."""

    name: str
    stored: StoredShard
    file: StoredFile


class Contents:
    """The served shards. `missing` says, a line for each cause, why they are not the whole."""

    def __init__(self, address: str) -> None:
        self.address = address
        # A run may move or replace a part between the reading of the manifest and the listing.
        for _ in range(_LISTINGS):
            self._read()
            if not self._damaged:
                break

    def _read(self) -> None:
        self.manifest = existing_manifest(self.address)
        served = self.manifest.served
        self.model = served.settings.model if served else None
        self.model_address = served.model_address if served else None
        self.rating_threshold = served.rating_threshold if served else None
        self.keep_columns = served.settings.options.keep_columns if served else ()
        self.properties = served.properties if served else None
        self.inputs, self.totals = list(self.manifest.inputs), self.manifest.totals

        self._shards = dict(sorted(served.shards.items())) if served else {}
        self._files = files = Output(self.address).shard_files()
        parts = in_parallel(lambda item: files.whole_part(*item), self._shards.items())
        self.parts = list(filter(None, parts))
        listed = zip(self._shards.items(), parts, strict=True)
        self.whole_shards = [
            WholeShard(name, shard, part) for (name, shard), part in listed if part
        ]
        self.rejects = list(filter(None, map(files.rejects, self._shards)))
        self._damaged = [name for name, part in zip(self._shards, parts, strict=True) if not part]
        self.missing = list(dict.fromkeys(self._missing()))

    @property
    def state(self) -> str:
        if self.manifest.is_leased:
            return "running"
        if not self.inputs or not all(named.finished for named in self.manifest.inputs.values()):
            return "interrupted"
        return "incomplete" if self.missing else "finished"

    def has_source(self, address: str) -> bool:
        """Whether that file was labelled into this output, under any name."""
        identity, files = store_of(address).identity(address), self._files
        records = in_parallel(
            lambda item: files.stored_record(*item) or files.rebuilt_record(item[0]) or {},
            self._shards.items(),
        )
        sources = {extent.file.address for record in records for extent in record}
        return any(store_of(source).identity(source) == identity for source in sources)

    def _missing(self) -> Iterator[str]:
        manifest = self.manifest
        if not manifest.inputs:
            yield "no run has got as far as planning"
        for name, named in manifest.inputs.items():
            if not named.finished:
                yield f"{name} is unfinished"
            yield from named.shortfalls
        by_cause = defaultdict(list)
        for name in self._damaged:
            is_noted = self._files.output.damage_note(name) in self._files.by_address
            by_cause["damaged" if is_noted else "missing or of the wrong size"].append(name)
        for cause, names in by_cause.items():
            rows = sum(self._shards[name].counts.get("sentences", 0) for name in names)
            parts = some(map(self._files.output.part, names))
            yield f"{parts}: {cause}, with {counted(rows, 'row')}"
        if manifest.losses:
            yield manifest.losses
