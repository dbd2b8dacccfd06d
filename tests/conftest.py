import os
import secrets
import shutil
from pathlib import Path

import pytest

from tests.support.environment import ROOT, SCRATCH, isolate, need

_INTEGRATION_FIXTURES = {"s3_server", "registry", "public_data", "starters_encoder"}
_INTEGRATION_FIXTURES |= {"mlflow_server", "ray_head"}


def pytest_configure():
    isolate()


def pytest_itemcollected(item):
    on_s3 = hasattr(item, "callspec") and item.callspec.params.get("folder") == "s3"
    if on_s3 or _INTEGRATION_FIXTURES.intersection(item.fixturenames):
        item.add_marker(pytest.mark.integration)


@pytest.fixture(autouse=True)
def _in_a_scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture(scope="session")
def toy_model(tmp_path_factory):
    """The folder of a bundle that has learned the toy corpus."""
    return _saved(tmp_path_factory, "epochs=2")


@pytest.fixture(scope="session")
def weak_model(tmp_path_factory):
    """The same model, hardly trained."""
    return _saved(tmp_path_factory, "max_steps=2")


def _saved(tmp_path_factory, *overrides):
    from tests.support.models import smoke_bundle

    folder = tmp_path_factory.mktemp("bundle")
    smoke_bundle(*overrides).save(str(folder))
    return folder


@pytest.fixture(scope="session")
def public_data():
    folder = os.environ.get("RAYSRL_TEST_DATA")
    reason = "needs the public data: set RAYSRL_TEST_DATA (see docs/development.md)"
    need(folder and Path(folder, "upstream").is_dir(), reason)
    return Path(folder).resolve()


@pytest.fixture(scope="session")
def reference_data(public_data):
    """The same folder, where it also has the files that raysrl cannot fetch."""
    if not (public_data / "scoring").is_dir():
        pytest.skip("needs reference files that raysrl does not fetch (see docs/development.md)")
    return public_data


@pytest.fixture(scope="session")
def fetched(public_data):
    """The folder that `raysrl data fetch` filled from a local HTTP server, and what it printed."""
    from tests.support.commands import run
    from tests.support.servers import Server, answers, free_port

    home, port = SCRATCH / "corpus", free_port()
    home.mkdir()
    url = f"http://127.0.0.1:{port}"
    serve = ["python", "-m", "http.server", "-b", "127.0.0.1", "-d", public_data, port]
    with Server(home, serve, answers(url)):
        return home, run("raysrl", "data", "fetch", "--from", f"{url}/upstream", RAYSRL_HOME=home)


@pytest.fixture
def corpus(fetched, public_data, monkeypatch):
    # A job that needs a corpus of pronouns fetches it from here.
    monkeypatch.setenv("RAYSRL_CORPUS_MIRROR", str(public_data / "upstream"))
    monkeypatch.setenv("RAYSRL_HOME", str(fetched[0]))


@pytest.fixture(scope="session")
def s3_server(tmp_path_factory):
    from tests.support.servers import S3Server

    need(shutil.which("weed"), "needs SeaweedFS: `weed` is not on PATH")
    with S3Server(tmp_path_factory.mktemp("s3")) as server:
        os.environ["AWS_ENDPOINT_URL"] = server.url
        yield server


@pytest.fixture
def s3(s3_server):
    """An empty prefix."""
    return f"s3://tests/{secrets.token_hex(4)}"


@pytest.fixture(params=["local", "s3"])
def folder(request, tmp_path):
    return request.getfixturevalue("s3") if request.param == "s3" else str(tmp_path)


@pytest.fixture
def registry(tmp_path, monkeypatch, _empty_mlflow_database):
    """An MLflow client on an empty local database, which the commands use too."""
    from mlflow import MlflowClient

    shutil.copy(_empty_mlflow_database, tmp_path / "mlflow.db")
    uri = f"sqlite:///{tmp_path}/mlflow.db"
    monkeypatch.setenv("MLFLOW_TRACKING_URI", uri)
    return MlflowClient(uri, uri)


@pytest.fixture(scope="session")
def _empty_mlflow_database():
    from mlflow import MlflowClient

    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(SCRATCH)
        MlflowClient(f"sqlite:///{SCRATCH}/empty.db").search_experiments()
    return SCRATCH / "empty.db"


@pytest.fixture(scope="session")
def mlflow_server(tmp_path_factory):
    from tests.support.servers import MlflowServer

    folder = tmp_path_factory.mktemp("mlflow")
    with MlflowServer(folder, folder / "artifacts") as server:
        yield server


@pytest.fixture
def tracked(mlflow_server, monkeypatch):
    """A client of the shared MLflow server, where `raysrl` is not registered yet.

    The commands use that server too, with experiments of this test's own.
    """
    from mlflow import MlflowClient

    monkeypatch.setenv("MLFLOW_TRACKING_URI", mlflow_server.url)
    monkeypatch.setenv("RAYSRL_EXPERIMENT_PREFIX", f"{secrets.token_hex(4)}-")
    client = MlflowClient(mlflow_server.url, mlflow_server.url)
    for model in client.search_registered_models(filter_string="name = 'raysrl'"):
        client.delete_registered_model(model.name)
    return client


@pytest.fixture(scope="session")
def ray_head(tmp_path_factory):
    """A head of two cores, started in the repository, that takes jobs."""
    from tests.support.servers import RayHead

    folder = tmp_path_factory.mktemp("head")
    with RayHead(folder, "--num-cpus=2", dashboard=True, PWD=str(ROOT)) as head:
        yield head


@pytest.fixture
def on_ray(ray_head, monkeypatch):
    """Commands join the shared head, and start no Ray of their own."""
    monkeypatch.setenv("RAY_ADDRESS", ray_head.address)


@pytest.fixture(scope="session")
def starters_encoder():
    """For tests that download it."""
    reason = "downloads an encoder: set RAYSRL_TEST_DOWNLOADS=1"
    need(os.environ.get("RAYSRL_TEST_DOWNLOADS"), reason)
