"""Silver data and Documents in other shapes."""

import csv
import io
import json
import os
import shutil
import stat
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import raysrl
from raysrl.annotations.corpus.own_files import read_sentences
from raysrl.annotations.formats.catalogue import FORMATS
from raysrl.events.filters import Selection
from raysrl.files.readers.rows import ReadOptions
from raysrl.files.storage.addresses import store_of
from raysrl.silver.flat_tables import FlatExport
from raysrl.silver.output import Output
from raysrl.silver.reading import Silver
from tests.support.commands import cli
from tests.support.environment import ROOT
from tests.support.silver import in_this_process, job, jsonl, label, names_in, put, rows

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
    assert "choose from asserted" in cli(*export, "--status=true", code=2)
    assert "from -1 to 1" in cli(*export, "--min-factuality=2", code=2)
    assert "csv or parquet" in cli("export", silver, "--format=conllu", "--rows=events", code=2)
    assert "would be read as silver data" in cli(*export, f"--output={silver}/flat.csv", code=1)
    assert "nothing was labelled into it" in cli("report", "in", code=1)
    (part,) = Path(silver).glob("*.parquet")
    part.write_bytes(part.read_bytes()[:-30])
    assert part.name in cli(*export, "--output=flat.csv", code=3)
    assert not Path("flat.csv").exists()


def csv_rows(printed):
    return list(csv.DictReader(printed.removeprefix("\ufeff").splitlines()))


@local
def test_without_a_format_the_target_gives_one(silver):
    assert cli("export", silver) == cli("export", silver, "--format=csv")
    cli("export", silver, "--output=rows.JSONL")
    assert Path("rows.JSONL").read_text() == cli("export", silver, "--format=jsonl")
    cli("export", silver, "--rows=events", "--output=flat/")
    assert pq.read_table("flat").num_rows > 0
    assert "--format" in cli("export", silver, "--output=rows.xlsx", code=2)


@local
def test_events_are_the_same_in_every_table(silver, toy_model):
    options = ["export", silver, "--rows=events"]
    cli(*options, "--format=parquet", "--output=events.parquet")
    lines, stored = csv_rows(cli(*options, "--format=csv")), pq.read_table("events.parquet")
    frame = raysrl.load(toy_model)([TEXT])[0].to_dataframe(rows="events")
    expected = [["turn over", "The pilot", "gate"], ["lift", "The nurse", "cart"]]
    for table in (lines, stored.to_pylist(), frame.to_dict("records")):
        assert [
            [row[n] for n in ("predicate", "agent", "patient_head")] for row in table
        ] == expected
        assert (table[0]["time"], int(table[1]["sentence_index"])) == ("at dawn", 2)
    assert (lines[0]["doc_id"], json.loads(lines[0]["others"])) == (f"'{FORMULA}", {})
    (lifted,) = csv_rows(cli(*options, "--format=csv", "--sense=lift", "--role=ARG0"))
    assert lifted == lines[1]
    assert csv_rows(cli(*options, "--format=csv", "--kind=noun")) == []


def test_an_output_of_the_release_has_events_but_no_factuality():
    options = ["export", ROOT / "tests/stored/1/silver", "--format=csv", "--rows=events"]
    lines = csv_rows(cli(*options))
    assert {line["factuality"] for line in lines} == {""}
    assert ["lift", "The child"] in [[line["predicate"], line["agent"]] for line in lines]
    assert "gives no factuality" in cli(*options, "--min-factuality=0", code=1)
    assert csv_rows(cli(*options, "--status=asserted")) == lines


