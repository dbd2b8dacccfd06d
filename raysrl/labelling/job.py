"""A labelling run: take the lease, plan, label what is pending, swap what it replaces, record."""

import json
import time
from collections import Counter
from collections.abc import Callable, Generator, Sequence
from contextlib import closing, suppress
from dataclasses import dataclass, field
from functools import partial

from raysrl.core.errors import RaysrlError, TryAgainError
from raysrl.core.wording import some
from raysrl.files.readers.rows import ReadOptions
from raysrl.files.storage.addresses import absolute, address_of
from raysrl.inference.bundle import StoredBundle
from raysrl.labelling.checking import Check
from raysrl.labelling.inputs import Listing, list_inputs
from raysrl.labelling.judging import judge, note_labelled
from raysrl.labelling.lease import Lease, leased
from raysrl.labelling.model_copy import delete_unused_copies
from raysrl.labelling.plan import Plan, check_kept_columns, difference_from
from raysrl.labelling.preparing import prepare
from raysrl.labelling.publishing import Stager, hold, publish, settle
from raysrl.labelling.rejects import excess_losses
from raysrl.labelling.replacing import replace_rows
from raysrl.labelling.report import Report
from raysrl.labelling.scopes import ScopeIndex
from raysrl.labelling.shards import Shard, weight_of
from raysrl.labelling.survey import Request
from raysrl.labelling.worker import Assignment, Outcome
from raysrl.silver.manifest import MANIFEST, Manifest, Scope, Settings, read_manifest
from raysrl.silver.output import Output
from raysrl.silver.schema import kept_names
from raysrl.text.segmenting import Split

# Labels each shard once, and yields the outcomes in groups as they come.
Executor = Callable[[Assignment, Sequence[Shard]], Generator[list[Outcome], None, None]]


