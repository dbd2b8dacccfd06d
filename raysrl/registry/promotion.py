"""Registering a bundle, promoting a version to champion, and going back."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Literal

from raysrl.annotations.corpus.splits import is_split
from raysrl.core.errors import RaysrlError, RefusedError, TryAgainError, first_line
from raysrl.inference.bundle import Bundle, StoredBundle
from raysrl.inference.labeler import Labeler, make_predictor
from raysrl.registry.gate import judge
from raysrl.registry.lineage import TRAINING
from raysrl.registry.lock import locked
from raysrl.registry.pyfunc import log_model
from raysrl.registry.rules import Rules, Verdict
from raysrl.registry.tracking import Run, tracked_run
from raysrl.registry.versions import CHAMPION, RegisteredModel

_EXPERIMENT = "raysrl-promotion"
_TRIAL_TEXTS = ["The farmer lifted the gate yesterday.", "She said that the truck turned."]

Say = Callable[[str], None]


@dataclass(frozen=True)
class Decision:
    """What `promote` or `rollback` did. Its fields are what `--json` prints.

    `version` is the one that was asked about, and `champion` the one that has the alias now.
    """

    decision: Literal[
        "promoted", "would promote", "refused", "rolled back", "would roll back", "unchanged"
    ]
    message: str
    model: str
    version: int | None
    champion: int | None
    previous_champion: int | None
    run_id: str | None = None
    reasons: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    metrics: dict[str, float] = field(default_factory=dict)


def register(model: RegisteredModel, stored: StoredBundle) -> int:
    bundle = stored.load()
    parameters = {"source": stored.address, "digest": bundle.digest}
    with tracked_run(TRAINING, f"register-{bundle.digest[:10]}", parameters) as run:
        log_model(run, bundle)
        return model.add_version(run, bundle)


def promote(
    model: RegisteredModel,
    version: int,
    rules: Rules,
    *,
    dry_run: bool,
    forced_because: str | None,
    say: Say,
) -> Decision:
    champion, uri = model.aliased(CHAMPION), model.uri(version)
    if champion == version:
        message = f"{uri} is the champion already"
        return Decision("unchanged", message, model.name, version, champion, champion)
    parameters = {"model": model.name, "candidate": version, "champion": champion}
    parameters |= {"data": rules.data, "metric": rules.metric, "tolerance": rules.tolerances}
    with tracked_run(_EXPERIMENT, f"promote-{version}", parameters | {"dry_run": dry_run}) as run:
        candidate = model.locate(version).load()
        if fault := _why_it_cannot_label(candidate):
            # Not even --force makes a champion of such a model.
            verdict, forced_because = Verdict(rules, refusals=[fault]), None
        else:
            verdict = _verdict(model, candidate, champion, rules, run, bool(forced_because), say)
        objections = verdict.objections()
        tags = {
            "raysrl.objections": "; ".join(objections),
            "raysrl.notes": " ".join(verdict.notes),
            "raysrl.forced_because": forced_because or "",
        }
        tags = {name: value for name, value in tags.items() if value}
        run.set_tags(tags)
        is_refused = bool(objections) and not forced_because
        if is_promoted := not is_refused and not dry_run:
            _replace_champion(model, champion, version, tags | {"raysrl.promotion_run": run.id})
            model.clear_rolled_back(candidate.digest)
        outcome: Literal["promoted", "would promote", "refused"] = (
            "refused" if is_refused else "would promote" if dry_run else "promoted"
        )
        run.set_tag("raysrl.decision", outcome)

    if is_refused:
        message = f"{uri} is refused: {'; '.join(objections)}"
    else:
        message = f"Forced, although {'; '.join(objections)}\n" * bool(objections)
        message += f"{uri} {'would become' if dry_run else 'is now'} the champion"
        message += ", as the first that loads and labels" * (champion is None)
    now = version if is_promoted else champion
    details = run.id, objections, verdict.notes, verdict.metrics()
    return Decision(outcome, message, model.name, version, now, champion, *details)


def roll_back(model: RegisteredModel, only_from: int | None, *, dry_run: bool) -> Decision:
    """Restore the previous champion. With `only_from`, only if that version is the champion."""
    champion, earlier = model.aliased(CHAMPION), model.earlier_champions()
    if only_from not in (None, champion):
        message = f"Nothing to do: version {only_from} of models:/{model.name} is not the champion"
        return Decision("unchanged", message, model.name, only_from, champion, champion)
    if not earlier:
        raise RaysrlError(f"models:/{model.name} has no earlier champion to go back to")
    restored = earlier[-1]
    if fault := _why_it_cannot_label(bundle := model.locate(restored).load()):
        raise RefusedError(f"{model.uri(restored)} is not restored: {fault}")
    if dry_run:
        message = f"{model.uri(restored)} would be the champion again"
        return Decision("would roll back", message, model.name, restored, champion, champion)
    parameters = {"model": model.name, "champion": champion, "restored": restored}
    with (
        tracked_run(_EXPERIMENT, f"rollback-to-{restored}", parameters) as run,
        locked(model.name) as check_held,
    ):
        _check_unchanged(model, champion)
        if model.earlier_champions() != earlier:
            raise TryAgainError("the earlier champions changed meanwhile; run this again")
        check_held()
        # The alias moves last, so a rollback that stops halfway can simply be run again.
        if champion is not None:
            model.mark_rolled_back(champion)
        model.clear_rolled_back(bundle.digest)
        model.record_champions(earlier)
        model.set_champion(restored)
        run.set_tag("raysrl.decision", "rolled back")
    message = f"{model.uri(restored)} is the champion again"
    return Decision("rolled back", message, model.name, restored, restored, champion, run.id)


def _verdict(
    model: RegisteredModel,
    candidate: Bundle,
    champion: int | None,
    rules: Rules,
    run: Run,
    is_forced: bool,
    say: Say,
) -> Verdict:
    """Run the gate, and print and log its report."""
    refusals = []
    if rolled_back := model.was_rolled_back(candidate.digest):
        refusals.append(
            f"this model was rolled back as version {rolled_back}, "
            "so only --force REASON promotes it again"
        )
    if champion is None or (refusals and not is_forced):
        return Verdict(rules, refusals=refusals)
    say(f"Against the champion, {model.uri(champion)}")
    try:
        verdict = judge(candidate, model.locate(champion).load(), rules, run, say)
    except RaysrlError as error:
        if not is_forced and not isinstance(error, RefusedError):
            raise
        return Verdict(rules, refusals=[*refusals, str(error)])
    verdict.refusals += refusals
    if (
        is_split(rules.data)
        and candidate.provenance.get("has_private_data")
        and verdict.objections()
    ):
        verdict.notes.append(
            "The candidate trained on data of your own. To ask whether it is better on such text, "
            "and no worse in general, give other sentences of it with --data FILE."
        )
    say(verdict.report() + "\n")
    run.log_text(verdict.report() + "\n", "report.txt")
    run.log_metrics(verdict.metrics())
    return verdict


def _why_it_cannot_label(bundle: Bundle) -> str | None:
    try:
        labeler = Labeler(make_predictor(bundle, device="cpu"), bundle.digest)
        labeler(_TRIAL_TEXTS)
        # Given predicates take it through its later stages, whether or not it finds any.
        labeler.label_tokens([_TRIAL_TEXTS[0].split()], [[2]])
    except Exception as error:
        return f"it cannot label: {first_line(error)}"
    return None


def _replace_champion(
    model: RegisteredModel, champion: int | None, version: int, tags: Mapping[str, str]
) -> None:
    """Move the alias to `version`, if `champion`, which it was compared with, still has it."""
    with locked(model.name) as check_held:
        _check_unchanged(model, champion)
        earlier = [*model.earlier_champions(), *([] if champion is None else [champion])]
        model.tag(version, tags)
        check_held()
        # If this stops halfway, a rollback still finds the old champion.
        model.record_champions(earlier)
        model.set_champion(version)
        model.record_champions([*earlier, version])


def _check_unchanged(model: RegisteredModel, champion: int | None) -> None:
    if (now := model.aliased(CHAMPION)) != champion:
        raise TryAgainError(
            f"the champion changed from version {champion} to {now} meanwhile; run this again"
        )
