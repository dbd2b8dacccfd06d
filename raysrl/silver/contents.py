"""What an output holds now, for those who read it."""

from collections import Counter

from raysrl.silver.manifest import existing_manifest, state_of
from raysrl.silver.output import Output, total
from raysrl.silver.shards import Settings
from raysrl.storage.addresses import store_of


class Contents:
    """`missing` says, a line for each cause, why the output is not whole. It is empty if it is."""

    def __init__(self, address: str) -> None:
        self.address, self._output = address, Output(address)
        self._manifest = manifest = existing_manifest(address)
        settings = Settings.from_dict(manifest.settings) if manifest.settings else None
        self.model = settings.model if settings else None
        self.model_address = manifest.model_address
        self.rating_threshold = manifest.rating_threshold
        self.keep_columns = settings.options.keep_columns if settings else ()
        self.table_version, self.has_distributions = 1, False
        self.properties: tuple[str, ...] | None = None
        self.inputs: list[str] = manifest.last_run.get("inputs", [])
        self.totals: Counter[str] = total(manifest.shards.values())
        self.state = state_of(manifest)
        files = {file.address: file for file in store_of(address).walk(address)}
        names = sorted(manifest.shards)
        self.parts = [files[each] for each in map(self._output.part, names) if each in files]
        self.rejects = [files[each] for each in map(self._output.rejects, names) if each in files]
        self.missing = [f"its last run is {self.state}"] * (self.state != "finished")
        self.missing += [f"{x}: missing" for x in map(self._output.part, names) if x not in files]

    def has_source(self, address: str) -> bool:
        """Whether that file was labelled into this output, under any name."""
        identity = store_of(address).identity(address)
        records = self._output.records(self._manifest).values()
        sources = {piece.file.address for record in records for piece in record}
        return any(store_of(each).identity(each) == identity for each in sources)
