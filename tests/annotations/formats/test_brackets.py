"""The `.frames` format: it gives back what was written, and names each slip with its line."""

import codecs
import io
import re
from dataclasses import replace
from itertools import pairwise
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from raysrl.annotations.corpus.splits import load_gold
from raysrl.annotations.formats import bracket_reader
from raysrl.annotations.formats.catalogue import written
from raysrl.core.annotation import (
    KINDS,
    Frame,
    GoldSentence,
    argument_over,
    sentence_from_words,
    with_frames,
    words_of,
)
from raysrl.core.errors import RaysrlError
from raysrl.core.lexicon import Alias, Role, Roleset
from tests.support.annotations import ROLES

CLEAN = """\
@document notes/a.txt
> The cook cut the leeks up .
cut_up.06 verb: [ARG0 The *cook] [V cut] [ARG1 the *leeks] [C-V up] .
    # a comment

> Nothing but fog .
"""
ODD = ["[", "]", "[V", "*", "*a", "\\", "\\[", "\\u{20}", "#", ">", "@", ":", "?", '"', "", " "]
ODD += ["a b", "\t", "\r\n", "\ufeff", "\xa0", "\u2028", "\x85", "\ud83d", "e\u0301", "😀", "a.01"]
texts = st.lists(st.sampled_from(ODD) | st.text(max_size=3), max_size=3).map("".join)
names = texts.filter(bool)
# Each is what some editor does to a file that it opens and saves.
EDITORS = {
    "as written": str,
    "BOM and CRLF": lambda text: "\ufeff" + text.replace("\n", "\r\n"),
    "CR": lambda text: text.replace("\n", "\r"),
    "trimmed": lambda text: re.sub(r"(?m)[^\S\n]+$", "", text).strip(),
    "indented": lambda text: text.replace("\n", " \t\n\t"),
    "tabs": lambda text: text.replace(" ", "\t"),
    "no-break spaces": lambda text: text.replace(" ", " \xa0"),
    "no blank lines": lambda text: text.replace("\n\n", "\n"),
    "double spaced": lambda text: text.replace("\n", "\n\n"),
}


@st.composite
def golds(draw):
    sentence = sentence_from_words(draw(st.lists(texts, min_size=1, max_size=6)))
    places, frames = range(len(sentence.tokens)), []
    for predicate in sorted(draw(st.sets(st.sampled_from(places), max_size=2))):
        cuts = sorted({0, len(places), *draw(st.sets(st.sampled_from(places)))})
        arguments = tuple(
            argument_over(
                sentence,
                draw(st.sampled_from([*ROLES, "SU"])),
                start,
                end,
                draw(st.none() | st.integers(start, end - 1)),
            )
            for start, end in pairwise(cuts)
            if draw(st.booleans())
        )
        frames.append(
            Frame(
                predicate=predicate,
                particles=tuple(sorted(draw(st.sets(st.sampled_from(places))) - {predicate})),
                lemma=draw(texts),
                sense=draw(st.none() | st.just("go.01") | names),
                kind=draw(st.sampled_from([None, *KINDS])),
                arguments=arguments,
            )
        )
    return GoldSentence(
        document=draw(texts),
        sentence=with_frames(sentence, frames),
        marks_every_predicate=draw(st.booleans()),
        marks_every_argument=draw(st.booleans()),
    )


def read(text):
    return [each.gold for each in bracket_reader.read(io.BytesIO(text.encode()), "x")]


@settings(max_examples=100, derandomize=True, deadline=None, database=None)
@given(st.lists(golds(), max_size=3), texts)
def test_what_is_written_reads_back_however_an_editor_saves_it(sentences, definition):
    lexicon = {"go.01": Roleset("go.01", definition, (), {"ARG0": Role(definition, "")})}
    text = "".join(written(sentences, "frames", lexicon))
    for save in EDITORS.values():
        assert read(save(text)) == sentences


def test_a_file_written_by_hand_may_be_loose():
    loose = (
        "@Document  notes/a.txt\n>The cook cut the leeks up .\n"
        "cut_up.06 Verb :[a0 The *cook][ v cut ] [arg1 the *leeks] [c-v up] *.\n> Nothing but fog ."
    )
    assert read(loose) == read(CLEAN)


