"""Gold as people have it, and what it leaves unsaid."""

import json
import random
from dataclasses import replace
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from raysrl.annotations.corpus.splits import load_gold
from raysrl.annotations.formats.catalogue import FORMATS, written
from tests.support.annotations import random_gold, write_split
from tests.support.commands import cli

GOAT = """\
farm/00/a.xml 0 0 The DT (TOP(S(NP* - - (ARG0*
farm/00/a.xml 0 1 goat NN *) - - *)
farm/00/a.xml 0 2 ate VBD (VP* eat eat.01 (V*)
farm/00/a.xml 0 3 hay NN (NP*)) - - (ARG1*)
farm/00/a.xml 0 4 . . *)) - - *
"""
ATE = {
    "part_id": 0,
    "words": ["The", "goat", "ate", "hay", "."],
    "pos_tags": [0] * 5,
    "parse_tree": None,
    "predicate_lemmas": [None, None, "eat", None, None],
    "predicate_framenet_ids": [None, None, "01", None, None],
    "srl_frames": [{"verb": "ate", "frames": ["B-ARG0", "I-ARG0", "B-V", "B-ARG1", "O"]}],
}
HUB_ROW = {"document_id": "farm/a", "sentences": [ATE]}
EATS = [[("eat.01", 2, [("ARG0", "The goat"), ("ARG1", "hay")])]]
TEXT = "The pilot turned the gate over at dawn. The nurse lifted the cart."


def frames_in(name):
    return [
        [(f.sense, f.predicate, [(a.role, a.text) for a in f.arguments]) for f in g.sentence.frames]
        for g in load_gold(name)
    ]


def write_rows(name, *rows):
    Path(name).write_text("".join(json.dumps(row) + "\n" for row in rows))


@pytest.mark.parametrize(
    "ending", ["gold_conll", "conll", "txt", "conll2012", "props", "conll09", "conllu"]
)
def test_propbanks_release_is_read_under_any_ending(ending):
    Path(f"goat.{ending}").write_text(GOAT)
    assert frames_in(f"goat.{ending}") == EATS


def test_propbanks_release_may_start_with_a_sentence_that_has_no_predicate():
    Path("a.conll").write_text("farm/00/a.xml 0 0 Hay NN (TOP(NP*)) - -\n\n" + GOAT)
    assert frames_in("a.conll") == [[], *EATS]


def test_a_penn_tag_leaves_it_to_the_sense_to_tell_an_auxiliary():
    Path("a.conll").write_text(GOAT + "\n" + GOAT.replace("eat eat.01", "be be.03"))
    kinds = [gold.sentence.frames[0].kind for gold in load_gold("a.conll")]
    assert kinds == ["verb", "auxiliary"]


def test_the_hubs_rows_are_read_as_jsonl_parquet_or_a_saved_data_set():
    write_rows("goat-hub-rows.jsonl", HUB_ROW)
    write_rows("flattened.jsonl", ATE)
    table = pa.Table.from_pylist([HUB_ROW])
    pq.write_table(table, "train.parquet")
    Path("saved").mkdir()
    write_rows("saved/state.json", {"_split": "train"})
    with pa.ipc.new_stream("saved/data-00000-of-00001.arrow", table.schema) as writer:
        writer.write_table(table)
    for name in ("goat-hub-rows.jsonl", "flattened.jsonl", "train.parquet", "saved"):
        assert frames_in(name) == EATS
    pq.write_table(pa.table({"text": ["The goat ate."]}), "other.parquet")
    assert "other.parquet:1: has no srl_frames" in cli("evaluate", "other.parquet", code=1)


def test_the_hubs_rows_keep_particles_and_do_not_deny_what_they_lack():
    up = ATE | {"srl_frames": [{"frames": ["B-ARG0", "B-ARG0", "B-V", "I-V", "O"]}]}
    unannotated = {"document_id": "b", "sentences": [ATE | {"srl_frames": []}]}
    write_rows("rows.jsonl", {"document_id": "a", "sentences": [up]}, unannotated)
    first, second = load_gold("rows.jsonl")
    (frame,) = first.sentence.frames
    assert (frame.particles, frame.kind, len(frame.arguments)) == ((3,), None, 2)
    assert (first.marks_every_predicate, second.marks_every_predicate) == (True, False)
    write_rows("short.jsonl", HUB_ROW, {"sentences": [ATE | {"words": ["The", "goat"]}]})
    assert "short.jsonl:2: sentences.0: its lists" in cli("evaluate", "short.jsonl", code=1)


