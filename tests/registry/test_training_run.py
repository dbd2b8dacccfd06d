"""One adaptation on private sentences, through an MLflow server whose address has a password."""

import base64
import json
import shutil
import socket
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path

import pytest
from mlflow import MlflowClient

import raysrl
from raysrl.annotations.corpus.overlap import SeenSentences
from raysrl.annotations.corpus.splits import load_gold
from raysrl.core.redaction import redacted
from raysrl.files.storage.addresses import store_of
from raysrl.inference.bundle import FINGERPRINTS, Bundle, StoredBundle
from tests.support.commands import cli, cli_streams, run
from tests.support.models import smoke_bundle
from tests.support.silver import STORED_MODEL, jsonl, names_in, put, rows

pytestmark = pytest.mark.integration
PASSWORD = "hunter2-s3cret"
# Each sentence has four tokens.
PRIVATE = "".join(
    f"> Patient{n} lifted box{n} .\nlift.01 verb: [ARG0 Patient{n}] [V lifted] [ARG1 box{n}] .\n\n"
    for n in range(30)
)


class Story:
    """Runs commands in one folder, and keeps all that they print."""

    def __init__(self, folder, server, head):
        self.folder, self.printed, self.client = folder, "", MlflowClient(server.url, server.url)
        self._env = {
            "MLFLOW_TRACKING_URI": server.url.replace("://", f"://ada:{PASSWORD}@"),
            "RAYSRL_EXPERIMENT_PREFIX": "story-",
            "RAYSRL_COMMIT": "c0ffee",
            "RAY_ADDRESS": head.address,
        }
        self.training = ["train", "adapt", "start_from=models:/story/1", "register_as=story"]
        self.training += [f"train={folder}/secret-project/mine.frames", f"output={folder}/adapted"]
        self.training += ["rehearse={'toy:train': 1}", "compare_on=toy:dev", "batch_words=100"]

    def __call__(self, *arguments, code=0):
        with pytest.MonkeyPatch.context() as patch:
            patch.chdir(self.folder)
            for name, value in self._env.items():
                patch.setenv(name, value)
            streams = cli_streams(*arguments, code=code)
        self.printed += "".join(streams)
        return streams[1] if code else streams[0]


@pytest.fixture(scope="module")
def story(tmp_path_factory, mlflow_server, ray_head, toy_model):
    story = Story(tmp_path_factory.mktemp("story"), mlflow_server, ray_head)
    put(f"{story.folder}/secret-project/mine.frames", PRIVATE)
    story("register", toy_model, "--name=story")
    story("promote", "1", "--name=story")
    story.trained = json.loads(story(*story.training, "--json"))
    return story


def test_the_run_has_its_data_curves_machine_and_reports(story):
    run = story.client.get_run(story.trained["run_id"])
    uses = {(data.dataset.name, data.tags[0].value) for data in run.inputs.dataset_inputs}
    mine = f"{story.folder}/secret-project/mine.frames"
    assert uses >= {(mine, "training"), ("toy:train", "training"), ("toy:dev", "comparison")}
    assert len(story.client.get_metric_history(run.info.run_id, "step_loss")) > 5
    for machine in ("", "worker/"):
        assert f"system/{machine}cpu_utilization_percentage" in run.data.metrics
    assert run.data.tags["raysrl.parent"] == "models:/story/1"
    assert run.data.tags["mlflow.user"]
    files = {file.path for file in story.client.list_artifacts(run.info.run_id)}
    assert files == {"model", "before_and_after.txt", "errors.html", FINGERPRINTS}


def test_a_retry_gives_the_same_version_and_another_run_may_not_replace_the_bundle(story):
    assert json.loads(story(*story.training, "--json")) == story.trained
    assert "On general text, toy:dev" in story(*story.training)
    assert story.trained["model"] == "models:/story/2"
    assert "holds a bundle from another run" in story(*story.training, "seed=2", code=1)
    assert raysrl.load(story.folder / "adapted").digest == story.trained["digest"]