def test_what_a_line_leaves_out_is_unknown():
    (gold,) = read("> Stir it well\n@some arguments\n?: [V Stir] [ARG1 it] well")
    (frame,) = gold.sentence.frames
    assert (frame.sense, frame.kind, frame.lemma, frame.arguments[0].head) == (None, None, "", None)
    assert (gold.marks_every_predicate, gold.marks_every_argument) == (True, False)


@pytest.mark.parametrize(
    ("old", "new", "fault"),
    [
        ("*cook]", "*cook", "3: [ARG0 is not closed before [ARG1 opens"),
        ("up]", "up", "3: [C-V is never closed"),
        ("[ARG0 ", "", "3: the ] after 'cook' closes nothing"),
        ("*leeks", "*leaks", "3: has 'leaks' where the sentence on line 2 has 'leeks'"),
        ("[ARG1 the", "[ARG1", "3: has 'leeks' where the sentence on line 2 has 'the'"),
        ("up] .", "up] . Yes", "3: has 'Yes' where the sentence on line 2 has ended"),
        (" [C-V", "\n[C-V", "3: stops before 'up'"),
        ("ARG1", "ARGM-TPM", "3: 'ARGM-TPM' is not a role; did you mean ARGM-T"),
        ("[ARG1 the", "[the", "3: 'the' is not a role"),
        ("[V cut]", "cut", "3: a frame has one [V predicate], and this has 0"),
        ("C-V", "V", "3: a frame has one [V predicate], and this has 2"),
        ("The *cook", "*The *cook", "3: ARG0 has two heads"),
        ("[V cut]", "[ARG2] [V cut]", "3: [ARG2] has no words"),
        ("verb:", "verb", "3: a frame takes one line"),
        ("verb", "vreb", "3: 'vreb' is none of verb"),
        ("cut_up.06", "cut", "3: 'cut' is not a sense"),
        ("# a comment", "?: The cook [V cut] the leeks up .", "4: 'cut' has a frame already"),
        ("# a comment", "@all", "4: '@all' is none of"),
        ("# a comment", "@heads only", "3: with @heads only"),
        ("> Nothing", "Nothing", "6: a frame takes one line"),
        ("fog", "\\u{ffffff}", "6: \\u{ffffff} is no character"),
        ("fog", "fog " * 5000, "6: a sentence has 1 to 5,000 words"),
        ("@document", "My notes on", "1: a sentence starts with >"),
    ],
    ids=lambda value: value[:20],
)
def test_a_slip_is_named_with_its_line(old, new, fault):
    Path("x.frames").write_text(CLEAN.replace(old, new))
    with pytest.raises(RaysrlError, match=f"^x.frames:{re.escape(fault)}"):
        load_gold("x.frames")


@pytest.mark.parametrize("encoding", ["utf-16-le", "utf-16-be"])
def test_notepads_unicode_is_named(encoding):
    Path("x.frames").write_bytes(codecs.encode("\ufeff" + CLEAN, encoding))
    with pytest.raises(RaysrlError, match=r"^x\.frames:1: not UTF-8"):
        load_gold("x.frames")


def test_the_rolesets_meanings_and_its_rivals_are_comments():
    def roleset(sense, words, definition, **roles):
        own = {label: Role(meaning, "") for label, meaning in roles.items()}
        return sense, Roleset(sense, definition, (Alias(words, "v"),), own)

    lexicon = dict(
        [
            roleset("cut_up.06", "cut_up", "make pieces", ARG0="cutter", ARG2="the pieces"),
            roleset("cut.01", "cut", "slice"),
            roleset("cut_off.04", "cut_off", "interrupt"),
        ]
    )
    gold = replace(read(CLEAN)[0], document="a")
    assert "".join(written([gold], "frames", lexicon)).splitlines()[-4:] == [
        f"> {' '.join(words_of(gold.sentence))}",
        CLEAN.splitlines()[2],
        "    # cut_up.06 = make pieces; ARG0 = cutter; ARG2 = the pieces",
        "    # or cut.01 = slice",
    ]
