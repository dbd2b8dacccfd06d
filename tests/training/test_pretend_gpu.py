"""A `cuda` device that computes on the CPU, refuses mixed devices, and counts bytes and waits."""

import json
import os
import shutil
import sys
from pathlib import Path

import pytest

from tests.support.commands import run
from tests.support.environment import ROOT, need

pytestmark = pytest.mark.integration

RUNS = {
    "joint": "smoke epochs=2 train.toy:train=0.15 batch_words=60 dev_sample=20",
    "definitions": "zhang-smoke epochs=4 sample=150 batch_examples=24 dev_sample=20 precision=fp32",
    "multitask": "arora-smoke epochs=3 model.locator_epochs=1 sample=120 batch_examples=10 "
    "dev_sample=20 precision=fp32",
}


@pytest.fixture(scope="module")
def results(tmp_path_factory):
    need(shutil.which("g++"), "needs a C++ compiler, for the pretend GPU")
    folder = tmp_path_factory.mktemp("pretend")
    run("sh", Path(__file__).with_name("pretend_gpu_source") / "build", sys.executable, folder)
    script, path = Path(__file__).with_name("pretend_run.py"), f"{folder}{os.pathsep}{ROOT}"
    run(sys.executable, script, *RUNS.values(), cwd=folder, PYTHONPATH=path, OMP_NUM_THREADS=1)
    return folder


@pytest.fixture(scope="module")
def reports(results):
    return dict(zip(RUNS, json.loads((results / "report.json").read_text()), strict=True))


def test_it_learns_and_resolves_pronouns_as_a_cpu_would(results):
    references = json.loads((results / "pronouns.json").read_text())
    assert references["shared"] > max(15, 0.85 * references["either"])


def test_the_parsers_scores_stay_on_the_device(results):
    assert json.loads((results / "pronouns.json").read_text())["fetched"] <= 300


@pytest.mark.parametrize("name", RUNS)
def test_it_trains_resumes_evaluates_and_labels_as_a_cpu_would(reports, name):
    report = reports[name]
    assert report["losses"][-1] < 0.7 * report["losses"][0]
    assert report["resumes_exactly"]
    assert report["f1"][0] == pytest.approx(report["f1"][1], abs=2)
    assert report["f1"][0] > 20
    assert report["frames"] > 100
    assert report["agreement"] > 0.97
    assert not report["cudnn_attention"]


def test_only_recipes_in_fp32_are_scored_in_fp32(reports):
    found = [(each["precision"], each["bundle_precision"]) for each in reports.values()]
    assert found == [("bf16", "bf16"), ("fp32", "fp32"), ("fp32", "fp32")]


@pytest.mark.parametrize(
    ("name", "waits", "bytes_a_word"),
    [("joint", 1, 300), ("definitions", 1, 80), ("multitask", 2, 450)],
)
def test_a_step_sends_one_small_copy_and_reads_nothing_back(reports, name, waits, bytes_a_word):
    """The pretend GPU counts that copy as a wait. `multitask` also asks which phase it is in."""
    step = reports[name]["step"]
    assert step["waits"] <= waits * step["steps"]
    assert step["up"] <= bytes_a_word * step["words"]
    assert step["down"] == 0


def test_batches_are_built_in_other_processes_unless_they_need_the_device(reports):
    assert [each["step"]["ahead"] / each["step"]["steps"] for each in reports.values()] == [1, 1, 0]


@pytest.mark.parametrize(
    ("name", "work", "waits", "bytes_a_word"),
    [
        ("joint", "label", 35, 220),
        ("joint", "evaluate", 60, 500),
        ("definitions", "label", 50, 1100),
        ("definitions", "evaluate", 16, 350),
        ("multitask", "label", 90, 3500),
        ("multitask", "evaluate", 110, 5500),
    ],
)
def test_a_batch_of_sentences_stays_within_its_traffic(reports, name, work, waits, bytes_a_word):
    """The toy's word table has 384 bytes a word, so `joint` cannot be moving it."""
    traffic = reports[name][work]
    assert traffic["waits"] <= waits
    assert traffic["up"] + traffic["down"] <= bytes_a_word * reports[name]["words"]
