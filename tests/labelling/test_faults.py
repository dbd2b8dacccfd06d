"""The real command on a real S3 server, and on Ray where that matters, while parts are killed."""

import json
import signal

import psutil
import pytest

from raysrl.inference.labeler import usable_cores
from raysrl.silver.manifest import read_manifest
from tests.support.commands import cli, finish, run, start
from tests.support.environment import ROOT
from tests.support.servers import RayHead, RayNode, free_port, wait_for
from tests.support.silver import in_this_process, job, jsonl, label, names_in, put, rows

pytestmark = pytest.mark.integration
DOOMED = ["python", ROOT / "tests/support/doomed_driver.py"]


@pytest.fixture(scope="module")
def head(s3_server, tmp_path_factory):
    with RayHead(tmp_path_factory.mktemp("head"), "--num-cpus=2") as server:
        yield server


class Night:
    """Inputs on S3, the command that labels them, and the rows that it must end with."""

    def __init__(self, prefix, model, documents):
        self.inputs, self.out, self._model = f"{prefix}/in", f"{prefix}/out", model
        for name in "abc":
            put(f"{self.inputs}/{name}.jsonl", jsonl(name, documents // 3))
        self.arguments = ["label", self.inputs, "--output", self.out, "--model", model]
        self.arguments += ["--shard-size", 4 * documents]

    def start(self, *options):
        return start("raysrl", *self.arguments, *options)

    def recorded(self):
        stored = read_manifest(self.out)
        return set(stored[0].served.shards) if stored and stored[0].served else set()

    def wait_until_under_way(self, driver):
        wait_for(self.recorded, "a first shard")
        assert driver.poll() is None
        assert not read_manifest(self.out)[0].inputs[self.inputs].finished

    def check(self):
        label(self.inputs, f"{self.out}-undisturbed", self._model)
        assert rows(self.out) == rows(f"{self.out}-undisturbed")
        assert not [name for name in names_in(self.out) if name.startswith("_staging")]


@pytest.fixture
def small_night(s3, toy_model, registry):
    """It is small enough to run without Ray."""
    return Night(s3, toy_model, 90)


@pytest.fixture
def night(head, s3, toy_model, registry, monkeypatch):
    monkeypatch.setenv("RAY_ADDRESS", head.address)
    return lambda documents=300: Night(s3, toy_model, documents)


def busy_actors(node):
    processes = psutil.Process(node.process.pid).children(recursive=True)
    titles = {each: " ".join(each.cmdline()) for each in processes if each.status() != "zombie"}
    return [each for each, title in titles.items() if "_Actor" in title and ".submit" in title]


def test_a_killed_driver_is_resumed_with_another_worker_count(night):
    night = night()
    run(*DOOMED, "written, not recorded", *night.arguments, "--workers=1", code=-signal.SIGKILL)
    finished = night.recorded()
    assert finished
    assert [name for name in names_in(night.out) if name.startswith("_staging/")]
    finish(night.start("--workers=2"))
    assert finished <= night.recorded()
    night.check()


@pytest.mark.slow
@pytest.mark.parametrize("point", ["recorded, not moved", "mid-move", "all recorded"])
def test_a_driver_killed_while_publishing_is_resumed(small_night, toy_model, point):
    night = small_night
    run(*DOOMED, point, *night.arguments, code=-signal.SIGKILL)
    finished = night.recorded()
    staged = [name for name in names_in(night.out) if name.startswith("_staging/")]
    assert finished
    assert bool(staged) == (point != "all recorded")
    label(night.inputs, night.out, toy_model)
    assert finished <= night.recorded()
    night.check()


@pytest.mark.slow
def test_a_driver_killed_while_replacing_an_inputs_rows_is_resumed(small_night, toy_model):
    night = small_night
    label(night.inputs, night.out, toy_model)
    put(f"{night.inputs}/a.jsonl", jsonl("changed", 20))
    run(*DOOMED, "replaced, not deleted", *night.arguments, code=-signal.SIGKILL)
    label(night.inputs, night.out, toy_model)
    night.check()


@pytest.mark.slow
def test_a_killed_worker_costs_nothing(night, head):
    night = night(9000)
    driver = night.start()
    night.wait_until_under_way(driver)
    wait_for(lambda: busy_actors(head), "a busy worker")[0].kill()
    finish(driver)
    night.check()


@pytest.mark.slow
def test_a_restart_of_s3_is_waited_out(night, s3_server):
    night = night(9000)
    driver = night.start()
    night.wait_until_under_way(driver)
    s3_server.kill()
    assert "waiting for S3" in next(line for line in driver.stdout if "S3" in line)
    s3_server.start()
    finish(driver)
    night.check()


def test_two_jobs_at_once_do_not_corrupt_the_output(small_night, toy_model):
    def challenged(assignment, shards):
        assert "another job" in finish(small_night.start(), 75)
        yield from in_this_process(assignment, shards)

    job(small_night.inputs, small_night.out, toy_model).run(challenged)
    small_night.check()


@pytest.mark.slow
def test_sigterm_gives_the_output_back(night):
    night = night(9000)
    driver = night.start()
    night.wait_until_under_way(driver)
    driver.terminate()
    finish(driver, 128 + signal.SIGTERM)
    assert json.loads(cli("status", night.out, "--json"))["state"] == "interrupted"
    finish(night.start())
    night.check()


@pytest.mark.slow
def test_a_second_node_joins_takes_work_and_is_killed(night, tmp_path_factory, monkeypatch):
    night = night(6_000)
    # The head has no cores, so the first shards can only be the second node's work.
    with RayHead(tmp_path_factory.mktemp("head"), "--num-cpus=0") as head:
        monkeypatch.setenv("RAY_ADDRESS", head.address)
        driver = night.start()
        with RayNode(tmp_path_factory.mktemp("node"), head, "--num-cpus=1") as first:
            night.wait_until_under_way(driver)
            # Ray Data looks for new nodes every 20 s, by when a quick machine would have finished.
            (actor,) = wait_for(lambda: busy_actors(first), "work on the first node")
            actor.suspend()
            with RayNode(tmp_path_factory.mktemp("node"), head, "--num-cpus=1") as second:
                wait_for(lambda: busy_actors(second), "work on the new node")
                second.kill()
            actor.resume()
            finish(driver)
    night.check()


@pytest.mark.slow
def test_a_run_is_tracked_and_an_mlflow_outage_loses_nothing(small_night, registry):
    night = small_night
    unreachable = {"MLFLOW_TRACKING_URI": f"http://127.0.0.1:{free_port()}"}
    printed = run("raysrl", *night.arguments, MLFLOW_HTTP_REQUEST_MAX_RETRIES=0, **unreachable)
    assert "this run is not tracked" in printed
    night.check()

    put(f"{night.inputs}/d.jsonl", jsonl("d", 5) + "broken\n")
    printed = finish(night.start("--max-reject-rate=0.01"), 3)
    assert f"{night.inputs}/d.jsonl:6: not valid JSON" in printed
    experiment = registry.get_experiment_by_name("raysrl-labelling").experiment_id
    (tracked,) = registry.search_runs([experiment])
    assert tracked.info.status == "FAILED"
    assert json.loads(tracked.data.params["inputs"]) == [night.inputs]
    metrics = tracked.data.metrics
    assert [metrics[key] for key in ("sentences", "rejects", "total_sentences")] == [10, 1, 190]
    assert {"words_per_second", "roles/ARG0", "senses/lift.01", "confidence/0.9"} <= set(metrics)


def test_a_lasting_s3_outage_asks_for_another_try(toy_model):
    dead = {"AWS_ENDPOINT_URL": f"http://127.0.0.1:{free_port()}", "RAYSRL_S3_PATIENCE_SECONDS": 0}
    arguments = ["label", "s3://tests/in", "--output=out", "--model", toy_model]
    assert "S3 did not answer" in run("raysrl", *arguments, code=75, **dead)


def test_a_small_job_starts_no_ray(toy_model, registry):
    put("in/a.txt", "The pilot pushed the gate.")
    script = "import sys; sys.modules['ray'] = None; from raysrl.cli.main import main; main()"
    printed = run("python", "-c", script, "label", "in", "--output=out", "--model", toy_model)
    assert "Labelled 1 sentence" in printed


@pytest.mark.slow
def test_sigterm_ends_the_workers_of_a_job_without_ray(toy_model, registry, tmp_path):
    night = Night(str(tmp_path), toy_model, 9000)
    driver = night.start("--shard-size=4000")
    night.wait_until_under_way(driver)
    workers = psutil.Process(driver.pid).children(recursive=True)
    assert 1 <= len(workers) <= usable_cores()
    driver.terminate()
    finish(driver, 128 + signal.SIGTERM)
    assert not any(worker.is_running() for worker in workers)
    assert json.loads(cli("status", night.out, "--json"))["state"] == "interrupted"
    finish(night.start())
    night.check()
