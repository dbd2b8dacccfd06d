"""Where a model errs on dev, given the predicates: by role, predicate kind, length and sense."""

import argparse
from collections import Counter
from collections.abc import Iterator

from raysrl.annotations.corpus.splits import load_gold
from raysrl.annotations.metrics.counts import Counts, precision_recall_f1, summed, tally
from raysrl.annotations.metrics.subsets import BANDS, subset_scores
from raysrl.api import locate
from raysrl.core.annotation import Argument, Frame
from raysrl.evaluation.evaluate import count_predictions, predictions_for
from raysrl.inference.labeler import make_predictor

LENGTHS = {"1 word": 1, "2 to 4 words": 4, "5 to 10 words": 10, "over 10 words": 10**9}
FEWEST_SHOWN = 100


def groups_of(frame: Frame, argument: Argument) -> Iterator[tuple[str, str]]:
    yield "role", argument.role
    yield "kind", str(frame.kind)
    yield "length", next(n for n, most in LENGTHS.items() if argument.end - argument.start <= most)


def fault_of(wanted: Argument, found: Frame) -> str | None:
    overlapping = [a for a in found.arguments if a.start < wanted.end and wanted.start < a.end]
    exact = [a.role for a in overlapping if (a.start, a.end) == (wanted.start, wanted.end)]
    if exact:
        return None if exact == [wanted.role] else "wrong role"
    if any(each.role == wanted.role for each in overlapping):
        return "wrong edges"
    return "inside or across another span" if overlapping else "missed"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--model")
    parser.add_argument("--data", default="ewt:dev")
    arguments = parser.parse_args()
    golds, predictor = load_gold(arguments.data), make_predictor(locate(arguments.model).load())
    predictions = predictions_for(predictor, golds, "predicates")
    counts: Counts = Counter()
    faults: Counter[str | None] = Counter()
    for gold, prediction in zip(golds, predictions, strict=True):
        for wanted, found in zip(gold.sentence.frames, prediction.frames, strict=True):
            faults.update(fault_of(each, found) for each in wanted.arguments)
            sides = [
                [(g, (a.role, a.start, a.end)) for a in f.arguments for g in groups_of(wanted, a)]
                for f in (wanted, found)
            ]
            for group in {group for side in sides for group, _ in side}:
                tally(counts, group, *([s for g, s in side if g == group] for side in sides))

    rows = {": ".join(group): precision_recall_f1(counts, group) for group, _ in sorted(counts)}
    subsets = subset_scores(summed(count_predictions(predictor, golds, predictions)))
    rows |= {f"sense: {band}": subsets[band]["spans"] for band in BANDS if band in subsets}
    print(f"{'':24}{'spans':>7}{'P':>6}{'R':>6}{'F1':>6}")
    for name, row in rows.items():
        if row["gold"] >= FEWEST_SHOWN:
            scores = "".join(f"{row[key]:6.1f}" for key in ("precision", "recall", "f1"))
            print(f"{name:24}{row['gold']:7,}{scores}")
    del faults[None]
    for fault, count in faults.most_common():
        print(f"{count / faults.total():4.0%} of the gold spans not found: {fault}")


if __name__ == "__main__":
    main()
