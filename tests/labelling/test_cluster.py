"""Workers on a local cluster: how many, on which device, and what happens without any."""

import json
import subprocess
import sys
import threading
from pathlib import Path

import pytest
import ray
from ray.autoscaler.v2.schema import ClusterStatus, LaunchRequest
from ray.data._internal.execution.streaming_executor import StreamingExecutor

from raysrl.api import locate
from raysrl.cluster import connection
from raysrl.cluster import label as cluster
from raysrl.core.errors import RaysrlError
from tests.support.commands import cli, run
from tests.support.environment import ROOT
from tests.support.poison import Poisoned
from tests.support.servers import RayHead, RayNode
from tests.support.silver import job, jsonl, put, rejects, texts

pytestmark = pytest.mark.integration
SMALL_MODEL, LARGE_MODEL, GB = 80 * 2**20, 500 * 2**20, 2**30


@pytest.fixture(scope="module")
def empty_head(tmp_path_factory):
    with RayHead(tmp_path_factory.mktemp("head"), "--num-cpus=0", **QUIET) as head:
        yield head


# Ray would start a Python process for each logical core.
QUIET = {"RAY_prestart_worker_first_driver": "0", "RAY_enable_worker_prestart": "0"}


@pytest.fixture
def nodes(empty_head, tmp_path_factory, monkeypatch):
    """Adds nodes with logical GPUs to a cluster that this process has joined."""
    monkeypatch.setenv("RAY_ADDRESS", empty_head.address)
    monkeypatch.setattr(cluster, "_gpu_memory", lambda: 80 * GB)
    started = []

    def add(cpus, gpus):
        options = f"--num-cpus={cpus}", f"--num-gpus={gpus}"
        started.append(RayNode(tmp_path_factory.mktemp("node"), empty_head, *options, **QUIET))

    with connection.connected():
        yield add
        for node in ray.nodes():
            if node["Alive"] and node["Resources"].get("CPU"):
                ray._private.worker.global_worker.gcs_client.drain_nodes(
                    [bytes.fromhex(node["NodeID"])]
                )
        for node in started:
            node.kill()


def fits(layout, count):
    group = ray.util.placement_group([{"CPU": layout.cpus, "GPU": layout.gpus}] * count)
    try:
        return group.wait(20 if count <= layout.workers else 1)
    finally:
        ray.util.remove_placement_group(group)


@pytest.mark.parametrize(
    ("cores", "workers", "on_a_small_gpu"), [(4, 4, 4), (16, 16, 6), (64, 16, 6)]
)
def test_a_gpu_gets_workers_by_its_cores_and_memory(
    nodes, monkeypatch, cores, workers, on_a_small_gpu
):
    nodes(2 * cores, 2)
    layout = cluster.choose_layout("cuda", SMALL_MODEL, print)
    assert (layout.device, layout.workers, layout.gpus) == ("cuda", 2 * workers, 1 / workers)
    assert fits(layout, layout.workers)
    assert not fits(layout, layout.workers + 1)
    assert cluster.choose_layout("auto", SMALL_MODEL, print).device == (
        "cpu" if cores == 64 else "cuda"
    )
    assert cluster.choose_layout("auto", LARGE_MODEL, print).device == "cuda"
    monkeypatch.setattr(cluster, "_gpu_memory", lambda: 16 * GB)
    assert cluster.choose_layout("cuda", LARGE_MODEL, print).workers == 2 * on_a_small_gpu


def test_auto_does_not_trade_many_cores_for_a_gpu(nodes, monkeypatch):
    nodes(4, 1)
    assert cluster.choose_layout("auto", SMALL_MODEL, print).device == "cuda"
    with monkeypatch.context() as patch:
        patch.setattr(cluster, "_gpu_memory", lambda: None)
        said = []
        assert cluster.choose_layout("auto", SMALL_MODEL, said.append).device == "cpu"
        assert "PyTorch cannot use" in said[0]
        with pytest.raises(RaysrlError, match="--device cuda: PyTorch cannot use"):
            cluster.choose_layout("cuda", SMALL_MODEL, print)
    nodes(128, 0)
    for size in SMALL_MODEL, LARGE_MODEL:
        layout = cluster.choose_layout("auto", size, print)
        assert (layout.device, layout.workers) == ("cpu", 132)


def test_with_no_worker_the_job_says_why_and_gives_up(empty_head, toy_model):
    put("in/a.txt", "Fog.")
    command = "raysrl", "label", "in", "--output=out", "--model", toy_model
    printed = run(
        *command, code=75, RAY_ADDRESS=empty_head.address, RAYSRL_WORKER_PATIENCE_SECONDS=5
    )
    assert "Waiting up to 5 s for a worker: the cluster has 0 of 0 CPUs" in printed
    assert "gave up waiting for a worker after 5 s (RAYSRL_WORKER_PATIENCE_SECONDS)" in printed
    assert "interrupted" in run("raysrl", "status", "out")


