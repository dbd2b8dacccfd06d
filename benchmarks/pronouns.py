"""Print the accuracy of references and conjuncts, and what the parser and the pronouns cost.

It needs `raysrl data fetch`, and the same with `--pronouns`.
"""

import argparse
import time
from dataclasses import replace
from itertools import groupby

from raysrl.annotations.corpus.splits import load_split
from raysrl.api import locate
from raysrl.evaluation.evaluate import evaluate
from raysrl.inference.bundle import Bundle
from raysrl.inference.labeler import Labeler, make_predictor
from raysrl.models.architectures import predictor_for
from raysrl.models.joint.spec import JointSpec

_TURNS = 5


def accuracy_table(bundle: Bundle, split: str = "test") -> str:
    predictor = make_predictor(bundle, device="cpu")
    gap, gum, ewt = (
        evaluate(predictor, load_split(f"{corpus}:{split}"), "words")
        for corpus in ("gap", "gum", "ewt")
    )
    rows = {
        **{f"GAP {split}, {name} pronouns": row for name, row in gap["references"].items()},
        **{f"GUM {split}, {name} pronouns": row for name, row in gum["references"].items()},
        f"Conjuncts within gold arguments of EWT {split}": ewt["syntax"]["conjuncts"],
    }
    return "\n".join(
        [
            "| | Precision | Recall | F1 | Of |\n|---|---|---|---|---|",
            *(
                "| {} | {precision:.1f} | {recall:.1f} | {f1:.1f} | {gold:,} |".format(title, **row)
                for title, row in rows.items()
            ),
            f"\nThe parser's LAS is {ewt['syntax']['las']:.1f} on EWT {split}, and "
            f"{gum['syntax']['las']:.1f} on GUM {split}.",
        ]
    )


def added_time(bundle: Bundle, split: str) -> str:
    """In CPU time on one thread, beside the same weights with those stages switched off."""
    documents = groupby(load_split(split), lambda gold: gold.document)
    texts = [" ".join(gold.sentence.text for gold in golds) for _, golds in documents]
    engine, whole = make_predictor(bundle, device="cpu", threads=1).engine, bundle.spec
    assert isinstance(whole, JointSpec)
    seconds: dict[tuple[bool, bool], list[float]] = {}
    for _ in range(_TURNS):
        for layers in ((False, False), (True, False), (True, True)):
            switches = dict(zip(("syntax", "references"), layers, strict=True))
            spec = replace(whole, config=whole.config.model_copy(update=switches))
            labeler = Labeler(predictor_for(spec, engine), bundle.digest)
            labeler(texts[:2])
            started = time.process_time()
            for _ in labeler.stream(texts):
                pass
            seconds.setdefault(layers, []).append(time.process_time() - started)
    frames, parsed, resolved = map(min, seconds.values())
    return (
        f"On {split}, the parser adds {parsed / frames - 1:.1%} to labelling, "
        f"and {resolved / frames - 1:.1%} with references."
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--model", help="Default: the packaged one.")
    parser.add_argument("--split", choices=["dev", "test"], default="test")
    options = parser.parse_args()
    bundle = locate(options.model).load()
    print(accuracy_table(bundle, options.split))
    for corpus in ("ewt", "gum"):
        print(added_time(bundle, f"{corpus}:{options.split}"))


if __name__ == "__main__":
    main()
