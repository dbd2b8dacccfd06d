"""The scores of the CoNLL shared tasks' own scripts, `eval09.pl` and `srl-eval.pl`."""

from collections.abc import Hashable, Iterable, Sequence
from typing import Any

from raysrl.annotations.formats.roles import short_role
from raysrl.annotations.metrics.counts import Counts, f1, percent, tally
from raysrl.annotations.metrics.frames import whole_arguments
from raysrl.core.annotation import Frame


def count_conll09(counts: Counts, gold: Sequence[Frame], system: Sequence[Frame]) -> None:
    """Adds a sentence as `eval09.pl` does: each sense's number counts as one more dependency."""
    unknown = {frame.predicate for frame in gold if frame.sense is None}
    senses = (
        [(f.predicate, _sense_number(f)) for f in frames if f.predicate not in unknown]
        for frames in (gold, system)
    )
    tally(counts, "sense numbers", *senses)
    heads = (
        [(a.role, f.predicate, a.head) for f in frames for a in f.arguments]
        for frames in (gold, system)
    )
    _tally_roles(counts, *heads)


def count_conll05(counts: Counts, gold: Sequence[Frame], system: Sequence[Frame]) -> None:
    """Adds a sentence as `srl-eval.pl` does, skipping predicates whose place or lemma differs."""
    lemmas = {frame.predicate: frame.lemma for frame in gold}
    matched = [
        frame
        for frame in system
        if (lemma := lemmas.get(frame.predicate)) is not None
        if lemma == frame.lemma or "" in (lemma, frame.lemma)
    ]
    counts["targets", "skipped"] += len(system) - len(matched)
    counts["targets", "missing"] += len(gold) - len(matched)
    spans = (
        [(role, f.predicate, parts) for f in frames for role, parts in whole_arguments(f)]
        for frames in (gold, matched)
    )
    _tally_roles(counts, *spans)


def conll09_scores(counts: Counts) -> dict[str, Any]:
    arguments, senses = _totals(counts, "arguments"), _totals(counts, "sense numbers")
    names = ("correct", "system", "gold")
    return {
        **_percentages(*(a + b for a, b in zip(arguments, senses, strict=True))),
        "arguments": dict(zip(names, arguments, strict=True)),
        "senses": dict(zip(names, senses, strict=True)),
        "roles": _by_role(counts),
    }


def conll05_scores(counts: Counts) -> dict[str, Any]:
    return {**score_row(*_totals(counts, "arguments")), "roles": _by_role(counts)}


def score_row(correct: int, system: int, gold: int) -> dict[str, float]:
    tallies = {"correct": correct, "excess": system - correct, "missed": gold - correct}
    return tallies | _percentages(correct, system, gold)


def _sense_number(frame: Frame) -> str | None:
    parts = (frame.sense or "").split(".")
    number = parts[1] if len(parts) == 2 else frame.sense
    return number.lstrip("0") if number and number.isdecimal() else number


def _tally_roles(
    counts: Counts, gold: Iterable[tuple[Any, ...]], system: Iterable[tuple[Any, ...]]
) -> None:
    tally(counts, "arguments", gold := list(gold), system := list(system))
    for role in {item[0] for item in (*gold, *system)}:
        tally(
            counts, ("role", role), *([i for i in side if i[0] == role] for side in (gold, system))
        )


def _totals(counts: Counts, measure: Hashable) -> tuple[int, int, int]:
    return counts[measure, "correct"], counts[measure, "predicted"], counts[measure, "gold"]


def _by_role(counts: Counts) -> dict[str, Any]:
    roles = {short_role(key[0][1]): key[0] for key in counts if key[0][0] == "role"}
    return {role: score_row(*_totals(counts, roles[role])) for role in sorted(roles)}


def _percentages(correct: int, system: int, gold: int) -> dict[str, float]:
    """Precision, recall and F1, to two places, as the scripts print them."""
    return {
        "precision": round(percent(correct, system), 2),
        "recall": round(percent(correct, gold), 2),
        "f1": round(f1(correct, system, gold), 2),
    }