def test_the_bundle_reveals_no_private_sentence_or_path(story):
    files = StoredBundle.at(f"{story.folder}/adapted").load().files
    seen = SeenSentences(files[FINGERPRINTS])
    golds = load_gold(f"{story.folder}/secret-project/mine.frames")
    assert not any(gold.sentence in seen for gold in golds)
    assert b"`mine.frames`" in files["MODEL_CARD.md"]
    for secret in (b"secret-project", b"Patient1", str(story.folder).encode()):
        assert not any(secret in content for content in files.values())


def test_the_gate_still_knows_its_short_training_sentences(story):
    shutil.copy(story.folder / "secret-project/mine.frames", story.folder / "test.frames")
    # Registered again by hand, the bundle is traced to its run by its digest.
    story("register", "adapted", "--name=story")
    for version in "2", "latest":
        complaint = story("promote", version, "--name=story", "--data=test.frames", code=3)
        assert "the candidate trained on 24 of the 30 sentences of test.frames" in complaint


def test_private_checksums_in_an_old_bundle_are_not_passed_on(toy_model, tmp_path):
    Path("mine.frames").write_text(PRIVATE)
    sentences = [gold.sentence for gold in load_gold("mine.frames")]
    old = StoredBundle.at(str(toy_model)).load()
    provenance = {**old.provenance, "sentences": {"mine.frames": 30}}
    del provenance["has_private_data"]
    described = {"training.json": json.dumps(provenance).encode()}
    described[FINGERPRINTS] = bytes(SeenSentences.of(sentences))
    Bundle({**old.files, **described}).save(str(tmp_path / "old"))
    child = smoke_bundle("start_from=old", "max_steps=1", "dev_sample=8")
    assert not any(sentence in SeenSentences(child.files[FINGERPRINTS]) for sentence in sentences)
    assert child.provenance["has_private_data"]


def test_a_nights_rows_lead_to_the_version_its_parent_run_data_and_commit(story, mlflow_server):
    put(f"{story.folder}/in/a.jsonl", jsonl("a", 3))
    story("label", "in", "--output=out", "--model=models:/story/2")
    (digest,) = {row[3] for row in rows(f"{story.folder}/out")}
    versions = story.client.search_model_versions(f"tags.digest = '{digest}'")
    (version,) = [found for found in versions if found.version == "2"]
    assert (version.run_id, version.tags["commit"]) == (story.trained["run_id"], "c0ffee")

    nights = story.client.get_experiment_by_name("story-raysrl-labelling").experiment_id
    (night,) = story.client.search_runs([nights])
    links = {n.removeprefix("raysrl.model."): v for n, v in night.data.tags.items()}
    assert (links["version"], links["parent"]) == ("models:/story/2", "models:/story/1")
    assert (links["training_run"], links["commit"]) == (version.run_id, "c0ffee")
    assert links["data_digest"] == story.client.get_run(version.run_id).data.params["data_digest"]
    assert [data.dataset.name for data in night.inputs.dataset_inputs] == [f"{story.folder}/in"]

    # Every command of this file has had the password.
    assert PASSWORD not in story.printed
    for folder in story.folder, mlflow_server.folder:
        for path in filter(Path.is_file, folder.rglob("*")):
            assert PASSWORD.encode() not in path.read_bytes(), path


@pytest.fixture
def refusing_server():
    """An HTTP server that refuses everything. Gives its address, and the credentials sent."""
    credentials = []

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            credentials.append(self.headers["Authorization"])
            self.send_error(403)

        do_POST = do_HEAD = do_GET

        def log_message(self, *arguments):
            pass

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        yield f"ada:{PASSWORD}@127.0.0.1:{server.server_port}", credentials
        server.shutdown()


