"""The annotation formats: what each keeps, the ways people save them, and their faults."""

import gzip
import json
import random
from pathlib import Path

import pytest

from raysrl.annotations.corpus.own_files import format_of, read_sentences
from raysrl.annotations.corpus.splits import load_gold
from raysrl.annotations.formats.catalogue import FORMATS, written
from raysrl.core.annotation import words_of
from raysrl.core.errors import RaysrlError
from tests.support.annotations import random_gold, write_split
from tests.support.commands import cli
from tests.support.silver import put

KEEPS = {
    "jsonl": {"words", "sense", "kind", "particles", "spans", "heads"},
    "conll09": {"words", "sense", "kind", "heads"},
    "conllu": {"words", "sense", "kind", "particles", "heads"},
    "conll2012": {"words", "sense", "kind", "particles", "spans"},
    "propbank": {"words", "sense", "kind", "particles", "spans"},
    "frames": {"words", "sense", "kind", "particles", "spans", "heads"},
    "conll05": {"particles", "spans"},
}
COLUMN_FORMATS = [name for name in FORMATS if name not in ("jsonl", "frames")]
PROPS = "-  (A0*\n-  *)\nsing  (V*)\n\n-\n"


def kept(gold, layers):
    def of_frame(frame):
        return {
            "sense": frame.sense,
            "kind": frame.kind,
            "particles": frame.particles,
            "spans": [(a.role, a.start, a.end) for a in frame.arguments],
            "heads": [(a.role, a.head) for a in frame.arguments],
        }

    words = words_of(gold.sentence)
    return words if "words" in layers else len(words), [
        (frame.predicate, frame.lemma, {k: v for k, v in of_frame(frame).items() if k in layers})
        for frame in gold.sentence.frames
    ]


def read(path, name):
    return [kept(each.gold, KEEPS[name]) for each in read_sentences(str(path), name)]


@pytest.mark.parametrize("name", FORMATS)
def test_what_is_written_reads_back_and_is_recognised(name):
    for seed in range(30):
        generator = random.Random(seed)
        golds = [random_gold(generator, f"document {index // 3}") for index in range(10)]
        Path("file.txt").write_text("".join(written(golds, name)))
        assert read("file.txt", name) == [kept(gold, KEEPS[name]) for gold in golds]
        assert format_of("file.txt") == name


@pytest.mark.parametrize("name", COLUMN_FORMATS)
@pytest.mark.parametrize(
    "save",
    [
        lambda text: "\ufeff" + text.replace("\n", "\r\n"),
        lambda text: text.replace("\n", "\r"),
        lambda text: "\n \n" + text.replace("\n\n", "\n\t\n\n").rstrip(),
        lambda text: text.replace("\t", "   "),
        lambda text: text.replace("\n", "\t\n"),
        lambda text: text.replace("ARG", "A").replace("A0", "a0").replace("AM-TMP", "argm-tmp"),
    ],
    ids=["BOM and CRLF", "CR", "blank lines", "spaces", "trailing tabs", "role spellings"],
)
def test_a_file_as_people_save_it_reads_the_same(name, save):
    write_split("clean", "toy:dev", name)
    Path("saved").write_bytes(save(Path("clean").read_text()).encode())
    assert read("saved", name) == read("clean", name)
    assert format_of("saved") == name


@pytest.mark.parametrize("name", COLUMN_FORMATS)
def test_a_title_a_lost_cell_or_a_stray_blank_line_is_refused_by_line(name):
    write_split("clean", "toy:dev", name)
    lines = Path("clean").read_text().splitlines()
    last = lines.index("") - 1
    for number, damaged in [
        ("[12]", ["My gold data for the spring", *lines]),
        (last + 1, [*lines[:last], lines[last].rpartition("\t")[0], *lines[last + 1 :]]),
        (f"[1-{last}]", [*lines[: last - 2], "", *lines[last - 2 :]]),
    ]:
        Path("bad").write_text("\n".join(damaged))
        with pytest.raises(RaysrlError, match=f"^bad:{number}: "):
            read("bad", name)


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (PROPS.replace("*)\nsing", "*\nsing"), "x.props:1: ARG0 in column 2 is never closed"),
        (PROPS.replace("(A0*", "*"), "x.props:2: column 2 closes a span that is not open"),
        (PROPS.replace("(V*)", "V"), "x.props:3: 'V' is not like"),
        (PROPS.replace("A0", "?"), "x.props:1: '?' is not a role"),
        ("-\n" * 6000, "x.props:5001: a sentence may have 5,000 rows"),
        (PROPS, "x.props:1: has roles but no words; put them in x.words"),
        ("\n", "x.props: holds no sentences"),
    ],
    ids=lambda value: value[-20:],
)
def test_bad_props_are_named_with_their_fault(content, cause):
    Path("x.props").write_text(content)
    assert cause in cli("evaluate", "x.props", code=1)