@dataclass(frozen=True)
class Job:
    """The fields are the options of `raysrl label`."""

    inputs: Sequence[str]
    output: Output
    model: StoredBundle
    options: ReadOptions = field(default_factory=ReadOptions)
    split: Split = "auto"
    distributions: bool = False
    relabel: bool = False
    keep_removed: bool = False
    drop_missing: bool = False
    drop: Sequence[str] = ()
    moved: tuple[str, str] | None = None
    max_reject_rate: float | None = None
    accept_drift: bool = False
    shard_bytes: int | None = None
    say: Callable[[str], None] = print

    @property
    def settings(self) -> Settings:
        digest, split = self.model.manifest["digest"], self.split
        return Settings(
            model=digest, options=self.options, split=split, distributions=self.distributions
        )

    def preview(self) -> None:
        """Say what a run would do, and write nothing."""
        plan = self._plan(*self._look())
        if plan.migrates:
            self.say("To migrate: every part, to the new version of the table")
        for named in plan.listing.inputs.values():
            for line in named.shortfalls:
                self.say(line)
        for line in plan.forecast.shortfalls().values():
            self.say(f"Likely, once the new text is counted: {line}")

    def run(self, execute: Executor, advance: Callable[[Report], None] = lambda _: None) -> Report:
        started = time.monotonic()
        _, listing = self._look()
        with leased(self.output, self.say) as lease:
            report = Report()
            if strays := settle(lease):
                report.shortfalls.append(f"Not in {MANIFEST}, so moved out of view: {some(strays)}")
            plan = self._plan(lease.manifest, listing)
            report.planned_shards = len(plan.shards)
            report.planned_weight = sum(map(weight_of, plan.shards))
            stager = Stager(
                self.output, lease.manifest.output_id, lease.manifest.runs, self.settings
            )
            lease.commit(lambda manifest: self._begin(manifest, plan))
            plan.digest_cache.save(plan.survey.digests_to_cache())
            assignment = prepare(lease, stager, plan, self.model, self.say)
            staged = dict(plan.staged)
            if assignment:
                advance(report)
                with closing(execute(assignment, plan.shards)) as groups:
                    for outcomes in groups:
                        shards = [outcome.staged for outcome in outcomes if outcome.staged]
                        if shards:
                            note = partial(note_labelled, settings=self.settings, outcomes=outcomes)
                            (hold if plan.holds else publish)(lease, shards, note)
                        staged |= {shard.name: shard.record for shard in shards if plan.holds}
                        for outcome in outcomes:
                            report.add(outcome)
                        report.seconds = time.monotonic() - started
                        advance(report)
            left = plan.survey.pending(staged)[0] if plan.holds else ()
            check = Check(plan.survey, staged.values(), {extent.file.address for extent in left})
            if check.vanished and not report.failures:
                lease.commit(lambda manifest: _note_vanished(manifest, plan, check))
            if plan.holds and not check.holds_everything:
                replace_rows(lease, stager, plan.survey, check, plan.inventory.served, staged)
            report.removed.update(
                {why.value: sum(n.values()) for why, n in check.removals().items()}
            )
            report.seconds = time.monotonic() - started
            self._end(lease, plan, report, check)
        return report

    def _look(self) -> tuple[Manifest, Listing]:
        """List the inputs, and make each refusal that can come before anything is written."""
        kept_names(self.options.keep_columns)
        output = self.output
        if output.store.find(output.address):
            raise RaysrlError(f"{output.address}: the output must be a folder, and this is a file")
        manifest, tag = read_manifest(output.address) or (Manifest(output_id="0" * 8), None)
        deletes = self.drop_missing or self.keep_removed
        listing = list_inputs(self.inputs, output.address, self.options, manifest.inputs, deletes)
        # Earlier shards could be neither trusted nor replaced. A rival may have just begun, though.
        if not tag and output.shard_files().by_address and not read_manifest(output.address):
            raise RaysrlError(
                f"{output.address}: holds labelled shards but no {MANIFEST}; "
                "restore that file, or use an empty folder"
            )
        dropped = self._request().scopes_to_drop(listing.files)
        if named := list(filter(dropped.covers, listing.files)):
            raise RaysrlError(f"--drop: {some(named)} would be labelled again as an input")
        if self._difference(manifest) or not manifest.totals["sentences"]:
            check_kept_columns(listing, self.options)
        return manifest, listing

    def _difference(self, manifest: Manifest) -> str | None:
        served, address = manifest.served, self.model.address
        return difference_from(self.output, served, self.settings, self.relabel, address)

    def _request(self) -> Request:
        drop = [address for location in self.drop for address in _spellings(location)]
        old, new = self.moved or (None, None)
        moved = dict.fromkeys(_spellings(old), address_of(new)) if old and new else {}
        return Request(
            self.keep_removed, self.drop_missing, tuple(drop), moved, self.max_reject_rate
        )

    def _plan(self, manifest: Manifest, listing: Listing) -> Plan:
        difference, request = self._difference(manifest), self._request()
        plan = Plan(
            self.output, manifest, listing, self.settings, request, difference, self.shard_bytes
        )
        for line in plan.notices():
            self.say(line)
        return plan

    def _begin(self, manifest: Manifest, plan: Plan) -> None:
        """Record this run's inputs as unfinished, and forget those that the user has given up."""
        inputs, request = plan.listing.inputs, self._request()
        moved = ScopeIndex((old, Scope(address=old)) for old in request.moved)
        scopes = ScopeIndex((name, named.scope) for name, named in manifest.inputs.items())
        damaged = {name for address in plan.lost_for_good() for name in scopes.names(address)}
        is_unknown = not all(plan.inventory.damaged.values())
        for name, named in list(manifest.inputs.items()):
            given_up = (plan.survey.dropped, moved)
            if any(index.covers(named.scope.address, hidden_too=True) for index in given_up):
                del manifest.inputs[name]
            elif is_unknown or name in damaged:
                named.finished = False
        for name, named in inputs.items():
            manifest.inputs[name] = named.model_copy()
            # Format 1 knew an input only by where it led, and that must not outlive a new link.
            if plan.served and plan.served.table_version == 1 and named.scope.address not in inputs:
                manifest.inputs.pop(named.scope.address, None)
        manifest.last_inputs = list(inputs)

    def _end(self, lease: Lease, plan: Plan, report: Report, check: Check) -> None:
        def end(manifest: Manifest) -> None:
            for name in superseded:
                del manifest.inputs[name]
            for name in plan.listing.inputs:
                manifest.inputs[name].finished = not report.failures
                if not check.holds_everything:
                    manifest.inputs[name].earlier = []
            if not report.failures:
                _note_vanished(manifest, plan, check)
            for address, line in check.shortfalls().items():
                named = manifest.inputs[plan.listing.input_of(address)]
                named.shortfalls = [*named.shortfalls, line]
            if manifest.staged and not manifest.staged.shards:
                manifest.staged = None
            manifest.losses = excess_losses(report.totals, "the output's", self.max_reject_rate)
            manifest.history = history

        settle(lease)
        files, served = self.output.shard_files(), lease.manifest.served
        for name, shard in served.shards.items() if served else ():
            if not files.whole_part(name, shard):
                cause = "deleted or altered while this job was running"
                report.failures.append(TryAgainError(f"{self.output.part(name)}: {cause}"))
        report.shortfalls += [line for x in plan.listing.inputs.values() for line in x.shortfalls]
        report.shortfalls += check.shortfalls().values()
        if plan.inventory.damaged:
            report.removed["their part was missing or damaged"] = plan.inventory.damaged_rows
            if lost := plan.lost_for_good():
                cause = "had rows in a damaged part, and this run does not read it"
                report.shortfalls.append(f"{some(lost)} {cause}")
            elif not all(plan.inventory.damaged.values()):
                cause = "so the rows of any input that this run does not read may be missing"
                report.shortfalls.append(f"A damaged part had no record either, {cause}")
        superseded = [] if report.failures else self._superseded(lease.manifest, plan, check)
        report.totals = lease.manifest.totals
        history = lease.manifest.history.model_copy(deep=True)
        report.drift = judge(history, self.accept_drift, report.removed.total())
        report.health, report.reasons = history.health, history.reasons
        summary = {"model": self.model.address, "inputs": list(plan.listing.inputs)}
        address = f"{self.output.address}/_runs/{lease.manifest.runs:06}.json"
        self.output.store.write(address, json.dumps(summary | report.summary(), indent=1).encode())
        lease.commit(end)
        delete_unused_copies(lease)

    def _superseded(self, manifest: Manifest, plan: Plan, check: Check) -> set[str]:
        """Earlier inputs to forget: all their rows have moved, or this run read all their files."""
        survey, output = plan.survey, self.output.address
        others = {n: named for n, named in manifest.inputs.items() if n not in plan.listing.inputs}
        scopes = ScopeIndex((name, named.scope) for name, named in others.items())
        changed = survey.changes.keys() - check.waiting
        emptied = {name for old in changed if old not in survey.files for name in scopes.names(old)}
        still_used = (survey.sources.keys() - changed) | survey.files.keys() if emptied else ()
        names = {name for name in emptied if others[name].finished and not others[name].shortfalls}
        names -= {name for address in still_used for name in scopes.names(address)}
        for name, named in others.items():
            if (not named.finished or named.shortfalls) and not named.earlier:
                with suppress(RaysrlError):
                    listed = list_inputs([name], output, self.options, manifest.inputs)
                    if listed.names and listed.names.keys() <= plan.listing.names.keys():
                        names.add(name)
        return names


def _note_vanished(manifest: Manifest, plan: Plan, check: Check) -> None:
    vanished = (plan.survey.request.moved_to(address) for address in check.vanished)
    counts = Counter(map(plan.listing.input_of, vanished))
    for name in plan.listing.inputs:
        manifest.inputs[name].vanished_files = counts[name]


def _spellings(location: str) -> list[str]:
    """The location as typed and with its links resolved, since rows may be under either."""
    return list(dict.fromkeys([absolute(location), address_of(location)]))
