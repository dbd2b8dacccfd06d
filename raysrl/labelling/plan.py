"""What a run is to do, worked out without writing anything."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import asdict
from pathlib import Path

from raysrl.annotations.corpus.store import lexicon_if_fetched
from raysrl.core.errors import RaysrlError
from raysrl.core.wording import counted, size_in_words, some
from raysrl.files.readers.rows import START, ReadOptions, Row
from raysrl.files.storage.addresses import store_of
from raysrl.inference.bundle import STARTER
from raysrl.labelling.checking import forecast
from raysrl.labelling.digests import DigestCache
from raysrl.labelling.inputs import Listing
from raysrl.labelling.inventory import take_inventory
from raysrl.labelling.shards import plan_shards, rows_of, weight_of
from raysrl.labelling.sources import Reason
from raysrl.labelling.survey import Request, Survey
from raysrl.silver.manifest import Manifest, Settings, ShardSet
from raysrl.silver.output import Output
from raysrl.silver.records import Extent
from raysrl.silver.schema import SCHEMA_VERSION


class Plan:
    """`served` is the set to build on, if any. `staged` are the shards that a killed run left."""

    def __init__(
        self,
        output: Output,
        manifest: Manifest,
        listing: Listing,
        settings: Settings,
        request: Request,
        difference: str | None,
        shard_bytes: int | None,
    ) -> None:
        self.listing, self.difference = listing, difference
        self.inventory = inventory = take_inventory(output, manifest)
        self.served = manifest.served
        if self.served and self.served.settings != settings and not manifest.totals["sentences"]:
            self.served, inventory.served, inventory.damaged = None, {}, {}
        self.migrates = bool(
            self.served and not difference and self.served.table_version < SCHEMA_VERSION
        )
        if not manifest.staged or not self._can_resume(manifest.staged, settings):
            inventory.staged = {}

        others = {name: x for name, x in manifest.inputs.items() if name not in listing.inputs}
        staged = {} if self.migrates else inventory.staged
        self.digest_cache = DigestCache(output)
        self.survey = survey = Survey(
            inventory.served,
            staged,
            self.digest_cache.digests,
            listing,
            others,
            settings.options,
            request,
            relabel=bool(difference),
        )
        if difference and (lost := [old for old in survey.elsewhere if survey.sources[old].rows]):
            raise RaysrlError(
                f"{output.address}: --relabel would lose the rows of {some(lost)}, which this run "
                "does not read. Name those inputs too, give them up with --drop, or give a new "
                "--output"
            )
        survey.relabel_in_place(self._lacking_definitions(), Reason.UNDEFINED)
        self.pending, self.staged = survey.pending(staged)
        self.shards = plan_shards(self.pending, settings.options, shard_bytes)
        whole = [extent.file for extent in self.pending if extent.start == START]
        self.forecast = forecast(survey, self.staged, whole)

    @property
    def holds(self) -> bool:
        """Whether new shards wait for a swap, since they may repeat rows that are to go."""
        return bool(self.difference or self.survey.changes or self.staged)

    def _can_resume(self, staged: ShardSet, settings: Settings) -> bool:
        if not self.served or staged.settings != settings:
            return False
        if self.migrates or self.served.settings != settings:
            return True
        # With the same settings, a relabel is for the sake of definitions.
        return staged.has_definitions == bool(self.difference or self.served.has_definitions)

    def _lacking_definitions(self) -> list[str]:
        """Files that were labelled on a night when neither the lexicon nor its copy was there."""
        if not self.served or not self.served.has_definitions:
            return []
        shards, records = self.served.shards, self.inventory.served
        lacking = [record for n, record in records.items() if shards[n].has_definitions is False]
        if not lacking or not lexicon_if_fetched():
            return []
        return [extent.file.address for record in lacking for extent in record]

    def notices(self) -> Iterator[str]:
        yield from self.inventory.notices()
        if self.difference:
            yield f"Relabelling, while the old rows stay: they were made with {self.difference}"
        if self.staged:
            yield f"Resuming with {counted(len(self.staged), 'shard')} that an earlier run staged"
        files = len({extent.file for extent in self.pending})
        size = size_in_words(sum(map(weight_of, self.shards)))
        amount = f", about {size} of text, in {counted(len(self.shards), 'shard')}" * bool(files)
        yield f"To label: {files:,} of {counted(len(self.listing.files), 'file')}{amount}"
        yield from self._notices_of_rows()
        if passed_over := self.listing.passed_over:
            yield f"Passed over as side files, so name any that are text: {some(passed_over)}"

    def _notices_of_rows(self) -> Iterator[str]:
        survey, request = self.survey, self.survey.request
        removals = self.forecast.removals()
        for reason, rows in removals.items():
            yield f"To remove: {counted(sum(rows.values()), 'row')}, because {reason}: {some(rows)}"
        if not removals:
            yield "To remove: 0 rows"
        if request.drop and all(c.reason != Reason.DROPPED for c in survey.changes.values()):
            yield f"--drop: no rows come from {some(request.drop)}"
        if request.moved and all(request.moved_to(old) == old for old in survey.sources):
            yield f"--moved: no rows come from {some(request.moved)}"
        if moved := [old for new, old in survey.origins.items() if new != old]:
            yield f"Moved, so the rows get a new source: {some(moved)}"
        if survey.elsewhere:
            yield f"Not among these inputs, so the rows stay: {some(survey.elsewhere)}"

    def lost_for_good(self) -> list[str]:
        """Files that had rows in a damaged part, and that this run cannot label again."""
        survey = self.survey
        known = {survey.digests.get(file, "") for file in survey.files.values()}
        return sorted(
            {
                extent.file.address
                for record in self.inventory.damaged.values()
                for extent in record
                if extent.file.address not in survey.files
                and extent.file.address not in survey.changes
                and extent.digest not in known
            }
        )


def difference_from(
    output: Output, served: ShardSet | None, settings: Settings, relabel: bool, model_address: str
) -> str | None:
    """What the served rows were made with, if they must be replaced. Refuses without `relabel`."""
    if not served or not served.totals["sentences"]:
        return None
    old = served.settings
    if old == settings:
        can_define = relabel and served.has_definitions is False and lexicon_if_fetched()
        return "no definitions" if can_define else None
    if old.model != settings.model:
        difference = f"model {old.model[:12]}, not {settings.model[:12]}"
    else:
        before, now = (
            x.model_dump(exclude={"options"}) | asdict(x.options) for x in (old, settings)
        )
        difference = ", ".join(
            f"{name.replace('_', ' ')} {before[name]!r}, not {value!r}"
            for name, value in now.items()
            if before[name] != value
        )
    if relabel:
        return difference
    if (
        old.model != settings.model
        and is_packaged(served.model_address)
        and is_packaged(model_address)
    ):
        raise RaysrlError(
            f"{output.address}: an upgrade of raysrl has replaced the packaged model that made "
            f"these labels ({difference}), and the output has no copy of it. Add --relabel to move "
            "it to the new model, or give a new --output. To go on with the old model instead, "
            "give --model the folder raysrl/starter of the old version, once"
        )
    raise RaysrlError(
        f"{output.address}: holds labels made with {difference}. "
        "Add --relabel to replace them all, or give a new --output"
    )


def is_packaged(model_address: str) -> bool:
    return Path(model_address).parts[-2:] == STARTER.parts[-2:]


def check_kept_columns(listing: Listing, options: ReadOptions) -> None:
    """Raise for a kept column that no row has. Reading stops once each has had a value."""
    absent, has_rows = set(options.keep_columns), False
    for file in listing.files.values() if absent else ():
        with suppress(RaysrlError), store_of(file.address).open(file, True) as stream:
            for row in rows_of(Extent(file, START, None, 0), options, stream):
                if isinstance(row, Row):
                    has_rows, kept = True, zip(options.keep_columns, row.kept, strict=False)
                    absent -= {name for name, value in kept if value is not None}
                    if not absent:
                        return
    if absent and has_rows:
        raise RaysrlError(f"--keep-column {min(absent)}: no row of the inputs has a value for it")
