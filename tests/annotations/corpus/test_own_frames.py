"""The user's own frame files, and models that take them without training."""

import json
import logging
from pathlib import Path

import pytest
import safetensors.numpy

import raysrl
from raysrl.annotations.corpus.splits import load_lexicon
from raysrl.api import locate
from raysrl.core.errors import RaysrlError
from raysrl.core.lexicon import find_roleset, lexicon_from_json, lexicon_to_json
from tests.support.agreement import assert_engines_agree
from tests.support.annotations import frame_file
from tests.support.commands import cli

LILT = frame_file("lilt", "lilt.77", "sing out", (0, "singer"), (1, "song"), ("M", "where"))
MODERN = """<frameset><predicate lemma="florp"><roleset id="florp.01" name="shove">
<aliases><alias pos="v">florp</alias><alias pos="n">florpage</alias></aliases>
<roles><role n="0" f="pag" descr="shover"/><role n="1" f="ppt" descr="thing shoved"/></roles>
</roleset></predicate></frameset>"""


@pytest.fixture
def warned(caplog, monkeypatch):
    monkeypatch.setattr(logging.getLogger("raysrl"), "propagate", True)
    return caplog


def write(files):
    for name, content in files.items():
        Path(name).parent.mkdir(exist_ok=True)
        Path(name).write_bytes(content if isinstance(content, bytes) else content.encode())


def test_both_layouts_load_and_a_broken_file_is_named_and_skipped(warned):
    laughs = "".join(f'<!ENTITY e{n + 1} "{f"&e{n};" * 10}">' for n in range(10))
    write(
        {
            "f/lilt.XML": "\ufeff" + LILT.replace("\n", "\r\n"),
            "f/florp.xml": MODERN.encode("utf-16"),
            "f/cut.xml": LILT[:-25],
            "f/other.xml": "<notes/>",
            "f/huge.xml": " " * 2**23 + LILT,
            "f/laughs.xml": f'<!DOCTYPE a [<!ENTITY e0 "ha">{laughs}]><a>&e10;</a>',
            "f/frameset.dtd": "not a frame file",
        }
    )
    lexicon = load_lexicon(["f"])
    assert {sense: list(each.roles) for sense, each in lexicon.items()} == {
        "florp.01": ["ARG0", "ARG1"],
        "lilt.77": ["ARG0", "ARG1"],
    }
    assert [message.partition(": skipped")[0] for message in warned.messages] == [
        *("f/cut.xml:7", "f/huge.xml:1", "f/laughs.xml:1", "f/other.xml:1")
    ]
    with pytest.raises(RaysrlError, match="no such frame file"):
        load_lexicon(["nowhere"])


def test_a_noun_keeps_its_own_roles_and_the_first_source_wins():
    write(
        {
            "nouns/work.xml": frame_file(
                "work", "work.01", "opus", (0, "author"), source="verb-x.01"
            ),
            "verbs/work.xml": frame_file("work", "work.01", "toil", (0, "toiler")),
            "later/work.xml": frame_file("work", "work.01", "labour", (0, "labourer")),
            "later/lilt.xml": LILT,
        }
    )
    lexicon = load_lexicon(["verbs", "nouns", "later"])
    found = [find_roleset(lexicon, "work.01", kind).definition for kind in ("verb", "noun", None)]
    assert (found, "lilt.77" in lexicon) == (["toil", "opus", "toil"], True)
    assert lexicon_from_json(lexicon_to_json(lexicon).encode()) == lexicon


def test_the_older_releases_load(reference_data, warned):
    folder = reference_data / "frames-legacy"
    first, ontonotes = (
        load_lexicon([str(folder / f"{name}.tar.gz")]) for name in ("propbank-1.0", "ontonotes-5")
    )
    assert (len(first), len(ontonotes), warned.messages) == (4658, 8751, [])
    noun, verb = (find_roleset(ontonotes, "work.01", kind) for kind in ("noun", "verb"))
    assert (len(noun.roles), len(verb.roles)) == (6, 5)
    with pytest.raises(RaysrlError, match="holds no frame file"):
        load_lexicon([str(folder / "malformed")])
    named = [Path(message.partition(": skipped")[0]).name for message in warned.messages]
    assert named == ["check.xml:304", "rend.xml:38"]


def test_a_trained_model_labels_new_senses_and_keeps_the_old(toy_model):
    write({"f/lilt.xml": LILT})
    words = [["The", "nurse", verb, "the", "lamp", "."] for verb in ("lilted", "lifted")]
    plain, extended = raysrl.load(toy_model), raysrl.load(toy_model, frames="f")
    before, after = (each.label_tokens(words, [[2], [2]]) for each in (plain, extended))
    (new,) = after[0].frames
    assert (before[0].frames[0].sense, new.sense, new.definition) == (None, "lilt.77", "sing out")
    assert after[1].frames[0].score == before[1].frames[0].score
    assert plain.digest != extended.digest == raysrl.load(toy_model, frames=[Path("f")]).digest
    assert_engines_agree(locate(toy_model, ["f"]).load())
    assert (
        extended.digest
        == json.loads(cli("evaluate", "toy:dev", "--model", toy_model, "--frames", "f", "--json"))[
            "model"
        ]
    )


@pytest.mark.integration
def test_the_starter_finds_the_roles_of_a_verb_that_it_never_saw():
    # A toy model has met too few definitions to carry its roles over to new ones.
    write({"f/florp.xml": MODERN})
    words = ["The", "nurse", "florped", "the", "door", "."]
    (frame,) = raysrl.load(frames="f").label_tokens([words], [[2]])[0].frames
    assert frame.sense == "florp.01"
    assert [(each.text, each.definition) for each in frame.arguments] == [
        ("The nurse", "shover"),
        ("the door", "thing shoved"),
    ]


def test_a_new_definition_gets_the_vector_that_training_would_have_given_it(toy_model):
    write({"f/lift.xml": frame_file("lift", "lift.99", "raise something")})
    bundle = locate(toy_model, ["f"]).load()
    tensors = safetensors.numpy.load(bundle.files["weights.safetensors"])
    senses = [bundle.spec.inventory.numbers[sense] for sense in ("lift.01", "lift.99")]
    rows = tensors["senses.definitions.of_sense"][senses]
    old, new = tensors["senses.definitions.vectors"][rows].astype(int)
    assert rows[0] != rows[1]
    assert abs(old - new).max() <= 1 < abs(old).max()