def test_gold_with_no_lemma_gives_a_perfect_system_100(toy_model):
    parsed = cli("parse", TEXT, "--model", toy_model, "--format", "jsonl")
    Path("system.jsonl").write_text(parsed)
    rows = [json.loads(line) for line in parsed.splitlines()]
    for frame in (frame for row in rows for frame in row["frames"]):
        del frame["lemma"]
    write_rows("gold.jsonl", *rows)
    for files in (("gold.jsonl", "system.jsonl"), ("system.jsonl", "gold.jsonl")):
        assert json.loads(cli("score", *files, "--json"))["f1"] == 100


@pytest.mark.parametrize("name", ["frames", "propbank", "conll2012", "conll09"])
def test_files_in_two_formats_are_scored_against_each_other(name):
    write_split("gold", "toy:dev", name)
    write_split("system", "toy:dev", "jsonl")
    assert json.loads(cli("score", "gold", "system", "--json"))["f1"] == 100


def test_spans_alone_are_not_scored_against_heads_alone():
    write_split("gold", "toy:dev", "conll2012")
    write_split("system", "toy:dev", "conll09")
    assert "do not both mark spans, or heads" in cli("score", "gold", "system", code=1)


def test_arguments_that_the_gold_left_out_are_not_mistakes():
    sentence = "> I ate it then\n{}eat.01 verb: {}\n"
    Path("gold.frames").write_text(sentence.format("@some arguments\n", "[A0 I] [V ate] it then"))
    for system, f1 in (("[A0 I] [V ate] [A1 it] then", 100), ("[A1 I] [V ate] it then", 0)):
        Path("system.frames").write_text(sentence.format("", system))
        assert json.loads(cli("score", "gold.frames", "system.frames", "--json"))["f1"] == f1


@pytest.mark.parametrize("name", [name for name in FORMATS if name != "conll05"])
def test_a_file_says_which_of_its_layers_are_partial(name):
    golds = [
        replace(random_gold(random.Random(5)), marks_every_predicate=p, marks_every_argument=a)
        for p in (False, True)
        for a in (False, True)
    ]
    Path("file").write_text("".join(written(golds, name)))
    flags = [(gold.marks_every_predicate, gold.marks_every_argument) for gold in load_gold("file")]
    assert flags == [(False, False), (False, True), (True, False), (True, True)]


def test_jsonl_keeps_factuality_and_documents_that_share_an_id():
    frames = [{"predicate": 0, "factuality": -0.5, "arguments": []}]
    write_rows(
        "a.jsonl",
        *({"doc_id": "7", "doc_key": k, "tokens": ["Go"], "frames": frames} for k in "aab"),
    )
    golds = load_gold("a.jsonl")
    assert [gold.document for gold in golds] == ["7", "7", "7 (b)"]
    assert golds[0].sentence.frames[0].factuality == -0.5


def test_a_file_with_no_predicate_is_an_error(caplog):
    Path("gold").mkdir()
    Path("gold/none.frames").write_text("> The goat ate hay .\n")
    none = "gold/none.frames"
    Path("goat.conll").write_text(GOAT)
    for command in (["evaluate", none], ["score", none, none], ["score", "goat.conll", none]):
        assert f"{none}: no predicate is marked" in cli(*command, code=1)
    Path("gold/goat.conll").write_text(GOAT)
    assert frames_in("gold") == EATS
    assert "1 of the 2 files" in caplog.text


@pytest.mark.parametrize(
    ("name", "content", "layout"),
    [
        ("a.conllup", "1\teat.01\tA0:2\tA0:1-2\n", "CoNLL-U Plus"),
        ("a.conllu", "# global.columns = ID UP:PRED\n1\teat.01\n", "CoNLL-U Plus"),
        ("train.closed", "1 Goats goat NNS NNS Goats goat NNS 2 SBJ _ A0\n", "CoNLL-2008"),
        ("a.conll09", "1 Eat eat VB VB Eat eat VB 0 ROOT eat.01 _\n", "CoNLL-2008"),
        ("a.props", "a.parse 0 2 gold eat-v eat.01 ----- 0:1-ARG0 2:0-rel\n", "pointers"),
        ("a.conllu", "1\tEat\teat\tVERB\tVB\t_\t0\troot\t_\t_\n", "plain CoNLL-U"),
    ],
)
def test_a_layout_that_we_do_not_read_is_refused_by_name(name, content, layout):
    Path(name).write_text(content)
    assert layout in cli("evaluate", name, code=1)
    assert layout in cli("score", name, name, code=1)
