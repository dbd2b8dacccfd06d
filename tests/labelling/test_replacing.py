"""Old rows are served until their replacements are stored, and an output keeps its model."""

import shutil
from contextlib import contextmanager

import pyarrow.parquet as pq
import pytest

from raysrl import api
from raysrl.files.storage.addresses import store_of
from raysrl.labelling.worker import ShardLabeler
from raysrl.silver.contents import Contents
from tests.support.commands import cli
from tests.support.environment import ROOT
from tests.support.silver import (
    in_this_process,
    job,
    jsonl,
    label,
    names_in,
    put,
    rows,
    texts,
    unfinished,
)


@pytest.fixture
def inputs(folder):
    for name in "abc":
        put(f"{folder}/in/{name}.jsonl", jsonl(name, 4))
    return f"{folder}/in"


@contextmanager
def polled(out, monkeypatch):
    """What a reader finds after each change to the store, and whether a swap was under way."""
    store, views, tables = store_of(out), [], {}

    def watched(real):
        def call(*arguments):
            real(*arguments)
            parts = [f"{out}/{name}" for name in names_in(out) if name.endswith(".parquet")]
            tables.update({each: pq.read_table(each) for each in parts if each not in tables})
            columns = ["doc_id", "sentence_index", "model"]
            seen = [tuple(r.values()) for x in parts for r in tables[x].select(columns).to_pylist()]
            views.append((sorted(seen), bool(Contents(out).manifest.retired)))

        return call

    with monkeypatch.context() as patch:
        patch.setattr("raysrl.files.storage.store.IO_THREADS", 1)
        for name in "upload", "move", "delete":
            patch.setattr(type(store), name, watched(getattr(type(store), name)))
        yield views


def keys(out):
    return sorted((doc_id, index, model) for doc_id, index, _, model, *_ in rows(out))


def check_views(views, old, new):
    assert {tuple(seen) for seen, in_swap in views if not in_swap} <= {tuple(old), tuple(new)}
    for seen, _ in views:
        assert len(set(seen)) == len(seen)
        assert set(seen) <= set(old) or set(seen) <= set(new)
    assert (views[0][0], views[-1][0]) == (old, new)


def test_a_reader_finds_the_old_set_or_the_new_during_a_relabel(
    inputs, folder, toy_model, weak_model, monkeypatch
):
    out = f"{folder}/out"
    label(inputs, out, toy_model, shard_bytes=700)
    old, relabel = keys(out), job(inputs, out, weak_model, relabel=True, shard_bytes=700)
    with polled(out, monkeypatch) as views:
        with pytest.raises(KeyboardInterrupt):
            relabel.run(unfinished)
        assert keys(out) == old
        report = relabel.run(in_this_process)
    assert (report.counts["documents"], report.removed.total()) == (8, 24)
    check_views(views, old, keys(out))
    assert len(names_in(f"{out}/_model")) == len(names_in(weak_model))


def test_a_reader_never_sees_a_row_twice_while_an_input_changes(
    inputs, folder, toy_model, monkeypatch
):
    out = f"{folder}/out"
    label(inputs, out, toy_model)
    old = keys(out)
    put(f"{inputs}/a.jsonl", jsonl("a", 3) + jsonl("more", 3))
    with polled(out, monkeypatch) as views:
        label(inputs, out, toy_model, shard_bytes=200)
    check_views(views, old, keys(out))


@pytest.mark.parametrize("relabel", [False, True])
def test_an_input_that_fails_keeps_its_old_rows(inputs, folder, toy_model, weak_model, relabel):
    def while_a_changes(assignment, shards):
        put(f"{inputs}/a.jsonl", jsonl("newer", 2))
        yield from in_this_process(assignment, shards)

    out, model = f"{folder}/out", weak_model if relabel else toy_model
    label(inputs, out, toy_model)
    put(f"{inputs}/a.jsonl", jsonl("new", 3))
    put(f"{inputs}/b.jsonl", jsonl("other", 3))
    assert job(inputs, out, model, relabel=relabel).run(while_a_changes).failures
    found = {doc_id.partition("-")[0] for doc_id, *_ in keys(out)}
    assert found == {"a", "b" if relabel else "other", "c"}
    assert label(inputs, out, model, relabel=relabel).counts["documents"] == 2
    assert {doc_id.partition("-")[0] for doc_id, *_ in keys(out)} == {"newer", "other", "c"}


def test_a_relabel_that_cannot_start_keeps_the_old_rows(toy_model, weak_model, tmp_path):
    def with_no_such_device(assignment, shards):
        yield [ShardLabeler(assignment, "tpu")(shard) for shard in shards]

    put("in/a.jsonl", jsonl("a", 4))
    label("in", tmp_path / "out", toy_model)
    before = rows("out")
    assert job("in", tmp_path / "out", weak_model, relabel=True).run(with_no_such_device).failures
    assert rows("out") == before
    assert label("in", tmp_path / "out", toy_model).verdict("out", None) is None


@pytest.fixture
def packaged(tmp_path, monkeypatch, registry):
    """Installs a bundle as the packaged model. The command labels in this process."""
    folder, locate = tmp_path / "site/raysrl/starter", api.locate
    monkeypatch.setattr("raysrl.labelling.local.label_locally", in_this_process)
    monkeypatch.setattr("raysrl.cli.label.locate", lambda model, *r: locate(model or folder, *r))

    def install(model):
        shutil.rmtree(folder, ignore_errors=True)
        shutil.copytree(model, folder)
        return locate(folder).manifest["digest"]

    return install


def models(out):
    return {model for *_, model in keys(out)}


@pytest.mark.integration
def test_an_output_goes_on_with_its_own_model_after_an_upgrade(
    inputs, folder, packaged, toy_model, weak_model
):
    command = ["label", inputs, "--output", out := f"{folder}/out"]
    old = packaged(toy_model)
    cli(*command)
    new = packaged(weak_model)
    put(f"{inputs}/d.jsonl", jsonl("d", 1))
    assert "an upgrade has replaced the packaged model; --relabel" in cli(*command, "--dry-run")
    cli(*command)
    assert (models(out), len(texts(out))) == ({old}, 26)
    assert "Removed 26 rows, because --relabel" in cli(*command, "--relabel")
    assert (models(out), len(texts(out))) == ({new}, 26)


def definitions(out):
    frames = pq.read_table(out)["frames"].to_pylist()
    return {frame["definition"] is not None for each in frames for frame in each}


def test_an_output_has_definitions_throughout_or_none(toy_model, tmp_path, monkeypatch):
    def night(name, home, **options):
        monkeypatch.setenv("RAYSRL_HOME", str(home))
        put(f"in/{name}.txt", "The child lifted the lamp.")
        label("in", tmp_path / "out", toy_model, **options)
        return definitions("out")

    fetched = ROOT / "tests/stored/1"
    assert night("a", tmp_path) == night("b", fetched) == {False}
    assert night("c", fetched, relabel=True) == night("d", tmp_path, relabel=True) == {True}
    shutil.rmtree("out/_model")
    said = []
    night("e", tmp_path, say=said.append)
    assert any("The lexicon is gone" in line for line in said)
    assert night("f", fetched) == {True}
