"""A labelling run: take the lease, drop what is outdated, label what is pending, record it."""

import json
import time
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from dataclasses import dataclass, field
from typing import Any

from raysrl.corpus.store import lexicon_if_fetched
from raysrl.errors import RaysrlError
from raysrl.inference.bundle import StoredBundle
from raysrl.inference.labeler import check_can_label
from raysrl.labelling.inputs import Listing, list_inputs
from raysrl.labelling.report import Report
from raysrl.labelling.survey import Survey, survey
from raysrl.labelling.trim import stage_trimmed
from raysrl.labelling.worker import Assignment, Outcome
from raysrl.readers.rows import ReadOptions
from raysrl.silver.distributions import can_be_compared, drift
from raysrl.silver.manifest import Lease, Manifest, leased, read_manifest
from raysrl.silver.output import Output, Record, Staged, shard_name, total
from raysrl.silver.schema import silver_schema
from raysrl.silver.shards import IO_THREADS, Settings, Shard, plan_shards, weight_of

# Labels each shard once, and yields the outcomes in groups as they come.
Executor = Callable[[Assignment, Sequence[Shard]], Iterator[list[Outcome]]]


@dataclass(frozen=True)
class Job:
    inputs: Sequence[str]
    output: Output
    model: StoredBundle
    options: ReadOptions = field(default_factory=ReadOptions)
    relabel: bool = False
    keep_removed: bool = False
    shard_bytes: int | None = None
    say: Callable[[str], None] = print

    @property
    def settings(self) -> Settings:
        return Settings(self.model.manifest["digest"], self.options)

    def rehearse(self) -> None:
        """Say what a run would do, and write nothing."""
        listing = self._list()
        manifest, _ = read_manifest(self.output.address) or (Manifest(""), None)
        self._plan(self._records_to_build_on(manifest, listing), listing)

    def run(self, execute: Executor, advance: Callable[[Report], None] = lambda _: None) -> Report:
        started = time.monotonic()
        listing = self._list()
        with leased(self.output.address, self.say) as lease:
            self.output.sweep(lease)
            records = self._records_to_build_on(lease.manifest, listing)
            found, shards = self._plan(records, listing)
            # Load the model first: a broken one must not cost the output its rows.
            loaded = (self.model.load(), lexicon_if_fetched()) if shards else None
            if loaded:
                check_can_label(loaded[0])
            self._begin(lease, records, listing, found)

            report = Report(planned_shards=len(shards), planned_weight=sum(map(weight_of, shards)))
            if loaded:
                run = Manifest(lease.manifest.output_id, runs=lease.manifest.runs)
                assignment = Assignment(*loaded, self.settings, self.output, run)
                advance(report)
                with closing(execute(assignment, shards)) as groups:  # type: ignore[type-var]
                    for outcomes in groups:
                        self.output.publish(
                            lease, [each.staged for each in outcomes if each.staged]
                        )
                        for outcome in outcomes:
                            report.add(outcome, weight_of(shards[outcome.index]))
                        report.seconds = time.monotonic() - started
                        advance(report)
                self.output.sweep(lease)
            report.seconds = time.monotonic() - started
            self._end(lease, report)
        return report

    def _list(self) -> Listing:
        silver_schema(self.options.keep_columns)
        listing = list_inputs(self.inputs, self.output.address, self.options)
        if listing.skipped:
            self.say(f"Skipping {_some(listing.skipped)}: not of a known format (see --format)")
        self.output.check_unclaimed()
        return listing

    def _records_to_build_on(self, manifest: Manifest, listing: Listing) -> dict[str, Record]:
        records = self.output.records(manifest)
        if not manifest.settings or Settings.from_dict(manifest.settings) == self.settings:
            return records
        if not total(manifest.shards.values())["sentences"]:
            return {}
        difference = _difference(manifest.settings, self.settings.to_dict())
        if not self.relabel:
            raise RaysrlError(
                f"{self.output.address}: holds labels made with {difference}. "
                "Add --relabel to replace them all, or give a new --output"
            )
        if elsewhere := survey(records, listing, self.options, self.keep_removed).elsewhere:
            raise RaysrlError(
                f"{self.output.address}: --relabel would lose the rows of "
                f"{_some(sorted(elsewhere))}, which this run does not read. "
                "Name those inputs too, or give a new --output"
            )
        self.say(f"Relabelling everything: the output was made with {difference}")
        return {}

    def _plan(self, records: dict[str, Record], listing: Listing) -> tuple[Survey, list[Shard]]:
        found = survey(records, listing, self.options, self.keep_removed)
        shards = plan_shards(found.pending, self.options, self.shard_bytes)
        files = len({piece.file for piece in found.pending})
        self.say(
            f"To label: {files:,} of {len(listing.files):,} files, about "
            f"{sum(map(weight_of, shards)) / 1e6:,.1f} MB of text, in {len(shards):,} shards"
        )
        for fate, addresses in [
            ("Changed, so its old rows go", found.changed),
            ("Removed, so its rows go", found.removed),
            ("Not among these inputs, so its rows stay", found.elsewhere),
        ]:
            if addresses:
                self.say(f"{fate}: {_some(sorted(addresses))}")
        return found, shards

    def _begin(
        self, lease: Lease, records: dict[str, Record], listing: Listing, found: Survey
    ) -> None:
        def begin(manifest: Manifest) -> None:
            manifest.shards = {name: manifest.shards[name] for name in records}
            manifest.settings = self.settings.to_dict()
            manifest.model_address = self.model.address
            manifest.rating_threshold = self.model.manifest["rating_threshold"]
            manifest.last_run = {"inputs": listing.inputs, "finished": False}

        def trim(name: str) -> Staged:
            staying = found.outdated[name]
            new_name = shard_name(self.settings.identify(list(staying)), lease.manifest)
            return stage_trimmed(self.output, name, new_name, staying)

        lease.commit(begin)
        with ThreadPoolExecutor(IO_THREADS) as pool:
            trimmed = list(pool.map(trim, [name for name, rest in found.outdated.items() if rest]))
        self.output.publish(lease, trimmed, replaced=found.outdated)
        self.output.sweep(lease)

    def _end(self, lease: Lease, report: Report) -> None:
        def end(manifest: Manifest) -> None:
            manifest.last_run["finished"] = not report.failures
            # A night with little text must not displace the last one that can be compared with.
            for name, counts in report.distributions.items():
                if can_be_compared(counts):
                    manifest.distributions[name] = dict(counts)

        report.totals = total(lease.manifest.shards.values())
        report.drift = drift(lease.manifest.distributions, report.distributions)
        summary = {"model": self.model.address, **lease.manifest.last_run, **report.summary()}
        summary["finished"] = not report.failures
        address = f"{self.output.address}/_runs/{lease.manifest.runs:06}.json"
        self.output.store.write(address, json.dumps(summary, indent=1).encode())
        lease.commit(end)


def _difference(old: dict[str, Any], new: dict[str, Any]) -> str:
    if old["model"] != new["model"]:
        return f"model {old['model'][:12]}, not {new['model'][:12]}"
    return ", ".join(
        f"{name.replace('_', ' ')} {old['options'].get(name)!r}, not {value!r}"
        for name, value in new["options"].items()
        if old["options"].get(name) != value
    )


def _some(addresses: Sequence[str]) -> str:
    return addresses[0] + f" and {len(addresses) - 1:,} more" * (len(addresses) > 1)
