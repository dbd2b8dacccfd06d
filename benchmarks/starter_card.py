"""Add to the starter's model card: credits for its further data, test scores and the hard cases.

The cases' expected frames are model-labelled. Nothing trains on them.
"""

from pathlib import Path

from hard_cases import hard_cases
from pronouns import accuracy_table

import raysrl
from raysrl.annotations.corpus.splits import load_split
from raysrl.annotations.metrics.summary import MEASURES, headline, shown
from raysrl.evaluation.evaluate import evaluate
from raysrl.inference.bundle import CARD, STARTER, Bundle, StoredBundle
from raysrl.inference.labeler import make_predictor

CREDITS = Path(__file__).with_name("starter_text.md").read_text()


def scores(bundle: Bundle) -> str:
    predictor, golds = make_predictor(bundle, device="cpu"), load_split("ewt:test")
    results = [evaluate(predictor, golds, given) for given in ("predicates", "words")]
    given, found = map(headline, results)
    rows = [
        f"| {MEASURES[name]} | {shown(name, given[name])} | {shown(name, found[name])} |"
        for name in found
    ]
    proto = results[1]["proto_roles"]
    majority = proto["majority_baseline"]
    cases = list(hard_cases(raysrl.load(device="cpu")))
    return "\n".join(
        [
            "## Scores on `ewt:test`\n",
            "From `raysrl evaluate ewt:test`, on gold tokens. Spans count as in CoNLL-2005.\n",
            "| Measure | Gold predicates | Its own predicates |\n|---|---|---|",
            *rows,
            f"\nProto-role F1 is at a mean rating of {proto['threshold']:g} or more, over all "
            f"{proto['pairs']} rated pairs. Macro F1 is {proto['macro_f1']:.1f}.\n"
            f"Giving training's majority answers scores {majority['micro_f1']:.1f} micro and "
            f"{majority['macro_f1']:.1f} macro.\n"
            f"The model finds {proto['pairs_found']:.1f}% of the rated pairs by itself.",
            "\n## Scores of the parse and the pronouns\n",
            "From `python benchmarks/pronouns.py`. References are scored from raw text.\n",
            accuracy_table(bundle),
            "\n## Hard cases\n",
            f"It gets {sum(right for _, right, _ in cases)} of these {len(cases)} right. The "
            "expected frames are model-labelled, and were not trained on.\n"
            "Its training text has shifted particles and derived headlines, which were added for\n"
            "errors of the kinds that two of them show, so those are no blind test.\n",
            "| Text | Right | The model says |\n|---|---|---|",
            *(f"| {text} | {'yes' if right else 'no'} | {said} |" for text, right, said in cases),
            "",
        ]
    )


def main() -> None:
    bundle = StoredBundle.at(str(STARTER)).load()
    as_trained = bundle.files[CARD].decode().partition(f"\n{CREDITS.splitlines()[0]}")[0]
    card = "\n".join([as_trained, CREDITS, scores(bundle)])
    Bundle({**bundle.files, CARD: card.encode()}).save(str(STARTER))
    print(card)


if __name__ == "__main__":
    main()