def test_giving_up_leaves_no_dataset_running_to_crash_the_driver(nodes, toy_model, monkeypatch):
    def execute(assignment, shards):
        return cluster.label_shards(assignment, shards, workers=1, device="cpu", say=print)

    put("in/a.txt", "Fog.")
    monkeypatch.setenv("RAYSRL_WORKER_PATIENCE_SECONDS", "3")
    with pytest.raises(RaysrlError, match="gave up waiting for a worker"):
        job("in", "out", toy_model).run(execute)
    assert not [each for each in threading.enumerate() if isinstance(each, StreamingExecutor)]


def test_a_failed_launch_is_the_reason_given(nodes, monkeypatch):
    failed = LaunchRequest("c7i", "cpu", 1, LaunchRequest.Status.FAILED, 0, 1, "VcpuLimitExceeded")
    status = ClusterStatus(failed_launches=[failed])
    monkeypatch.setattr(connection, "autoscaler_status", lambda: status)
    monkeypatch.setenv("RAYSRL_WORKER_PATIENCE_SECONDS", "0")
    with pytest.raises(RaysrlError, match="could not launch cpu: VcpuLimitExceeded") as raised:
        connection.wait_for_workers([{"CPU": 1}], "a worker", print)
    assert raised.value.exit_code == 75


@pytest.mark.parametrize("fatal", ["CRASH", pytest.param("HANG", marks=pytest.mark.slow)])
def test_a_document_that_ends_its_actor_is_rejected_by_name(
    toy_model, tmp_path, monkeypatch, fatal
):
    def execute(assignment, shards):
        poisoned = Poisoned(*assignment)
        return cluster.label_shards(poisoned, shards, workers=1, device="cpu", say=print)

    monkeypatch.setenv("PYTHONPATH", str(ROOT))
    monkeypatch.setenv("RAYSRL_STALL_SECONDS", "8" if fatal == "HANG" else "300")
    put(
        "in/a.jsonl",
        jsonl("a", 6) + json.dumps({"id": "fatal", "text": fatal}) + "\n" + jsonl("b", 6),
    )
    report = job("in", tmp_path / "out", toy_model, shard_bytes=300).run(execute)
    assert report.verdict("out", None) is None
    (reject,) = rejects(tmp_path / "out")
    assert reject["reason"].startswith("document 'fatal': labelling it")
    assert len(texts("out")) == 24


IN_A_PIPELINE = """
import pyarrow as pa, pyarrow.parquet as pq, ray
from raysrl.compat.ray_data import BatchLabeler

ray.init(address="local", include_dashboard=False, num_cpus=1)
pq.write_table(pa.table({"text": ["The pilot pushed the gate."] * 4}), "texts.parquet")
read = ray.data.read_parquet("texts.parquet")
"""


@pytest.mark.slow
def test_a_batch_labeler_needs_no_spare_core(toy_model):
    script = f"BatchLabeler.apply(read, {str(toy_model)!r}).write_parquet('out')"
    printed = run(
        "python", "-c", f"{IN_A_PIPELINE}{script}; print(pq.read_table('out')['sentences'])"
    )
    assert "push.01" in printed


@pytest.mark.slow
def test_a_pool_that_holds_every_core_fails_with_advice(toy_model):
    script = f"""
pool = dict(fn_constructor_args=[{str(toy_model)!r}], compute=ray.data.ActorPoolStrategy(size=1))
try:
    read.map_batches(BatchLabeler, batch_size=2, **pool).write_parquet("out")
except Exception as error:
    open("error", "w").write(str(error))
"""
    subprocess.run([sys.executable, "-c", IN_A_PIPELINE + script], capture_output=True, timeout=170)
    assert "its actors hold every core" in Path("error").read_text()


@pytest.mark.slow
def test_the_actors_of_a_pool_agree_on_an_alias_that_moves(toy_model, weak_model, registry):
    for model in toy_model, weak_model:
        cli("register", model)
    registry.set_registered_model_alias("raysrl", "chosen", "1")
    script = """
from mlflow import MlflowClient

class ThenMoved(BatchLabeler):
    def __init__(self):
        digests = []
        for _ in range(2):
            super().__init__("models:/raysrl@chosen")
            digests.append(self.digest)
            MlflowClient().set_registered_model_alias("raysrl", "chosen", "2")
        open(HERE + "/digests", "a").write(f"{len(set(digests))} {digests[0]}\\n")

import os
HERE = os.getcwd()
for _ in range(2):
    pool = ray.data.ActorPoolStrategy(size=1)
    read.map_batches(ThenMoved, batch_size=2, num_cpus=0, compute=pool).take_all()
"""
    run("python", "-c", IN_A_PIPELINE + script)
    expected = [f"1 {locate(model).manifest['digest']}" for model in (toy_model, weak_model)]
    assert Path("digests").read_text().splitlines() == expected
