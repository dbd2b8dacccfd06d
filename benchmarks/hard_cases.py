"""How many plain sentences a model gets right. Their frames are model-labelled, and not trained on.

A further file of cases has, on each line and between tabs: a kind, the text, its predicate, the
sense if it is checked, and the roles that must be there, as in ARG0=Apple|ARG1=Samsung.
`plain_cases.tsv` is one.
"""

import argparse
import math
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import raysrl

# Text, sense, kind, and each argument's role and text.
CASES = [
    ("The cellar is damp.", "be.01", "verb", "ARG1 The cellar|ARG2 damp"),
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


class Verdict(NamedTuple):
    text: str
    is_right: bool
    said: str


def roles_of(frame: raysrl.Frame) -> str:
    return "|".join(f"{each.role} {each.text}" for each in frame.arguments)


def described(sentence: raysrl.Sentence) -> str:
    said = (f"{f.sense} ({roles_of(f).replace('|', ', ')})" for f in sentence.frames)
    return "; ".join(said) or "no predicate"


def mind_of_breaker(sentence: raysrl.Sentence) -> list[float]:
    """NaN, which fails every comparison, if "broke" has no rated ARG0."""
    frames = [each for each in sentence.frames if sentence.tokens[each.predicate].text == "broke"]
    rated = (a.proto_roles for frame in frames for a in frame.arguments if a.role == "ARG0")
    chances = next(rated, None) or {}
    return [chances.get(name, math.nan) for name in MIND]


def hard_cases(labeler: raysrl.Labeler) -> Iterator[Verdict]:
    for text, sense, kind, roles in CASES:
        sentence = labeler([text])[0].sentences[0]
        words = [token.text for token in sentence.tokens]
        kinds = {words[frame.predicate]: frame.kind for frame in sentence.frames}
        is_right = any(
            (frame.sense, frame.kind, roles_of(frame)) == (sense, kind, roles)
            and [words[each] for each in frame.particles] == ["off"] * ("off" in words)
            for frame in sentence.frames
        ) and ("have" not in words or kinds.get("have") == "auxiliary")
        yield Verdict(text, is_right, described(sentence))

    boy, storm = (mind_of_breaker(each.sentences[0]) for each in labeler([AGENT, FORCE]))
    shares = (" / ".join(f"{chance:.2f}" for chance in each) for each in (boy, storm))
    summary = "{}: {} for the boy, {} for the storm".format(" / ".join(MIND), *shares)
    yield Verdict(f"{AGENT} {FORCE}", min(boy) > 0.5 > max(storm), summary)


def has_role(frame: raysrl.Frame, wanted: str, within: bool) -> bool:
    role, _, text = wanted.partition("=")
    found = [argument.text for argument in frame.arguments if argument.role == role]
    return any(text in whole for whole in found) if within else text in found


def listed_cases(labeler: raysrl.Labeler, path: Path, within: bool = False) -> Iterator[Verdict]:
    """With `within`, an argument need only hold the words that a case gives."""
    for line in path.read_text().splitlines():
        _, text, predicate, sense, roles = line.split("\t")
        sentence = labeler([text])[0].sentences[0]
        is_right = any(
            sentence.tokens[frame.predicate].text == predicate
            and sense in ("", frame.sense)
            and all(has_role(frame, wanted, within) for wanted in roles.split("|") if wanted)
            for frame in sentence.frames
        )
        yield Verdict(text, is_right, described(sentence))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cases", type=Path, nargs="*")
    parser.add_argument("--model")
    parser.add_argument("--within", action="store_true", help="an argument may have more words")
    arguments = parser.parse_args()
    labeler = raysrl.load(arguments.model, device="cpu")
    listed = (listed_cases(labeler, path, arguments.within) for path in arguments.cases)
    for cases in (hard_cases(labeler), *listed):
        verdicts = list(cases)
        print(f"{sum(each.is_right for each in verdicts)} of {len(verdicts)} are right")
        for each in verdicts:
            if not each.is_right:
                print(f"  {each.text}  {each.said}")


if __name__ == "__main__":
    main()
