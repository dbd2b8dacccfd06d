"""One document cannot stop the rest, and no other failure is blamed on a document."""

import json
import subprocess
import sys
from contextlib import closing

import pytest

from raysrl.core.errors import TryAgainError
from raysrl.files.storage.local import LocalStore
from raysrl.labelling.worker import ShardLabeler
from tests.support.environment import ROOT
from tests.support.poison import Poisoned
from tests.support.silver import job, jsonl, label, put, rejects, rows

pytestmark = pytest.mark.integration


def poisoned(isolated):
    def execute(assignment, shards):
        with closing(ShardLabeler(Poisoned(*assignment), "cpu", isolated)) as labeler:
            yield [labeler(shard) for shard in shards]

    return execute


def with_a_document(text):
    line = json.dumps({"id": "fatal", "text": text}) + "\n"
    put("in/a.jsonl", jsonl("a", 3) + line + jsonl("b", 3))


@pytest.mark.parametrize(
    ("text", "reason"),
    [
        ("CRASH", "killed the worker"),
        ("RAISE", "failed: IndexError"),
        pytest.param("HANG", "made no progress for 3 s", marks=pytest.mark.slow),
        pytest.param("MEMORY", "took more memory than 200 MB", marks=pytest.mark.slow),
    ],
)
def test_a_fatal_document_is_rejected_by_name(toy_model, tmp_path, monkeypatch, text, reason):
    monkeypatch.setenv("RAYSRL_STALL_SECONDS", "3" if text == "HANG" else "60")
    monkeypatch.setenv("RAYSRL_DOCUMENT_MEMORY_MB", "200")
    with_a_document(text)
    report = job("in", tmp_path / "out", toy_model).run(poisoned(isolated=text != "RAISE"))
    (reject,) = rejects(tmp_path / "out")
    assert reject["line"] == 4
    assert reject["reason"].startswith(f"document 'fatal': labelling it {reason}")
    assert [row[0] for row in rows("out")[::2]] == [f"{x}-{n}" for x in "ab" for n in range(3)]
    assert report.totals["sentences"] == 12
    assert not label("in", tmp_path / "out", toy_model).counts


def test_a_worker_that_is_killed_once_blames_no_document(toy_model, tmp_path):
    with_a_document(f"ONCE {tmp_path}/killed")
    report = job("in", tmp_path / "out", toy_model).run(poisoned(isolated=True))
    assert (tmp_path / "killed").exists()
    assert (report.totals["documents"], report.totals["rejects"]) == (7, 0)


def test_a_worker_that_fails_on_any_text_blames_no_document(toy_model, tmp_path, monkeypatch):
    monkeypatch.setenv("POISON_EVERYTHING", "CRASH")
    with_a_document("Fog.")
    report = job("in", tmp_path / "out", toy_model).run(poisoned(isolated=True))
    assert "fails on any text" in str(report.failures[0])
    assert isinstance(report.verdict("out", None), TryAgainError)
    assert not rejects(tmp_path / "out")


def test_a_failure_of_the_store_blames_no_document(toy_model, tmp_path, monkeypatch):
    def fail(store, path, address):
        raise TryAgainError(f"{address}: no answer")

    with_a_document("Fog.")
    with monkeypatch.context() as patch:
        patch.setattr(LocalStore, "upload", fail)
        report = job("in", tmp_path / "out", toy_model).run(poisoned(isolated=True))
    assert isinstance(report.verdict("out", None), TryAgainError)
    assert label("in", tmp_path / "out", toy_model).totals["documents"] == 7


@pytest.mark.slow
def test_33_mb_of_letters_take_little_memory(toy_model, tmp_path):
    put("small/a.txt", "The pilot pushed the gate. " * 20_000)
    put("large/a.txt", "abcdefghij" * 3_300_000)
    script = f"""
import resource, sys
sys.path.insert(0, {str(ROOT)!r})
from tests.support.silver import label
for name in "small", "large":
    assert label(name, {str(tmp_path)!r} + "/out-" + name, {str(toy_model)!r}).counts["documents"]
    print(resource.getrusage(resource.RUSAGE_SELF).ru_maxrss // 1024)
"""
    usual, peak = map(int, subprocess.check_output([sys.executable, "-c", script]).split())
    assert peak < usual + 400