def test_other_bytes_are_named_with_their_fault():
    Path("a.conll09").write_text(PROPS, encoding="utf-16")
    Path("b.props.gz").write_bytes(gzip.compress(PROPS.encode())[:-9])
    Path("c.txt").write_text("Just some prose.")
    assert "a.conll09:1: not UTF-8" in cli("evaluate", "a.conll09", code=1)
    assert "b.props.gz: not a whole gzip file" in cli("evaluate", "b.props.gz", code=1)
    assert "c.txt: its first row is in no format" in cli("evaluate", "c.txt", code=1)


def test_props_take_their_words_from_beside_them_or_from_earlier_columns():
    Path("x.props.gz").write_bytes(gzip.compress(PROPS.encode()))
    Path("x.words.gz").write_bytes(gzip.compress(b"The\nchoir\nsang\n\n-LRB-\n"))
    Path("pasted").write_text(
        "The DT (S(NP* * - - (A0*\nchoir NN *) (ORG*) - - *)\nsang VBD (VP*)) * 01 sing (V*)\n\n"
        "-LRB- -LRB- (X*) * - -\n"
    )
    for name, sense in (("x.props.gz", None), ("pasted", "sing.01")):
        first, second = (gold.sentence for gold in load_gold(name))
        (frame,) = first.frames
        assert (frame.sense, frame.arguments[0].text, second.text) == (sense, "The choir", "(")
    Path("x.words.gz").write_bytes(gzip.compress(b"The\nchoir\n"))
    with pytest.raises(RaysrlError, match=r"x\.props\.gz:1: this sentence has 3 words, and 2 at"):
        load_gold("x.props.gz")


def test_a_folder_is_read_by_endings_locally_and_on_s3(folder):
    write_split("part", "toy:dev", "conll2012")
    for name in ("a/one.v4_gold_conll", "b/two.gold_conll", "README"):
        put(f"{folder}/corpus/{name}", Path("part").read_bytes())
    assert len(load_gold(f"{folder}/corpus")) == 160


@pytest.mark.parametrize("name", FORMATS)
def test_what_parse_writes_scores_perfectly_against_itself(toy_model, name):
    text = "The pilot turned the gate over at dawn. The wind and the lamp."
    Path("out").write_text(cli("parse", text, "--model", toy_model, "--format", name))
    scores = json.loads(cli("score", "out", "out", "--json"))
    assert (scores["f1"], list(scores["roles"])) == (100, ["A0", "A1", "AM-TMP"])
    if name != "conll05":
        scores = json.loads(cli("evaluate", "out", "--model", toy_model, "--json"))
        assert [scores[layer] and scores[layer]["f1"] for layer in ("spans", "heads")] == [
            100 if layer in KEEPS[name] else None for layer in ("spans", "heads")
        ]


def test_the_published_samples_load(reference_data):
    universal = load_gold(str(reference_data / "formats/en_ewt-up-dev.conllu"))
    assert (len(universal), sum(len(each.sentence.frames) for each in universal)) == (2002, 4977)
    assert sum(not each.marks_every_predicate for each in universal) == 28
    ontonotes = load_gold(str(reference_data / "formats/dkpro-sample.conll2012"))
    (frame,) = ontonotes[0].sentence.frames
    assert (frame.sense, [(a.role, a.start, a.end) for a in frame.arguments]) == (
        "go.02",
        [("ARG0", 0, 1), ("ARG1", 4, 5)],
    )
