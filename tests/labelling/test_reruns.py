"""Every sentence exactly once, as inputs and models change and jobs compete. No Ray is involved."""

import json
from dataclasses import replace

import pytest

from raysrl.core.errors import RaysrlError, TryAgainError
from raysrl.files.readers.rows import ReadOptions
from raysrl.files.storage.addresses import store_of
from raysrl.inference.bundle import StoredBundle
from raysrl.labelling import lease
from tests.support.silver import in_this_process, job, jsonl, label, names_in, put, rejects, rows


@pytest.fixture
def inputs(folder):
    for name in "abc":
        put(f"{folder}/in/{name}.jsonl", jsonl(name, 10) + "broken\n")
    return f"{folder}/in"


@pytest.fixture
def out(folder):
    return f"{folder}/out"


def assert_as_if_undisturbed(inputs, out, model):
    label(inputs, f"{out}-afresh", model)
    assert rows(out) == rows(f"{out}-afresh")
    assert rejects(out) == rejects(f"{out}-afresh")


def hand_lease_to_another_host(out):
    stored = json.loads(store_of(out).read(f"{out}/_manifest.json")[0])
    holder = {"host": "elsewhere", "pid": 1, "token": "theirs", "heartbeat": 0}
    put(f"{out}/_manifest.json", json.dumps(stored | {"lease": holder}))


def test_an_unchanged_rerun_labels_nothing_and_loads_no_model(inputs, out, toy_model):
    label(inputs, out, toy_model)
    before, fetched = names_in(out), []

    def read(name):
        fetched.append(name)
        return (toy_model / name).read_bytes()

    rerun = replace(job(inputs, out, toy_model), model=StoredBundle("moved", read), shard_bytes=99)
    report = rerun.run(lambda *_: pytest.fail("workers were started"))
    assert (report.counts["sentences"], report.totals["sentences"]) == (0, 60)
    assert fetched == ["manifest.json"]
    assert set(names_in(out)) == {*before, "_runs/000002.json"}


@pytest.mark.parametrize("shard_bytes", [None, 400], ids=["packed", "split"])
def test_inputs_are_added_changed_and_removed(inputs, out, toy_model, shard_bytes):
    label(inputs, out, toy_model, shard_bytes=shard_bytes)
    put(f"{inputs}/d.jsonl", jsonl("d", 3))
    put(f"{inputs}/a.jsonl", jsonl("new", 4))
    store_of(inputs).delete(f"{inputs}/b.jsonl")
    assert label(inputs, out, toy_model, shard_bytes=shard_bytes).counts["documents"] == 7
    assert_as_if_undisturbed(inputs, out, toy_model)


def test_rows_stay_for_inputs_that_are_not_named_or_are_to_be_kept(inputs, out, toy_model):
    label(inputs, out, toy_model)
    before = rows(out)
    label(f"{inputs}/a.jsonl", out, toy_model)
    store_of(inputs).delete(f"{inputs}/b.jsonl")
    label(inputs, out, toy_model, keep_removed=True)
    assert rows(out) == before


def test_one_output_holds_one_models_labels(inputs, out, toy_model, weak_model):
    label(inputs, out, toy_model)
    before = rows(out)
    with pytest.raises(RaysrlError, match=r"made with model .*--relabel .*new --output"):
        label(inputs, out, weak_model)
    with pytest.raises(RaysrlError, match="text column 'text', not 'id'"):
        label(inputs, out, toy_model, options=ReadOptions(text_column="id"))
    with pytest.raises(RaysrlError, match="would lose the rows of"):
        label(f"{inputs}/a.jsonl", out, weak_model, relabel=True)
    assert rows(out) == before
    label(inputs, out, weak_model, relabel=True)
    assert_as_if_undisturbed(inputs, out, weak_model)
    assert not label(inputs, out, weak_model, relabel=True).counts


def test_only_its_own_files_are_ever_deleted(inputs, out, toy_model, weak_model):
    foreign = [
        "notes.txt",
        "part-0.parquet",
        "_staging/x.rows",
        f"part-{'0' * 20}-{'0' * 8}-1.parquet",
    ]
    label(inputs, out, toy_model)
    for name in foreign:
        put(f"{out}/{name}", "someone else's")
    label(inputs, out, weak_model, relabel=True)
    assert set(foreign) <= set(names_in(out))


def test_a_deleted_part_is_labelled_again(inputs, out, toy_model):
    label(inputs, out, toy_model, shard_bytes=400)
    part = next(name for name in names_in(out) if name.startswith("part-"))
    store_of(out).delete(f"{out}/{part}")
    assert 0 < label(inputs, out, toy_model).counts["documents"] < 10
    assert_as_if_undisturbed(inputs, out, toy_model)


def test_shards_without_their_manifest_are_left_alone(inputs, out, toy_model):
    label(inputs, out, toy_model)
    store_of(out).delete(f"{out}/_manifest.json")
    with pytest.raises(RaysrlError, match=r"no _manifest\.json"):
        label(inputs, out, toy_model)
    assert len(rows(out)) == 60


def test_an_input_that_changes_mid_run_stays_pending(inputs, out, toy_model):
    def changing(assignment, shards):
        put(f"{inputs}/a.jsonl", jsonl("new", 4))
        yield from in_this_process(assignment, shards)

    report = job(inputs, out, toy_model).run(changing)
    assert isinstance(report.verdict(out, None), TryAgainError)
    assert label(inputs, out, toy_model).counts["documents"] == 4
    assert_as_if_undisturbed(inputs, out, toy_model)


def test_a_second_job_leaves_a_live_one_alone(inputs, out, toy_model, monkeypatch):
    monkeypatch.setattr(lease, "HEARTBEAT_SECONDS", 0.1)

    def challenged(assignment, shards):
        with pytest.raises(TryAgainError, match="another job"):
            label(inputs, out, toy_model)
        yield from in_this_process(assignment, shards)

    job(inputs, out, toy_model).run(challenged)
    assert_as_if_undisturbed(inputs, out, toy_model)


def test_a_job_that_wakes_after_a_takeover_publishes_nothing(inputs, out, toy_model, monkeypatch):
    monkeypatch.setattr(lease, "HEARTBEAT_SECONDS", 1000)
    monkeypatch.setattr(lease, "LEASE_SECONDS", 0.1)

    def paused(assignment, shards):
        groups = in_this_process(assignment, shards)
        yield next(groups)
        label(inputs, out, toy_model)
        yield from groups

    with pytest.raises(TryAgainError, match="taken over"):
        job(inputs, out, toy_model, shard_bytes=400).run(paused)
    assert_as_if_undisturbed(inputs, out, toy_model)


@pytest.mark.slow
@pytest.mark.parametrize("folder", ["s3"], indirect=True)
def test_the_lease_of_a_dead_job_on_another_host_runs_out(inputs, out, toy_model):
    label(inputs, out, toy_model)
    hand_lease_to_another_host(out)
    put(f"{inputs}/d.jsonl", jsonl("d", 3))
    said = []
    assert label(inputs, out, toy_model, say=said.append).counts["documents"] == 3
    assert said[0].startswith("Waiting up to 30 s")