def test_rows_of_both_kinds_go_by_status_and_name_their_parents(tmp_path):
    text = "The dam broke. Police said that the clerk forged the deed."
    rows = [{"id": name, "text": text, "status": "new"} for name in "ab"]
    put(tmp_path / "in/a.jsonl", "\n".join(map(json.dumps, rows)))
    label(tmp_path / "in", tmp_path / "out", None, options=ReadOptions(keep_columns=("status",)))
    export = ["export", "out", "--format=csv"]
    events = csv_rows(cli(*export, "--rows=events", "--status=reported", "--kind=verb"))
    names = ("attributed_to", "cue", "parent", "event_index", "input_status")
    assert [[row[name] for name in names] for row in events] == [
        ["Police", "said", "1", "2", "new"]
    ] * 2
    assert text[int(events[0]["char_start"]) : int(events[0]["char_end"])] == "forged"
    assert {row["lemma"] for row in csv_rows(cli(*export, "--min-factuality=0.5"))} == {
        "break",
        "say",
    }
    forged = csv_rows(cli(*export, "--sense=forge"))
    assert {(row["status"], float(row["factuality"]) <= 0.25) for row in forged} == {
        ("reported", True)
    }


@local
@pytest.mark.parametrize("name", [name for name in FORMATS if name != "conll05"])
def test_what_a_filter_drops_is_read_back_as_unknown(silver, toy_model, name):
    for options, marks in (
        ([], (True, True)),
        (["--sense=lift"], (False, True)),
        (["--role=ARG0"], (False, False)),
        (["--min-score=0.1"], (False, False)),
    ):
        for command in (["export", silver], ["parse", TEXT, "--model", toy_model]):
            Path("gold").write_text(cli(*command, "--format", name, *options))
            golds = [each.gold for each in read_sentences("gold", name)]
            assert {(g.marks_every_predicate, g.marks_every_argument) for g in golds} == {marks}


def test_documents_with_one_id_stay_apart_in_every_export(tmp_path, toy_model):
    text = "The nurse lifted the cart. The wind pushed the gate."
    rows = [{"id": name, "text": text} for name in ("a b", "a b", "a_b")]
    put(tmp_path / "in/a.jsonl", "\n".join(map(json.dumps, rows)))
    label(tmp_path / "in", tmp_path / "out", toy_model)
    for name in FORMATS:
        Path("gold").write_text(cli("export", "out", "--format", name))
        documents = [each.gold.document for each in read_sentences("gold", name)]
        # CoNLL-2005 and CoNLL-2009 have no documents, so each sentence stands alone.
        assert len(set(documents)) == (6 if name in ("conll05", "conll09") else 3), name
    for kind in ("arguments", "events"):
        lines = csv_rows(cli("export", "out", "--format=csv", "--rows", kind))
        assert len({line["doc_key"] for line in lines}) == 3


def test_an_interrupted_output_is_exported_only_on_request(tmp_path, toy_model):
    def interrupted(assignment, shards):
        yield next(in_this_process(assignment, shards))
        raise KeyboardInterrupt

    put(tmp_path / "in/a.jsonl", jsonl("a", 3))
    with pytest.raises(KeyboardInterrupt):
        job(tmp_path / "in", tmp_path / "out", toy_model).run(interrupted)
    export = ["export", "out", "--format=csv", "--output=flat.csv"]
    complaint = cli(*export, code=3)
    assert "out is not whole" in complaint
    assert "--partial" in complaint
    assert not Path("flat.csv").exists()
    cli(*export, "--partial")
    assert "sentence_index" in Path("flat.csv").read_text()


@local
def test_an_export_overwrites_no_input_and_keeps_a_files_mode(silver):
    original = Path("in/a.jsonl").read_bytes()
    Path("link.jsonl").symlink_to("in/a.jsonl")
    os.link("in/a.jsonl", "hard.jsonl")
    shutil.copy("in/a.jsonl", "in/unlabelled.jsonl")
    for target in (
        "in/a.jsonl",
        "in/../in/a.jsonl",
        "link.jsonl",
        "hard.jsonl",
        "in/unlabelled.jsonl",
    ):
        for command in (["export", silver, "--format=jsonl"], ["report", silver]):
            assert "among the inputs" in cli(*command, "--output", target, code=1)
        assert Path(target).read_bytes() == original
    (private := Path("private.csv")).touch(0o600)
    cli("export", silver, "--format=csv", "--output", private)
    assert (stat.S_IMODE(private.stat().st_mode), len(csv_rows(private.read_text()))) == (0o600, 5)


