"""Train, promote, label and roll back on a real Ray head, MLflow server and S3 server."""

import json
import urllib.error
import urllib.request

import pytest

import raysrl
from tests.support.commands import cli, submit
from tests.support.servers import Server, answers, free_port
from tests.support.silver import jsonl, names_in, put, rows

pytestmark = pytest.mark.integration
ON_TOY = ["--data=toy:gate", "--tolerance=speed=1"]


@pytest.mark.slow
def test_the_whole_loop(s3, tracked, ray_head, weak_model, toy_model):
    labelling = [f"{s3}/in", "--output", f"{s3}/out", "--model", "models:/raysrl@champion"]

    def models_in_the_output():
        return [row[3] for row in rows(f"{s3}/out")]

    put(f"{s3}/in/a.jsonl", jsonl("a", 20))
    # Stopped early, so that there can be both a worse model and a better one.
    training = ["--working-dir=.", "--", "jobs/train_mtl.py", "smoke", "max_steps=14"]
    site = {"RAYSRL_TRAIN_OVERRIDES": f"storage={s3}/runs", "RAYSRL_COMMIT": "c0ffee"}
    refusal = submit(ray_head, *training, code=1, MLFLOW_TRACKING_URI="", **site)
    assert "MLFLOW_TRACKING_URI: this job would keep MLflow in its uploaded folder" in refusal
    assert "Building" not in refusal
    named = ["--submission-id=first-model", '--metadata-json={"user": "ada"}']
    assert "Registered as models:/raysrl/1" in submit(ray_head, *named, *training, **site)
    assert any(name.endswith("/state.pt") for name in names_in(f"{s3}/runs"))
    version = tracked.get_model_version("raysrl", "1")
    tags = tracked.get_run(version.run_id).data.tags
    assert (tags["raysrl.ray_job"], tags["mlflow.user"]) == ("first-model", "ada")
    assert version.tags["commit"] == "c0ffee"

    assert "is now the champion" in submit(ray_head, "jobs/promote.py", "1")
    first = raysrl.load("models:/raysrl@champion").digest
    submit(ray_head, "--", "jobs/label_corpus.py", *labelling)
    assert models_in_the_output() == [first] * 40

    cli("register", weak_model)
    assert "no better than the champion's" in cli("promote", "2", *ON_TOY, code=3)
    cli("register", toy_model)
    assert "is now the champion" in cli("promote", "3", *ON_TOY)
    assert "--relabel" in cli("label", *labelling, code=1)
    submit(ray_head, "--", "jobs/label_corpus.py", *labelling, "--relabel")
    assert models_in_the_output() == [raysrl.load(toy_model).digest] * 40

    cli("rollback")
    assert raysrl.load("models:/raysrl@champion").digest == first


@pytest.mark.slow
def test_a_bare_job_gets_the_corpus_and_trains_the_starter(
    s3, tracked, ray_head, public_data, starters_encoder, tmp_path
):
    site = {
        "RAYSRL_HOME": tmp_path / "home",
        "RAYSRL_CORPUS_MIRROR": public_data / "upstream",
        "RAYSRL_TRAIN_OVERRIDES": f"max_steps=3 dev_sample=50 storage={s3}/runs",
    }
    assert "Building the model for run starter-" in submit(ray_head, "jobs/train_mtl.py", **site)
    assert raysrl.load("models:/raysrl/1").label_tokens([["Go"]], [[0]])[0].frames[0].sense


@pytest.mark.slow
def test_mlflow_serves_the_champion(tracked, toy_model, tmp_path):
    def post(inputs):
        body, headers = json.dumps({"inputs": inputs}), {"Content-Type": "application/json"}
        request = urllib.request.Request(f"{url}/invocations", body.encode(), headers)
        return json.load(urllib.request.urlopen(request))["predictions"]

    cli("register", toy_model)
    cli("promote", "1")
    port = free_port()
    command = ["mlflow", "models", "serve", "-m", "models:/raysrl@champion", "--env-manager=local"]
    url = f"http://127.0.0.1:{port}"
    with Server(tmp_path, [*command, "-h", "127.0.0.1", "-p", port], answers(f"{url}/ping")):
        first, second = post(["The pilot pushed the gate.", ""])
        with pytest.raises(urllib.error.HTTPError, match="400"):
            post([{"doc_id": "a", "body": "Fog."}])
    assert (first["sentences"][0]["frames"][0]["sense"], second["sentences"]) == ("push.01", [])
