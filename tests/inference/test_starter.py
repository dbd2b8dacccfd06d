"""What the packaged weights must get right. The expected frames are model-labelled."""

import runpy
from pathlib import Path

import pytest

import raysrl

HERE = Path(__file__).parent
BENCHMARKS = HERE.parents[1] / "benchmarks"
CASES = runpy.run_path(str(BENCHMARKS / "hard_cases.py"))


@pytest.fixture(scope="module")
def starter():
    return raysrl.load(device="cpu")


def wrong(verdicts):
    return [f"{each.text} {each.said}" for each in verdicts if not each.is_right]


def test_the_hard_cases_hold(starter):
    verdicts = list(CASES["hard_cases"](starter))
    assert (len(verdicts), wrong(verdicts)) == (8, [])


def test_plain_sentences_are_mostly_right(starter):
    verdicts = list(CASES["listed_cases"](starter, HERE / "plain_sentences.tsv"))
    assert len(verdicts) - len(wrong(verdicts)) >= 19, wrong(verdicts)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (
            "Marie Curie was born in Warsaw. She founded an institute and directed it until 1934.",
            ["Marie Curie", "institute"],
        ),
        ("It rained. It is hard to say why.", []),
        ("Chile and Peru signed a treaty. They ratified it in May.", ["Chile and Peru", "treaty"]),
        ("The Bank of England raised rates. It said that prices were high.", ["Bank of England"]),
        ("Its founder, Thomas Edison, resigned. He was tired.", ["Thomas Edison"]),
    ],
)
def test_pronouns_are_resolved(starter, text, expected):
    (document,) = starter([text])
    assert [r.text for sentence in document.sentences for r in sentence.references] == expected
