"""The table's two versions, to and from a batch's columns."""

import io
from dataclasses import replace
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from raysrl.annotations.formats.dictionaries import sentence_from_dict
from raysrl.core.annotation import (
    Distributions,
    Frame,
    argument_over,
    corrected_kind,
    sentence_from_words,
    with_frames,
)
from raysrl.core.columns import Labelled, Tokens, bounds_of
from raysrl.core.errors import RaysrlError
from raysrl.core.objects import frames_in
from raysrl.silver.schema import Origin, kept_names, silver_schema, silver_table, silver_writer
from raysrl.silver.sentences import distributions_in, sentences_in
from raysrl.silver.upgrading import rated_properties, upgraded

(RELEASED,) = (Path(__file__).parents[1] / "stored/1/silver").glob("*.parquet")
ORIGINS = [Origin("a", "k0", "file:///x", ("en",)), Origin("a", "k1", "file:///x", (None,))]


def sentences(rated):
    first = sentence_from_words(["Zoë", "called", "the", "𝔤ame", "off"])
    ratings = {"volition": 0.75, "moved": 0.25} if rated else None
    arguments = (
        argument_over(first, "ARG0", 0, 1, 0, proto_roles=ratings, proto_ratings=ratings),
        argument_over(first, "ARG1", 2, 4, 3, definition="thing", score=0.5),
    )
    frame = Frame(predicate=1, lemma="call", sense=None, kind="verb")
    frames = [replace(frame, particles=(4,), arguments=arguments, factuality=-0.5), frame]
    return [replace(sentence_from_words(["日本語"]), english=False), with_frames(first, frames)]


def labelled(made):
    shifts = -bounds_of(len(each.text) for each in made)[:-1]
    spans = [
        (t.start - shift, t.end - shift)
        for s, shift in zip(made, shifts, strict=True)
        for t in s.tokens
    ]
    tokens = Tokens(
        "".join(each.text for each in made),
        *np.array(spans).T,
        [""],
        np.zeros(len(spans), int),
        bounds_of(len(each.tokens) for each in made),
        np.arange(len(made)),
        np.zeros(len(made), int),
        shifts,
        np.array([each.english for each in made]),
    )
    return Labelled(tokens, frames_in(made, ["volition", "moved"]))


def stored(table):
    with silver_writer(file := io.BytesIO(), table.schema) as writer:
        writer.write_table(table)
    return pq.read_table(file)


@pytest.mark.parametrize(
    ("properties", "rated"), [(["moved", "volition"], True), (["moved"], False), ([], False)]
)
def test_sentences_come_back_from_the_table(properties, rated):
    made = sentences(rated)
    table = silver_table(silver_schema(properties, ["lang"]), "m", ORIGINS, labelled(made))
    table.validate(full=True)
    table = stored(table)
    assert sentences_in(table) == list(map(sentence_from_dict, table.to_pylist())) == made
    assert sentences_in(table.slice(1)) == made[1:]
    assert table.select(["doc_key", "lang"]).to_pydict() == {
        "doc_key": ["k0", "k1"],
        "lang": ["en", None],
    }


def test_distributions_come_back_from_the_table():
    soft = [Distributions(), Distributions([(1, "verb", 1.0)], [], [(1, "ARG0", 0, 1, 0.5)])]
    tokens, frames, _ = labelled(sentences(False))
    batch = Labelled(tokens, replace(frames, distributions=soft))
    table = stored(silver_table(silver_schema([], ["lang"], True), "m", ORIGINS, batch))
    assert distributions_in(table) == [Distributions([], [], []), soft[1]]
    assert distributions_in(table.drop_columns("distributions")) == [None, None]


def test_a_huge_kept_value_is_not_copied_for_each_sentence():
    tokens, frames, _ = labelled([sentence_from_words(["Go"])] * 3000)
    batch = Labelled(replace(tokens, documents=np.zeros(3000, int)), frames)
    origins = [Origin("a", "k", "s", ("x" * 2**20,))]
    table = silver_table(silver_schema([], ["html"]), "m", origins, batch)
    assert table.get_total_buffer_size() < 2**21


def test_version_1_is_upgraded_whole():
    old = pq.read_table(RELEASED)
    properties = rated_properties(old["frames"].combine_chunks())
    new = stored(upgraded(old, properties, "shard"))
    expected = [
        with_frames(each, (replace(f, kind=corrected_kind(f.kind, f.sense)) for f in each.frames))
        for each in map(sentence_from_dict, old.to_pylist())
    ]
    assert any(a.proto_roles for each in expected for f in each.frames for a in f.arguments)
    assert sentences_in(new) == expected
    assert new.schema == silver_schema(properties, old.column_names[9:])
    plain = [name for name in old.column_names if name != "frames"]
    assert new.select(plain).to_pylist() == old.select(plain).to_pylist()


def test_version_1_documents_with_one_id_get_their_own_keys_in_any_batches():
    old = pq.read_table(RELEASED).take([0] * 4)
    old = old.set_column(1, "sentence_index", pa.array([0, 1, 0, 1], pa.int32()))
    keys = [upgraded(old.slice(row, 1), [], "s", row)["doc_key"][0].as_py() for row in range(4)]
    assert keys == upgraded(old, [], "s")["doc_key"].to_pylist() == ["s-0", "s-0", "s-2", "s-2"]


def test_kept_columns_never_hide_the_tables_own():
    names = kept_names(["English", "input_english", "lang"])
    assert names == ["input_input_English", "input_english", "lang"]
    with pytest.raises(RaysrlError, match="already has a column"):
        kept_names(["Source"])
