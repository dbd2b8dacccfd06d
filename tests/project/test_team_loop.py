"""Train, promote, label and roll back on a real Ray head, MLflow server and S3 server."""

import json
import urllib.request

import pytest

import raysrl
from tests.support.commands import cli, run
from tests.support.environment import ROOT
from tests.support.servers import MlflowServer, RayHead, Server, answers, free_port
from tests.support.silver import jsonl, names_in, put, rows

pytestmark = pytest.mark.integration
ON_TOY = ["--data=toy:gate", "--tolerance=speed=1"]


@pytest.fixture
def mlflow_server(s3, tmp_path_factory, monkeypatch):
    with MlflowServer(tmp_path_factory.mktemp("mlflow"), f"{s3}/mlflow") as server:
        monkeypatch.setenv("MLFLOW_TRACKING_URI", server.url)
        yield server


def head_in_the_repository(folder, **env):
    return RayHead(folder, "--num-cpus=2", dashboard=True, PWD=str(ROOT), **env)


def submit(head, *arguments, code=0):
    return run("ray", "job", "submit", "--address", head.url, *arguments, cwd=ROOT, code=code)


@pytest.mark.slow
def test_the_whole_loop(s3, mlflow_server, tmp_path, weak_model, toy_model):
    def label(*options, code=0):
        arguments = [f"{s3}/in", "--output", f"{s3}/out", "--model", "models:/raysrl@champion"]
        return submit(head, "--", "jobs/label_corpus.py", *arguments, *options, code=code)

    def models_in_the_output():
        return [row[3] for row in rows(f"{s3}/out")]

    put(f"{s3}/in/a.jsonl", jsonl("a", 20))
    with head_in_the_repository(tmp_path, RAYSRL_TRAIN_OVERRIDES=f"storage={s3}/runs") as head:
        # Stopped early, so that there can be both a worse model and a better one.
        training = ["jobs/train_mtl.py", "smoke", "max_steps=14"]
        assert "Registered as models:/raysrl/1" in submit(head, "--working-dir=.", "--", *training)
        assert any(name.endswith("/state.pt") for name in names_in(f"{s3}/runs"))
        assert "is now the champion" in submit(head, "jobs/promote.py", "1")
        first = raysrl.load("models:/raysrl@champion").digest
        label()
        assert models_in_the_output() == [first] * 40

        cli("register", weak_model)
        refusal = submit(head, "--working-dir=.", "--", "jobs/promote.py", "2", *ON_TOY, code=1)
        assert "no better than the champion's" in refusal
        cli("register", toy_model)
        assert "is now the champion" in cli("promote", "3", *ON_TOY)

        assert "--relabel" in label(code=1)
        label("--relabel")
        assert models_in_the_output() == [raysrl.load(toy_model).digest] * 40

    cli("rollback")
    assert raysrl.load("models:/raysrl@champion").digest == first


@pytest.mark.slow
def test_a_bare_job_gets_the_corpus_and_trains_the_starter(
    s3, registry, public_data, starters_encoder, tmp_path
):
    site = {
        "RAYSRL_HOME": str(tmp_path / "home"),
        "RAYSRL_CORPUS_MIRROR": str(public_data / "upstream"),
        "RAYSRL_TRAIN_OVERRIDES": f"max_steps=3 storage={s3}/runs",
    }
    registry.create_experiment("raysrl-training", str(tmp_path / "artifacts"))
    with head_in_the_repository(tmp_path, **site) as head:
        printed = submit(head, "jobs/train_mtl.py")
    assert "Building the model for run starter-" in printed
    assert raysrl.load("models:/raysrl/1").label_tokens([["Go"]], [[0]])[0].frames[0].sense


@pytest.mark.slow
def test_mlflow_serves_the_champion(mlflow_server, toy_model, tmp_path):
    cli("register", toy_model)
    cli("promote", "1")
    port = free_port()
    command = ["mlflow", "models", "serve", "-m", "models:/raysrl@champion", "--env-manager=local"]
    url = f"http://127.0.0.1:{port}"
    with Server(tmp_path, [*command, "-h", "127.0.0.1", "-p", port], answers(f"{url}/ping")):
        body = json.dumps({"inputs": ["The pilot pushed the gate.", ""]}).encode()
        request = urllib.request.Request(
            f"{url}/invocations", body, {"Content-Type": "application/json"}
        )
        first, second = json.load(urllib.request.urlopen(request))["predictions"]
    assert (first["sentences"][0]["frames"][0]["sense"], second["sentences"]) == ("push.01", [])
