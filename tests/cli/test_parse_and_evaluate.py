import json
import re

import pytest

import raysrl
from tests.support.commands import cli, run

TEXT = "The pilot turned the gate over at dawn."
GOLD = {
    "tokens": ["The", "nurse", "lifted", "the", "lamp", "."],
    "frames": [
        {
            "predicate": 2,
            "sense": "lift.01",
            "arguments": [
                {"role": "ARG0", "start": 0, "end": 2},
                {"role": "ARG1", "start": 4, "end": 5},
            ],
        }
    ],
}


def test_a_text_of_many_batches_is_printed_as_one_document(toy_model):
    text = f"{TEXT} " * 1100 + "The tall old nurse from Łódź lifted the lamp."
    printed = cli("parse", "--model", toy_model, "--format", "json", stdin=text.encode())
    assert printed == json.dumps(raysrl.load(toy_model)([text])[0].to_dict()) + "\n"
    table = cli("parse", "--model", toy_model, "--format", "events", stdin=text.encode())
    heading, *rows = table.splitlines()
    predicates = [row[heading.index("predicate") :].split()[0] for row in rows]
    assert (predicates[:1100], predicates[-1]) == (["turn"] * 1100, "lift")


def test_parse_prints_a_table_and_one_hint(toy_model):
    hint, sentence, heading, *rows = run("raysrl", "parse", TEXT, "--model", toy_model).splitlines()
    assert "raysrl data fetch" in hint
    assert sentence == TEXT
    assert heading.startswith("  turned over = turn_over.12 (verb, ")
    assert [row.split()[:3] for row in rows] == [
        ["ARG0", "The", "[pilot]"],
        ["ARG1", "the", "[gate]"],
        ["ARGM-TMP", "at", "[dawn]"],
    ]
    assert "+volition" in rows[0]
    assert "+volition" not in rows[1]


def test_parse_says_why_a_sentence_has_no_frames(toy_model):
    options = ["parse", f"{TEXT}\n\nx = f(y);", "--model", toy_model]
    table = cli(*options, "--kind=noun")
    assert f"{TEXT}\n  (no frames pass the filters)" in table
    assert "x = f(y);\n  (not labelled: taken for code or a language" in table
    assert '"x = f(y);" was not labelled' in run("raysrl", *options, "--format=events")


def test_parse_prints_a_row_for_each_event(toy_model):
    options = ["parse", f"{TEXT} The nurse lifted \x1b the lamp.", "--model", toy_model]
    printed = cli(*options, "--format=events")
    header, first, second = (re.split("  +", line) for line in printed.splitlines())
    row = dict(zip(header, first, strict=True))
    assert [row[name] for name in ("agent", "predicate", "time")] == [
        "The pilot",
        "turn over",
        "at dawn",
    ]
    assert second[:3] == ["1", "The nurse", "lift"]
    assert "\x1b" not in printed
    assert cli(*options, "--format=events", "--kind=noun") == "(no events)\n"


@pytest.mark.parametrize(("split", "count"), [("auto", 2), ("lines", 3), ("none", 1)])
def test_parse_splits_as_told(toy_model, split, count):
    text = "The nurse lifted\nthe lamp.\nThe wind pushed the gate."
    printed = cli("parse", text, "--model", toy_model, "--format=json", "--split", split)
    assert len(json.loads(printed)["sentences"]) == count


def test_filtered_json_says_that_it_is_not_whole(toy_model):
    printed = cli("parse", TEXT, "--model", toy_model, "--format=json", "--role=ARG0")
    (sentence,) = json.loads(printed)["sentences"]
    assert sentence["marks_every_predicate"] is sentence["marks_every_argument"] is False


def test_standard_input_with_a_bom_and_crlf_gives_the_same_json(toy_model):
    options = ["--model", toy_model, "--format", "json"]
    printed = cli("parse", *options, stdin=f"\ufeff{TEXT}\r\n".encode())
    assert printed == cli("parse", f"{TEXT}\n", *options)
    assert json.loads(printed)["sentences"][0]["frames"][0]["particles"] == [5]


def test_text_cannot_control_the_terminal(toy_model):
    printed = cli("parse", "The \x1b[2J pilot pushed [bold]it\u202e.", "--model", toy_model)
    assert r"The \x1b[2J pilot pushed [bold]it\u202e." in printed
    assert "\x1b" not in printed


def test_bad_input_names_its_place_and_cause(toy_model, tmp_path):
    complaint = cli("parse", "--model", toy_model, stdin=b"Fine.\nCaf\xe9", code=1)
    assert "standard input:2: not UTF-8" in complaint
    assert f"{tmp_path}/none/manifest.json: missing" in cli("parse", "x", "--model=none", code=1)
    assert "only local paths and s3://" in cli("parse", "x", "--model=gs://a/b", code=1)
    assert "no such split; choose from ewt:train" in cli("evaluate", "ewt:devv", code=1)


def test_evaluate_prints_every_layer_beside_the_majority_baseline(toy_model):
    lines = [x.split() for x in cli("evaluate", "toy:dev", "--model", toy_model).splitlines()]
    for layer in ("Predicates", "Spans", "Heads"):
        assert [layer, "100.00", "100.00", "100.00"] in lines
    assert ["Majority", "baseline"] in [line[:2] for line in lines]


def scores_on(path, content, model):
    path.write_bytes(content.encode())
    return json.loads(cli("evaluate", path, "--model", model, "--json"))


def test_a_users_gold_is_scored_however_it_was_saved(toy_model, tmp_path):
    line, path = json.dumps(GOLD), tmp_path / "gold.jsonl"
    clean = scores_on(path, f"{line}\n{line}\n", toy_model)
    assert (clean["spans"]["f1"], clean["heads"], clean["proto_roles"]) == (50, None, None)
    assert scores_on(path, f"\ufeff{line}\r\n\r\n{line.replace('ARG', 'arg')}", toy_model) == clean


def test_what_parse_prints_is_valid_gold(toy_model, tmp_path):
    printed = cli("parse", f"{TEXT} {TEXT}", "--model", toy_model, "--format", "json")
    scores = scores_on(tmp_path / "gold.jsonl", printed, toy_model)
    assert (scores["sentences"], scores["spans"]["f1"], scores["heads"]["f1"]) == (2, 100, 100)


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ('"predicate": 2', '"predicate": 6', "frames.0: token 6 is outside"),
        ('"end": 5', '"end": 7', "frames.0.arguments.1: [4, 7) is no span"),
        ('"start": 4', '"start": 1', "frames.0: its arguments overlap"),
        ('"end": 5', '"end": 5, "head": 0', "frames.0.arguments.1: the head is outside"),
        ('"ARG1"', '"thing"', "frames.0.arguments.1.role: "),
        ('"frames"', '"frame"', "frames: Field required"),
        ("}]}]}", "", "not one whole JSON object"),
        ('{"tokens"', "[" * 100_000, "JSON nested past the limit"),
    ],
    ids=lambda value: value[:20],
)
def test_bad_gold_is_refused_by_line_and_key(toy_model, tmp_path, old, new, cause):
    line = json.dumps(GOLD)
    (tmp_path / "gold.jsonl").write_text(f"{line}\n\n{line.replace(old, new)}\n")
    assert f"gold.jsonl:3: {cause}" in cli("evaluate", "gold.jsonl", "--model", toy_model, code=1)
