"""Readies an output for new shards: its model, its lexicon, its table's version and its repairs."""

from collections.abc import Callable

from raysrl.annotations.corpus.store import lexicon_if_fetched
from raysrl.core.lexicon import Lexicon
from raysrl.inference.bundle import Bundle, StoredBundle
from raysrl.inference.labeler import check_can_label
from raysrl.labelling.lease import Lease
from raysrl.labelling.migration import has_definitions, migrate
from raysrl.labelling.model_copy import has_copy, save_copy, save_lexicon, saved_lexicon
from raysrl.labelling.plan import Plan
from raysrl.labelling.publishing import Stager, set_aside, settle
from raysrl.labelling.worker import Assignment
from raysrl.silver.manifest import Manifest, ShardSet
from raysrl.silver.output import Output
from raysrl.silver.records import record_to_json
from raysrl.silver.schema import SCHEMA_VERSION


def prepare(
    lease: Lease, stager: Stager, plan: Plan, model: StoredBundle, say: Callable[[str], None]
) -> Assignment | None:
    """Returns what the workers need, or None if there is no work. Then no model is fetched."""
    output, inventory, digest = lease.output, plan.inventory, stager.settings.model
    if plan.difference or plan.migrates:
        target = lease.manifest.staged if inventory.staged else None
    else:
        target = plan.served
    bundle, lexicon = None, None
    if plan.shards or target is None or not has_copy(output, target):
        bundle = model.load()
        check_can_label(bundle)
        target = target.model_copy() if target else _new_set(output, stager, plan, model, bundle)
        if not has_copy(output, target):
            target.model_bytes = save_copy(output, digest, bundle)
        if target.has_definitions:
            lexicon = _lexicon(output, digest, plan)
            if lexicon is None and plan.shards:
                say("The lexicon is gone: new rows are labelled again once it has been fetched")
        elif plan.served and not plan.difference and plan.shards and lexicon_if_fetched():
            say("The output has no definitions, so new rows get none; --relabel adds them to all")

    for name, record in inventory.rebuilt.items():
        output.store.write(output.record(name), record_to_json(record))
    for name in inventory.damaged:
        if output.part(name) in inventory.files.by_address:
            say(f"The damaged part is now at {set_aside(output, name)}")

    def begin(manifest: Manifest) -> None:
        assert target
        served = manifest.served.shards if manifest.served else {}
        staged = manifest.staged.shards if manifest.staged else {}
        manifest.retired += [name for name in served if name not in inventory.served]
        base = plan.served if plan.served and (plan.difference or plan.migrates) else target
        manifest.served = base.model_copy(
            update={"shards": {n: served[n] for n in inventory.served}}
        )
        usable = inventory.staged if plan.migrates else plan.staged
        manifest.staged = target.model_copy(update={"shards": {n: staged[n] for n in usable}})

    lease.commit(begin)
    if lease.manifest.retired:
        settle(lease)
    if plan.migrates:
        inventory.served = migrate(lease, stager, inventory, say)
    return Assignment(bundle, lexicon, stager) if bundle and plan.shards else None


def _new_set(
    output: Output, stager: Stager, plan: Plan, model: StoredBundle, bundle: Bundle
) -> ShardSet:
    served, address = plan.served, model.address
    if served and plan.migrates and served.totals["sentences"]:
        is_defined = has_definitions(output, list(plan.inventory.served), bundle)
        address = served.model_address
    else:
        # An output that had definitions keeps them under a new model.
        had_them = served and saved_lexicon(output, served.settings.model)
        is_defined = bool(had_them or lexicon_if_fetched())
    return ShardSet(
        settings=stager.settings,
        model_address=address,
        rating_threshold=model.manifest["rating_threshold"],
        table_version=SCHEMA_VERSION,
        properties=tuple(bundle.spec.abilities.properties),
        has_definitions=is_defined,
    )


def _lexicon(output: Output, digest: str, plan: Plan) -> Lexicon | None:
    if lexicon := saved_lexicon(output, digest):
        return lexicon
    earlier = plan.served.settings.model if plan.served else digest
    if lexicon := lexicon_if_fetched() or saved_lexicon(output, earlier):
        save_lexicon(output, digest, lexicon)
    return lexicon
