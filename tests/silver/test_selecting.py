"""Choosing the sentences to correct, or to give to a teacher."""

import json
import random
import tracemalloc
from collections import Counter
from itertools import chain
from pathlib import Path

import numpy as np
import pyarrow as pa
import pytest

from raysrl.annotations.corpus.splits import load_gold, load_split
from raysrl.core.annotation import sentence_from_words
from raysrl.silver.selection import minhash, selecting
from raysrl.silver.selection.selecting import Wanted, best_of, valued_candidates
from tests.support.commands import cli
from tests.support.silver import label


def some_words(seed, size=12):
    return ["".join(random.Random(f"{seed}/{i}").choices("abcdefgh", k=6)) for i in range(size)]


def row(seed, score=0.9, sense=None, source="a", words=None, english=True):
    frame = {"sense": sense or f"s{seed}.01", "lemma": "s", "score": score}
    return {
        "doc_key": f"{source}-{seed}",
        "source": source,
        "english": english,
        "tokens": [{"text": word} for word in words or some_words(seed)],
        "frames": [frame | {"arguments": [{"score": score}]}],
    }


def choose(tables, wanted):
    return best_of(valued_candidates(tables, wanted), wanted)


def chosen(rows, *wanted, at_a_time=50, **options):
    tables = (pa.Table.from_pylist(rows[i : i + at_a_time]) for i in range(0, len(rows), at_a_time))
    return choose(tables, Wanted(*wanted, **options))["row"].tolist()


def test_the_least_sure_sentences_are_chosen():
    rows = [row(i, 0.4 if i % 10 == 3 else 0.95) for i in range(100)]
    assert chosen(rows, 10) == list(range(3, 100, 10))
    assert chosen(rows, 10, at_random=True) != chosen(rows, 10)


def test_the_choice_is_varied_in_predicate_and_source():
    rows = [row(i, 0.5, "say.01") for i in range(100)] + [row(i, 0.6) for i in range(100, 110)]
    assert Counter(rows[i]["frames"][0]["sense"] for i in chosen(rows, 10))["say.01"] <= 3
    rows = [row(i, 0.5) for i in range(100)] + [row(i, 0.55, source="b") for i in range(100, 200)]
    assert Counter(rows[i]["source"] for i in chosen(rows, 20))["b"] >= 5


def test_phrasal_and_unknown_senses_come_first():
    rows = [row(i) for i in range(10)] + [row(10, sense="call_off.06"), row(11)]
    rows[11]["frames"][0]["sense"] = None
    assert chosen(rows, 2) == [10, 11]


def test_near_repeats_cannot_crowd_out_the_rest(monkeypatch):
    monkeypatch.setattr(selecting, "_SMALLEST_POOL", 20)
    form = some_words("form")
    repeats = [row(i, 0.1, words=[*form, some_words(i)[0], str(i)]) for i in range(500)]
    picks = chosen([*(row(i) for i in range(9)), *repeats], 10)
    assert picks[:9] == list(range(9))
    assert len(picks) == 10


def test_sentences_that_share_only_common_words_are_no_repeats():
    sentences = [["The", "of", "a", ",", ".", *some_words(i, 7)] for i in range(1000)]
    signed = minhash.signatures(minhash.word_hashes(list(chain(*sentences))), np.full(1000, 12))
    assert minhash.repeats(signed).sum() <= 10


def test_excluded_and_foreign_sentences_are_never_chosen_and_fragments_last():
    rows = [row(0, 0.1), row(1, 0.1, english=False), row(2, 0.1, words=["Go"]), row(3)]
    excluded = [sentence_from_words([word.upper() for word in some_words(0)[1:]])]
    assert chosen(rows, 1, excluded=excluded) == [3]
    assert chosen(rows, 9, excluded=excluded) == [2, 3]


def test_memory_does_not_grow_with_the_corpus(monkeypatch):
    monkeypatch.setattr(selecting, "_SMALLEST_POOL", 100)
    tables = [pa.Table.from_pylist([row(f"{i}/{j}") for j in range(100)]) for i in range(40)]

    def peak(count):
        tracemalloc.start()
        words = choose(tables[:count], Wanted(600, "words"))["words"].sum()
        most = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        assert words == 600
        return most

    assert peak(40) < 1.5 * peak(8)


@pytest.fixture
def silver(toy_model, tmp_path):
    Path("text").mkdir()
    Path("text/a.txt").write_text("\n\n".join(gold.sentence.text for gold in load_split("toy:dev")))
    label(tmp_path / "text", tmp_path / "silver", toy_model)
    return "silver"


@pytest.mark.integration
def test_select_writes_the_models_guesses_in_the_format_that_the_ending_names(silver):
    for name in ("todo.frames", "todo.jsonl", "todo.txt"):
        cli("select", silver, "--count", 7, "--output", name)
    assert json.loads(cli("score", "todo.frames", "todo.jsonl", "--json"))["f1"] == 100
    lines = Path("todo.txt").read_text().splitlines()
    golds = load_gold("todo.frames")
    assert [each.replace(" ", "") for each in lines] == [
        gold.sentence.text.replace(" ", "") for gold in golds
    ]
    assert len(lines) == 7
    others = cli("select", silver, "--words=50", "--format=text", "--exclude=todo.frames")
    assert others
    assert set(others.splitlines()).isdisjoint(lines)


@pytest.mark.integration
def test_select_never_overwrites_corrections(silver):
    Path("todo.frames").write_text("a day's work")
    assert "may hold corrections" in cli("select", silver, "--output=todo.frames", code=1)
    assert Path("todo.frames").read_text() == "a day's work"