def test_a_document_survives_json(toy_model):
    for document in raysrl.load(toy_model)([TEXT, ""]):
        plain = document.to_dict()
        assert json.loads(json.dumps(plain)) == plain
        assert raysrl.Document.from_dict(plain) == document
    assert "role" in document.to_dataframe().columns
    with pytest.raises(ValueError, match="'sentences' is missing"):
        raysrl.Document.from_dict({"id": "a", "text": ""})


@pytest.mark.parametrize(
    ("folder", "name"),
    [("local", "csv"), ("local", "conll2012"), ("s3", "parquet")],
    indirect=["folder"],
)
def test_a_folder_gets_a_file_for_each_part_and_loses_those_of_older_parts(folder, toy_model, name):
    def exported():
        cli("export", f"{folder}/out", "--format", name, "--output", f"{folder}/flat/")
        return [file for file in names_in(f"{folder}/flat") if file != "notes.txt"]

    for batch in "ab":
        put(f"{folder}/in/{batch}.jsonl", jsonl("same", 3))
        label(f"{folder}/in", f"{folder}/out", toy_model)
    put(f"{folder}/flat/notes.txt", "mine")
    assert len(exported()) == 2
    put(f"{folder}/in/b.jsonl", jsonl("other", 1) + jsonl("same", 3))
    label(f"{folder}/in", f"{folder}/out", toy_model)
    files = exported()
    assert len(files) + 1 == len(names_in(f"{folder}/flat")) == 3
    cli("export", f"{folder}/out", "--format", name, "--output=whole")
    contents = [store_of(folder).read(f"{folder}/flat/{file}")[0] for file in files]
    if name == "parquet":
        tables = [pq.read_table(io.BytesIO(content)) for content in contents]
        assert pa.concat_tables(tables) == pq.read_table("whole")
    else:
        second = contents[1].partition(b"\n")[2] if name == "csv" else contents[1]
        assert contents[0] + second == Path("whole").read_bytes()
    if name == "conll2012":
        assert len({read.gold.document for read in read_sentences("whole", name)}) == 7
    for target, cause in (("in/new/", "for inputs"), ("out/flat/", "as silver data")):
        options = "--format", name, "--output", f"{folder}/{target}"
        assert cause in cli("export", f"{folder}/out", *options, code=1)


def test_a_wide_kept_column_is_never_copied_for_all_its_rows_at_once(tmp_path, toy_model):
    document = {"text": "The nurse lifted the cart. " * 300, "notes": "n" * 500_000}
    put(tmp_path / "in/a.jsonl", json.dumps(document))
    label(
        tmp_path / "in", tmp_path / "out", toy_model, options=ReadOptions(keep_columns=("notes",))
    )
    silver = Silver(Output(str(tmp_path / "out")))
    assert sum(table.nbytes for table in silver.parts[0].tables()) < 10**7
    export = FlatExport(silver, "parquet", "arguments", Selection(), {})
    chunks = [(len(chunk), chunk.nbytes) for chunk in export.chunks(silver.parts[0], b"")]
    lengths, sizes = zip(*chunks, strict=True)
    assert (sum(lengths), max(sizes) < 10**7) == (600, True)


def test_triples_are_those_of_a_document(tmp_path):
    text = "Chile and Peru signed a treaty. Its author, Ana Ruiz, may resign."
    put(tmp_path / "in/a.txt", text)
    label(tmp_path / "in", tmp_path / "out", None)
    (document,) = raysrl.load()([text])
    for status in ("asserted", "uncertain"):
        options = [f"--status={status}"] * (status != "asserted")
        lines = csv_rows(cli("export", "out", "--format=csv", "--rows=triples", *options))
        expected = [(t.subject, t.relation, t.object or "") for t in document.triples(status)]
        assert [(row["subject"], row["relation"], row["object"]) for row in lines] == expected != []
