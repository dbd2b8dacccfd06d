"""The Labeler as Python programs use it."""

import multiprocessing
import pickle
import shutil
from itertools import count, islice

import pandas
import pyarrow as pa
import pytest

import raysrl

TEXTS = ["The pilot pushed the gate.", "", "The nurse lifted the lamp. The wind turned the cart."]


@pytest.fixture(scope="module")
def labeler(toy_model):
    return raysrl.load(toy_model, threads=2)


def test_ids_name_the_documents(labeler):
    assert [each.id for each in labeler(TEXTS)] == ["0", "1", "2"]
    assert [each.id for each in labeler(TEXTS, ids=["a", 7, "a"])] == ["a", "7", "a"]
    with pytest.raises(ValueError, match="ids has 1 values for 3 texts"):
        labeler(TEXTS, ids=["a"])


def test_split_says_where_sentences_end(labeler):
    def sentences(split):
        return len(labeler(["It fell. It broke\nand it burned."], split=split)[0].sentences)

    assert [sentences(split) for split in ("auto", "lines", "none")] == [2, 2, 1]
    with pytest.raises(ValueError, match="split must be one of"):
        sentences("line")


@pytest.mark.parametrize("make", [dict, pandas.DataFrame, pa.table])
def test_a_table_or_mapping_is_refused_with_advice(labeler, make):
    table = make({"id": ["a", "b", "c"], "text": TEXTS})
    with pytest.raises(TypeError, match=r"as in labeler\("):
        labeler(table)
    assert labeler(table["text"], ids=table["id"]) == labeler(TEXTS, ids="a b c".split())


def test_a_stream_reads_only_a_little_ahead(labeler):
    numbers = count()
    endless = (TEXTS[number % 3] for number in numbers)
    assert list(islice(labeler.stream(endless), 300)) == labeler(TEXTS * 100)
    assert next(numbers) < 10_000


def test_threads_and_batches_do_not_change_a_long_document(labeler, toy_model):
    text = "The <b>pilot</b> pushed the ga-\nte at dawn. " * 2000
    (document,) = labeler([text])
    assert document == raysrl.load(toy_model, threads=1)([text])[0]
    found = {
        tuple(text[a.char_start : a.char_end] for a in sentence.frames[0].arguments)
        for sentence in document.sentences
    }
    assert found == {("The <b>pilot", "the ga-\nte", "at dawn")}


def test_proto_roles_can_be_left_out(labeler):
    def arguments(**options):
        return labeler(TEXTS, **options)[0].sentences[0].frames[0].arguments

    assert [(a.text, a.proto_roles, a.proto_ratings) for a in arguments(proto_roles=False)] == [
        (a.text, None, None) for a in arguments()
    ]
    assert arguments()[0].proto_roles["volition"] > 0.5


def test_documents_fit_the_arrow_schema(labeler):
    documents = labeler(TEXTS)
    table = pa.Table.from_pylist([each.to_dict() for each in documents], labeler.arrow_schema)
    (frame,) = raysrl.Document.from_dict(table.to_pylist()[0]).sentences[0].frames
    expected = documents[0].sentences[0].frames[0].arguments[0]
    assert frame.arguments[0].proto_roles == pytest.approx(expected.proto_roles)
    assert set(table.to_pylist()[0]["sentences"][0]) == set(documents[0].to_dict()["sentences"][0])


@pytest.mark.integration
@pytest.mark.parametrize("method", ["spawn", "fork"])
def test_a_labeler_goes_through_a_process_pool(labeler, method):
    expected = labeler(TEXTS)
    with multiprocessing.get_context(method).Pool(1) as pool:
        assert pool.map(labeler, [TEXTS, TEXTS]) == [expected, expected]


@pytest.mark.integration
def test_datasets_map_ships_and_caches_a_labeler(toy_model, monkeypatch):
    monkeypatch.setenv("HF_DATASETS_OFFLINE", "1")
    import datasets

    def mapped(labeler):
        def senses(rows):
            found = labeler(rows["text"])
            return {"senses": [[f.sense for s in d.sentences for f in s.frames] for d in found]}

        return datasets.Dataset.from_dict({"text": TEXTS}).map(senses, batched=True, num_proc=2)

    first, second = mapped(raysrl.load(toy_model)), mapped(raysrl.load(toy_model))
    assert list(first["senses"]) == [["push.01"], [], ["lift.01", "turn.01"]]
    assert first._fingerprint == second._fingerprint != mapped(raysrl.load())._fingerprint


def test_a_pickle_is_small_and_refuses_another_model(toy_model, weak_model, tmp_path):
    stored = pickle.dumps(raysrl.load(shutil.copytree(toy_model, tmp_path / "model")))
    assert len(stored) < 1000
    shutil.copytree(weak_model, tmp_path / "model", dirs_exist_ok=True)
    with pytest.raises(raysrl.RaysrlError, match="is now model"):
        pickle.loads(stored)
    assert b"starter" not in pickle.dumps(raysrl.load())
