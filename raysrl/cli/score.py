"""`raysrl score`."""

import json
from collections import Counter
from typing import Annotated, Any

from typer import Argument, Option

from raysrl.annotations.formats.catalogue import FormatName
from raysrl.cli.options import AsJson
from raysrl.cli.terminal import aligned, say, show
from raysrl.core.errors import RaysrlError


def score(
    gold: Annotated[str, Argument(help="The annotated file.")],
    system: Annotated[str, Argument(help="A system's labels for the same sentences.")],
    format: Annotated[
        FormatName | None, Option(help="Both files' format. Default: the one that each is in.")
    ] = None,
    as_json: AsJson = False,
) -> None:
    """Score a system's file as the official CoNLL scorers do."""
    from raysrl.annotations.corpus.alignment import aligned_sentences
    from raysrl.annotations.corpus.own_files import format_of
    from raysrl.annotations.metrics import official
    from raysrl.annotations.metrics.masking import judgeable

    counts, by_spans = Counter[Any](), None
    formats = (format or format_of(gold), format or format_of(system))
    for wanted, found in aligned_sentences(gold, system, *formats):
        have_spans = wanted.marks_spans and found.marks_spans
        by_spans = have_spans if by_spans is None else by_spans
        frames = wanted.sentence.frames, judgeable(wanted, found.sentence.frames)
        heads = (a.head for group in frames for frame in group for a in frame.arguments)
        if not (have_spans if by_spans else None not in heads):
            raise RaysrlError(f"{gold} and {system} do not both mark spans, or heads, throughout")
        (official.count_conll05 if by_spans else official.count_conll09)(counts, *frames)
    if missing := counts["targets", "missing"]:
        say(f"{system} lacks {missing:,} gold predicates, whose arguments count as missed")
    if skipped := counts["targets", "skipped"]:
        say(f"{system} has {skipped:,} predicates, by place and lemma, that are not gold: left out")

    scores = (official.conll05_scores if by_spans else official.conll09_scores)(counts)
    if as_json:
        print(json.dumps(scores, indent=1))
        return
    totals = {"Overall": scores}
    if not by_spans:
        parts = {"Arguments": scores["arguments"], "Senses": scores["senses"]}
        both = {key: sum(part[key] for part in parts.values()) for key in scores["senses"]}
        totals = {
            name: official.score_row(**counts)
            for name, counts in {"Overall": both, **parts}.items()
        }
    rows = [["", "correct", "excess", "missed", "precision", "recall", "F1"]]
    rows += [[name, *_cells(row)] for name, row in [*totals.items(), *scores["roles"].items()]]
    show("\n".join(aligned(rows, numbers=True)))


def _cells(row: dict[str, Any]) -> list[str]:
    tallies = [str(row[key]) for key in ("correct", "excess", "missed")]
    return tallies + [f"{row[key]:.2f}" for key in ("precision", "recall", "f1")]
