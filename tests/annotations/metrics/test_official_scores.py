import json
from pathlib import Path

import pytest

from tests.support.annotations import write_split
from tests.support.commands import cli


def scores_of(gold, system, name):
    Path("gold").write_text(gold)
    Path("system").write_text(system)
    return json.loads(cli("score", "gold", "system", "--format", name, "--json"))


def conll09(*rows):
    lines = [f"{n} w{n} _ _ _ _ _ _ 0 0 _ _ _ {row}\n" for n, row in enumerate(rows, 1)]
    return "".join(lines)


@pytest.mark.parametrize("name", ["conll09", "conll05"])
def test_every_figure_equals_the_official_scorers(reference_data, name):
    files = [reference_data / f"scoring/{each}.{name}" for each in ("gold", "system")]
    expected = json.loads((reference_data / "scoring/expected.json").read_text())[name]
    del expected["scorer"]
    found = json.loads(cli("score", *files, "--format", name, "--json"))
    assert {key: found[key] for key in expected} == expected
    table = [line.split() for line in cli("score", *files).splitlines()]
    assert table[1][-1] == f"{expected['f1']:.2f}"
    assert [row[0] for row in table[-len(found["roles"]) :]] == list(found["roles"])


def test_conll09_compares_sense_numbers_alone_and_counts_invented_predicates():
    gold = conll09("_ A0|A1", "go.01 _", "_ _")
    scores = scores_of(gold, conll09("_ ARG0 A0", "went.1 _ _", "stop.02 _ _"), "conll09")
    assert scores["senses"] == {"correct": 1, "system": 2, "gold": 1}
    assert scores["arguments"] == {"correct": 1, "system": 2, "gold": 2}
    assert (scores["precision"], scores["recall"]) == (50, 66.67)


def test_conll05_joins_pieces_and_leaves_out_predicates_that_are_not_gold():
    gold = "- (A1*) *\nsay (V*) *\n- (C-A1*) (A0*)\ngo * (V*)\n"
    system = "- (A1*) * *\nsay (V*) * (A0*)\nfly * (V*) *\nwent * (A1*) (V*)\n"
    scores = scores_of(gold, system, "conll05")
    assert [scores[key] for key in ("correct", "excess", "missed")] == [0, 1, 2]


@pytest.mark.parametrize(
    ("name", "damage", "cause"),
    [
        ("conll09", lambda t: t.replace("The", "A", 2), "system:1: has 'A' where gold:1 has 'The'"),
        ("conll09", lambda t: t.partition("\n\n")[0], "system ends before this sentence"),
        ("conll09", lambda t: t + t, "gold ends before this sentence"),
        ("conll05", lambda t: t.replace("-\t*\n\n", "\n", 1), "has a sentence's end where gold:"),
        ("conll05", lambda t: t.replace("\n\n", "\n-\t*\n\n", 1), "has a word where gold:"),
    ],
)
def test_files_that_do_not_align_are_refused_at_the_first_difference(name, damage, cause):
    write_split("gold", "toy:dev", name)
    text = Path("gold").read_text()
    Path("system").write_text(damaged := damage(text))
    complaint = cli("score", "gold", "system", "--format", name, code=1)
    assert cause in complaint
    pairs = zip(text.splitlines(), damaged.splitlines(), strict=False)
    if first := next((n for n, (ours, theirs) in enumerate(pairs, 1) if ours != theirs), None):
        assert f"system:{first}: " in complaint