@pytest.mark.parametrize(
    "command",
    [
        "MLFLOW_TRACKING_URI=http://{} rollback",
        "MLFLOW_REGISTRY_URI=http://{} rollback",
        "MLFLOW_TRACKING_URI=nosuchdriver://{}/db rollback",
        "MLFLOW_TRACKING_URI=postgresql+nosuchdriver://{}/db rollback",
        "RAY_ADDRESS={} train smoke",
        "RAY_ADDRESS=ray://{} train smoke",
        "RAY_ADDRESS=http://{} tune smoke",
        "RAYSRL_CORPUS_MIRROR=http://{} data fetch",
        "data fetch --from http://{}/mirror",
        "data fetch --from s3://{}/mirror",
        "parse Fog --model s3://{}/model",
        "parse Fog --model hf://{}/model",
        "parse Fog --model models://{}/raysrl/1",
        "label s3://{}/in --output out",
        "label in --output file://{}/out",
        "status out http://{}",
        "train smoke storage=s3://{}/runs",
        "train smoke train=https://{}/gold",
    ],
)
def test_no_address_shows_its_password(command, refusing_server, tracked, monkeypatch, capfd):
    arguments = command.format(refusing_server[0]).split()
    if "=" in arguments[0]:
        monkeypatch.setenv(*arguments.pop(0).split("=", 1))
    streams = cli_streams(*arguments, code=2 if "status" in arguments else 1)
    assert PASSWORD not in "".join([*streams, *capfd.readouterr()])


@pytest.mark.parametrize(("setting", "code"), [("AWS_ENDPOINT_URL", 0), ("RAY_ADDRESS", 1)])
def test_a_night_keeps_no_password_of_its_s3_or_ray(
    setting, code, s3, s3_server, refusing_server, registry, tmp_path
):
    put(f"{s3}/in/a.jsonl", jsonl("a", 3))
    addresses = {
        "AWS_ENDPOINT_URL": s3_server.url.replace("://", f"://ada:{PASSWORD}@"),
        "RAY_ADDRESS": refusing_server[0],
    }
    command = "raysrl", "label", f"{s3}/in", f"--output={s3}/out", f"--model={STORED_MODEL}"
    printed = run(*command, code=code, **{setting: addresses[setting]})
    assert ("RAY_AUTH_TOKEN" if code else "Labelled 6 sentences") in printed
    assert registry.search_runs([registry.get_experiment_by_name("raysrl-labelling").experiment_id])
    kept = [store_of(s3).read(f"{s3}/{name}")[0] for name in names_in(s3)]
    kept += [path.read_bytes() for path in tmp_path.rglob("*") if path.is_file()]
    assert not any(PASSWORD.encode() in content for content in [printed.encode(), *kept])


def test_an_s3_that_is_down_is_named_without_its_password():
    # The port is bound and not listened on, so it is this test's own and refuses connections.
    with socket.socket() as down:
        down.bind(("127.0.0.1", 0))
        place = f"127.0.0.1:{down.getsockname()[1]}"
        env = {"AWS_ENDPOINT_URL": f"http://ada:{PASSWORD}@{place}"}
        command = "raysrl", "status", "s3://tests/out"
        printed = run(*command, code=75, RAYSRL_S3_PATIENCE_SECONDS=2, **env)
    assert printed.count(f"***@{place}") == 2
    assert PASSWORD not in printed


def test_a_mirror_is_sent_its_password(refusing_server):
    address, credentials = refusing_server
    cli("data", "fetch", f"--from=http://{address}", code=1)
    assert credentials == ["Basic " + base64.b64encode(f"ada:{PASSWORD}".encode()).decode()]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("to http://a:p/a@ss#@host/x failed", "to http://***@host/x failed"),
        ("https://token@host", "https://***@host"),
        ("postgresql://host/db?user=a&password=b", "postgresql://host/db?user=a&password=***"),
        ("hf://owner/name@main and models:/raysrl@champion", None),
        ("s3://bucket/mail/ada@example.com", None),
    ],
)
def test_only_credentials_are_hidden(text, expected):
    assert redacted(text) == (expected or text)
