"""Score the starter model on EWT test and on hard cases, and write both into its model card.

The cases' expected frames are model-labelled. Nothing trains on them.
"""

from collections.abc import Iterator

import raysrl
from raysrl.corpus.splits import load_split
from raysrl.evaluation.evaluate import evaluate
from raysrl.inference.bundle import CARD, STARTER, Bundle, StoredBundle
from raysrl.inference.labeler import make_predictor
from raysrl.scoring.summary import MEASURES, headline, shown

HEADING = "\n## Scores on `ewt:test`\n"
SILVER = """
## The silver data

Its text is the frames' examples, and the State of the Union speeches of 1940 to 2021, which are in
the public domain, from stdlib-js/datasets-sotu. The teacher was fine-tuned from roberta-base (MIT).
It and the model that this one went on from learned from the gold data above, and nothing else."""
# Text, sense, kind, and each argument's role and text.
CASES = [
    ("The cellar is damp.", "be.01", None, "ARG1 The cellar|ARG2 damp"),
    (
        "The mechanic might not have repaired the pump.",
        *("repair.01", "verb", "ARG0 The mechanic|ARGM-MOD might|ARGM-NEG not|ARG1 the pump"),
    ),
    ("Council delays bridge repairs", "delay.01", "verb", "ARG0 Council|ARG1 bridge repairs"),
    ("The referee called the match off.", "call_off.06", "verb", "ARG0 The referee|ARG1 the match"),
    (
        "The agency's inspection of the dam ended.",
        *("inspect.01", "noun", "ARG0 The agency's|ARG1 of the dam"),
    ),
    ("The twins are fond of cocoa.", "fond.01", "adjective", "ARG0 The twins|ARG1 of cocoa"),
    ("The waiter decanted the port.", "decant.01", "verb", "ARG0 The waiter|ARG1 the port"),
]
AGENT, FORCE = "The boy broke the window.", "The storm broke the window."
MIND = ("volition", "awareness", "sentient")


def roles_of(frame: raysrl.Frame) -> str:
    return "|".join(f"{each.role} {each.text}" for each in frame.arguments)


def hard_cases(labeler: raysrl.Labeler) -> Iterator[tuple[str, bool, str]]:
    """Each case's text, whether it is right, and what the model said."""
    for text, sense, kind, roles in CASES:
        sentence = labeler([text])[0].sentences[0]
        words = [token.text for token in sentence.tokens]
        kinds = {words[frame.predicate]: frame.kind for frame in sentence.frames}
        is_right = any(
            (frame.sense, roles_of(frame)) == (sense, roles)
            and kind in (None, frame.kind)
            and [words[each] for each in frame.particles] == ["off"] * ("off" in words)
            for frame in sentence.frames
        ) and ("have" not in words or kinds.get("have") == "auxiliary")
        said = (f"{f.sense} ({roles_of(f).replace('|', ', ')})" for f in sentence.frames)
        yield text, is_right, "; ".join(said) or "no predicate"

    boy, storm = (
        [(each.sentences[0].frames[0].arguments[0].proto_roles or {})[name] for name in MIND]
        for each in labeler([AGENT, FORCE])
    )
    shares = (" / ".join(f"{chance:.2f}" for chance in each) for each in (boy, storm))
    summary = "{}: {} for the boy, {} for the storm".format(" / ".join(MIND), *shares)
    yield f"{AGENT} {FORCE}", min(boy) > 0.5 > max(storm), summary


def section(bundle: Bundle) -> str:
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
            HEADING,
            "From `raysrl evaluate ewt:test`, on gold tokens. Spans count as in CoNLL-2005.\n",
            "| Measure | Gold predicates | Its own predicates |\n|---|---|---|",
            *rows,
            f"\nProto-role F1 is at a mean rating of {proto['threshold']:g} or more, over all "
            f"{proto['pairs']} rated pairs. Macro F1 is {proto['macro_f1']:.1f}.\n"
            f"Giving training's majority answers scores {majority['micro_f1']:.1f} micro and "
            f"{majority['macro_f1']:.1f} macro.\n"
            f"The model finds {proto['pairs_found']:.1f}% of the rated pairs by itself.",
            "\n## Hard cases\n",
            f"It gets {sum(right for _, right, _ in cases)} of these {len(cases)} right. The "
            "expected frames are model-labelled, and were not trained on.\n"
            '`particle_shift` was added for errors of the kind that "call off" shows, so that case '
            "is no blind test.\n",
            "| Text | Right | The model says |\n|---|---|---|",
            *(f"| {text} | {'yes' if right else 'no'} | {said} |" for text, right, said in cases),
            SILVER,
            "",
        ]
    )


def main() -> None:
    bundle = StoredBundle.at(str(STARTER)).load()
    card = bundle.files[CARD].decode().partition(HEADING)[0] + section(bundle)
    Bundle({**bundle.files, CARD: card.encode()}).save(str(STARTER))
    print(card)


if __name__ == "__main__":
    main()
