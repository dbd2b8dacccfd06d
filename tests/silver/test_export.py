"""Silver data and Documents in other shapes."""

import csv
import json
from pathlib import Path

import pyarrow.parquet as pq
import pytest

import raysrl
from raysrl.corpus.own_files import read_sentences
from raysrl.formats.catalogue import FORMATS
from raysrl.readers.rows import ReadOptions
from tests.support.commands import cli
from tests.support.silver import label, put, rows

TEXT = "The pilot turned the gate over at dawn. The wind and the lamp. The nurse lifted the cart."
FORMULA = "=HYPERLINK(1);@x"


@pytest.fixture
def silver(folder, toy_model):
    documents = [
        {"id": FORMULA, "text": TEXT, "score": "-é"},
        {"id": "b", "text": "", "score": "1"},
    ]
    put(f"{folder}/in/a.jsonl", "\n".join(map(json.dumps, documents)))
    label(f"{folder}/in", f"{folder}/out", toy_model, options=ReadOptions(keep_columns=("score",)))
    return f"{folder}/out"


local = pytest.mark.parametrize("folder", ["local"], indirect=True)


def arguments_in(printed):
    frames = [frame for line in printed.splitlines() for frame in json.loads(line)["frames"]]
    return [each["text"] for frame in frames for each in frame["arguments"]]


def test_every_annotation_format_holds_the_same_frames(silver):
    expected = [[(f[0], [role for role, _ in f[2]]) for f in row[-1]] for row in rows(silver)]
    for name in FORMATS:
        cli("export", silver, "--format", name, "--output", target := f"{silver}-{name}")
        sentences = [each.gold.sentence for each in read_sentences(target, name)]
        found = [
            [(f.predicate, [a.role for a in f.arguments]) for f in s.frames] for s in sentences
        ]
        assert found == expected


@local
def test_the_flat_tables_agree_and_the_csv_holds_no_formula(silver, toy_model):
    for name in ("csv", "parquet"):
        cli("export", silver, "--format", name, "--output", name)
    table = pq.read_table("parquet").to_pandas()
    with Path("csv").open(encoding="utf-8-sig", newline="") as stream:
        lines = list(csv.DictReader(stream))
    assert list(table.columns) == list(lines[0])
    assert (
        list(table["head"])
        == [line["head"] for line in lines]
        == "pilot gate dawn nurse cart".split()
    )
    assert (table.doc_id[0], table.input_score[0]) == (FORMULA, "-é")
    assert (lines[0]["doc_id"], lines[0]["input_score"]) == (f"'{FORMULA}", "'-é")
    assert (float(lines[0]["proto_volition"]) > 0.5, lines[2]["proto_volition"]) == (True, "")

    frame = raysrl.load(toy_model)([TEXT])[0].to_dataframe()
    assert list(frame.predicate) == list(table.predicate) == ["turned over"] * 3 + ["lifted"] * 2
    assert list(frame.rating_volition) == pytest.approx(list(table.rating_volition), nan_ok=True)


@local
@pytest.mark.parametrize(
    ("options", "kept"),
    [
        (["--sense=lift"], ["The nurse", "the cart"]),
        (["--sense=turn_over.12", "--role=am-tmp", "--role=A0"], ["The pilot", "at dawn"]),
        (["--kind=Verb", "--role=ARG1", "--min-score=0.5"], ["the gate", "the cart"]),
        (["--kind=noun"], []),
        (["--min-score=1"], []),
    ],
)
def test_filters_work_alike_in_export_and_parse(silver, toy_model, options, kept):
    assert arguments_in(cli("export", silver, "--format=jsonl", *options)) == kept
    assert (
        arguments_in(cli("parse", TEXT, "--model", toy_model, "--format=jsonl", *options)) == kept
    )


@local
def test_mistakes_are_refused_and_leave_no_file(silver):
    export = ["export", silver, "--format=csv"]
    assert "choose from verb" in cli(*export, "--kind=verbs", code=2)
    assert "such as ARG0" in cli(*export, "--role=agent", code=2)
    assert "would be read as silver data" in cli(*export, f"--output={silver}/flat.csv", code=1)
    assert "nothing was labelled into it" in cli("report", "in", code=1)
    (part,) = Path(silver).glob("*.parquet")
    part.write_bytes(part.read_bytes()[:-30])
    assert f"{part.name}: damaged" in cli(*export, "--output=flat.csv", code=1)
    assert not Path("flat.csv").exists()


def test_a_document_survives_json(toy_model):
    for document in raysrl.load(toy_model)([TEXT, ""]):
        plain = document.to_dict()
        assert json.loads(json.dumps(plain)) == plain
        assert raysrl.Document.from_dict(plain) == document
    assert "role" in document.to_dataframe().columns
    with pytest.raises(ValueError, match="'sentences' is missing"):
        raysrl.Document.from_dict({"id": "a", "text": ""})
