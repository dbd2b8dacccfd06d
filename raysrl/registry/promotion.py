"""Registering a bundle, promoting a version to champion, and going back."""

from collections.abc import Callable, Mapping

from raysrl.annotations.corpus.fetch import fetch_if_missing
from raysrl.annotations.corpus.splits import load_gold
from raysrl.core.errors import RaysrlError, RefusedError, TryAgainError, first_line
from raysrl.inference.bundle import Bundle, StoredBundle
from raysrl.inference.labeler import Labeler, make_predictor
from raysrl.registry.gate import Rules, compare
from raysrl.registry.lock import locked
from raysrl.registry.pyfunc import log_model
from raysrl.registry.tracking import Run, tracked_run
from raysrl.registry.versions import CHAMPION, RegisteredModel

_EXPERIMENT = "raysrl-promotion"
_TRIAL_TEXTS = ["The farmer lifted the gate yesterday.", "She said that the truck turned."]

Say = Callable[[str], None]


def register(model: RegisteredModel, stored: StoredBundle) -> int:
    bundle = stored.load()
    parameters = {"source": stored.address, "digest": bundle.digest}
    with tracked_run("raysrl-training", f"register-{bundle.digest[:10]}", parameters) as run:
        log_model(run, bundle)
        return model.add_version(run, bundle)


def promote(
    model: RegisteredModel,
    version: int,
    data: str,
    rules: Rules,
    *,
    dry_run: bool,
    forced_because: str | None,
    say: Say,
) -> None:
    champion = model.aliased(CHAMPION)
    if champion == version:
        say(f"{model.uri(version)} is the champion already")
        return
    parameters = {"model": model.name, "candidate": version, "champion": champion, "data": data}
    parameters |= {"metric": rules.metric, "tolerance": rules.tolerances, "dry_run": dry_run}
    with tracked_run(_EXPERIMENT, f"promote-{version}", parameters) as run:
        # Not even --force makes a champion of a model that cannot label.
        candidate = _working_bundle(model, version)
        objections = []
        if champion is not None:
            say(f"Candidate {model.uri(version)} against champion {model.uri(champion)} on {data}")
            try:
                objections = _judge(run, candidate, model.locate(champion), data, rules, say)
            except RaysrlError as error:
                if not forced_because and not isinstance(error, RefusedError):
                    raise
                objections = [str(error)]
        tags = {"raysrl.objections": "; ".join(objections)} if objections else {}
        tags |= {"raysrl.forced_because": forced_because} if forced_because else {}
        is_refused = bool(objections) and not forced_because
        for name, value in tags.items():
            run.set_tag(name, value)
        if not is_refused and not dry_run:
            _replace_champion(model, champion, version, tags | {"raysrl.promotion_run": run.id})
        decision = "refused" if is_refused else "would promote" if dry_run else "promoted"
        run.set_tag("raysrl.decision", decision)

    if is_refused:
        raise RefusedError(f"{model.uri(version)} is refused: {'; '.join(objections)}")
    if objections:
        say(f"Forced, although {'; '.join(objections)}")
    first = ", as the first that loads and labels" * (champion is None)
    say(f"{model.uri(version)} {'would become' if dry_run else 'is now'} the champion{first}")


def roll_back(model: RegisteredModel, *, dry_run: bool, say: Say) -> None:
    champion, earlier = model.aliased(CHAMPION), model.earlier_champions()
    if not earlier:
        raise RaysrlError(f"models:/{model.name} has no earlier champion to go back to")
    _working_bundle(model, earlier[-1])
    if not dry_run:
        parameters = {"model": model.name, "champion": champion, "restored": earlier[-1]}
        with (
            tracked_run(_EXPERIMENT, f"rollback-to-{earlier[-1]}", parameters),
            locked(model.name) as check_held,
        ):
            _check_unchanged(model, champion)
            if model.earlier_champions() != earlier:
                raise TryAgainError("the earlier champions changed meanwhile; run this again")
            check_held()
            # In this order, a rollback that stops halfway can simply be run again.
            model.record_champions(earlier)
            model.set_champion(earlier[-1])
    say(f"{model.uri(earlier[-1])} {'would be' if dry_run else 'is'} the champion again")


def _judge(
    run: Run, candidate: Bundle, champion: StoredBundle, data: str, rules: Rules, say: Say
) -> list[str]:
    fetch_if_missing([data], say)
    comparison = compare(candidate, champion.load(), data, load_gold(data), rules)
    say(comparison.table())
    run.log_text(comparison.table() + "\n", "report.txt")
    run.log_metrics(
        {
            **{f"candidate/{name}": value for name, value in comparison.candidate.items()},
            **{f"champion/{name}": value for name, value in comparison.champion.items()},
            "p_value": comparison.p_value,
            "speed_ratio": comparison.speed_ratio,
        }
    )
    return comparison.objections()


def _working_bundle(model: RegisteredModel, version: int) -> Bundle:
    bundle = model.locate(version).load()
    try:
        labeler = Labeler(make_predictor(bundle, device="cpu"), bundle.digest)
        labeler(_TRIAL_TEXTS)
        # Given predicates take it through its later stages, whether or not it finds any.
        labeler.label_tokens([_TRIAL_TEXTS[0].split()], [[2]])
    except Exception as error:
        raise RefusedError(f"{model.uri(version)} cannot label: {first_line(error)}") from None
    return bundle


def _replace_champion(
    model: RegisteredModel, champion: int | None, version: int, tags: Mapping[str, str]
) -> None:
    """Only if `champion`, which `version` was compared with, is still the champion."""
    with locked(model.name) as check_held:
        _check_unchanged(model, champion)
        earlier = model.earlier_champions()
        model.tag(version, tags)
        check_held()
        model.set_champion(version)
        model.record_champions([*earlier, *([] if champion is None else [champion]), version])


def _check_unchanged(model: RegisteredModel, champion: int | None) -> None:
    if (now := model.aliased(CHAMPION)) != champion:
        raise TryAgainError(
            f"the champion changed from version {champion} to {now} meanwhile; run this again"
        )
