"""A registered version as an MLflow model."""

import json
import shutil
import urllib.request
from dataclasses import asdict
from pathlib import Path

import mlflow.pyfunc
import numpy as np
import pandas as pd
import pytest
from mlflow.exceptions import MlflowException
from mlflow.pyfunc.scoring_server import invocations

import raysrl
from raysrl.api import locate
from raysrl.events.tables import triple_record
from raysrl.registry import pyfunc
from tests.support.commands import cli, run
from tests.support.models import smoke_bundle
from tests.support.servers import Server, answers, free_port

pytestmark = pytest.mark.integration
TEXTS = ["The pilot pushed the gate.", "Nothing but fog."]
RECORDS = [{"id": 7 + index, "title": "Fog", "text": text} for index, text in enumerate(TEXTS)]


@pytest.fixture(scope="module")
def folder_of_model(mlflow_server, toy_model):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("MLFLOW_TRACKING_URI", mlflow_server.url)
        cli("register", toy_model, "--name=served")
    client = mlflow.MlflowClient(mlflow_server.url, mlflow_server.url)
    run_id = client.get_model_version("served", "1").run_id
    return next(mlflow_server.folder.glob(f"artifacts/*/{run_id}/artifacts/model"))


@pytest.fixture(scope="module")
def model(folder_of_model):
    return mlflow.pyfunc.load_model(str(folder_of_model))


def test_it_has_no_pickle_and_labels_texts_in_any_shape(model, toy_model, folder_of_model):
    assert not list(folder_of_model.rglob("*.pkl"))
    expected = [
        asdict(document) | {"triples": tuple(map(triple_record, document.triples()))}
        for document in raysrl.load(toy_model)(TEXTS)
    ]
    assert [row["relation"] for row in expected[0]["triples"]] == ["pushed"]
    tables = [{"text": TEXTS}, {"body": TEXTS}, {"title": "Fog", "Text": TEXTS}]
    for texts in (TEXTS, np.array(TEXTS), pd.Series(TEXTS), *tables, *map(pd.DataFrame, tables)):
        assert model.predict(texts).to_dict("records") == expected
    assert model.predict(TEXTS[0]).to_dict("records") == expected[:1]
    assert model.predict([]).to_dict("records") == []

    expected = [each | {"id": str(7 + index)} for index, each in enumerate(expected)]
    for texts in (RECORDS, pd.DataFrame(RECORDS, [5, 3]), {"id": [7, 8], "body": TEXTS}):
        assert model.predict(texts).to_dict("records") == expected
    assert model.predict(RECORDS[0]).to_dict("records") == expected[:1]
    with pytest.raises(MlflowException, match="row 1 of column 'text' is None"):
        model.predict({"text": ["Fog.", None]})

    columns = pd.DataFrame(RECORDS).to_dict("list")
    requests = [{name: RECORDS} for name in ("inputs", "instances", "dataframe_records")]
    bodies = {json.dumps(each): "application/json" for each in [*requests, {"inputs": columns}]}
    for body, kind in (bodies | {pd.DataFrame(RECORDS).to_csv(index=False): "text/csv"}).items():
        answer = invocations(body, kind, model, model.metadata.get_input_schema()).response
        assert json.loads(answer)["predictions"] == json.loads(json.dumps(expected)), body
    for body in ({"inputs": TEXTS}, {"instances": TEXTS}, {"inputs": {"body": TEXTS}}):
        assert [row["text"] for row in served(model, body)] == TEXTS


def served(model, body):
    schema = model.metadata.get_input_schema()
    response = invocations(json.dumps(body), "application/json", model, schema).response
    return json.loads(response)["predictions"]


@pytest.mark.parametrize(
    ("body", "cause"),
    [
        ({"inputs": [{"doc_id": "a", "body": "Fog."}]}, "a column called 'text'"),
        ({"dataframe_records": [{"doc_id": "a", "body": "Fog."}]}, "a column called 'text'"),
        ({"inputs": {"id": ["a"]}}, "a column called 'text'"),
        ({"inputs": [{"text": None}]}, "is not text"),
        ({"inputs": TEXTS, "params": {"language": "fr"}}, "takes no params.*language"),
    ],
)
def test_a_request_that_would_be_misread_is_a_400(model, body, cause):
    with pytest.raises(MlflowException, match=cause) as raised:
        served(model, body)
    assert raised.value.get_http_status_code() == 400


def test_the_signature_names_every_field_and_the_models_properties(model, toy_model):
    def fields(array):
        return {each.name: each.dtype for each in array.dtype.properties}

    assert model.metadata.signature.inputs.required_input_names() == ["text"]
    outputs = model.metadata.signature.outputs
    assert outputs.input_names() == ["id", "text", "sentences", "triples"]
    (triple,) = model.predict(TEXTS[:1])["triples"][0]
    assert fields(outputs.inputs[3].type).keys() == triple.keys()
    (sentence,) = model.predict(TEXTS[:1])["sentences"][0]
    declared, frame = fields(outputs.inputs[2].type), sentence["frames"][0]
    assert declared.keys() == sentence.keys() >= {"english"}
    assert fields(declared["frames"]).keys() == frame.keys() >= {"factuality"}
    argument = fields(fields(declared["frames"])["arguments"])
    properties = {each.name for each in argument["proto_roles"].properties}
    assert properties == set(frame["arguments"][0]["proto_roles"])
    assert properties == set(locate(toy_model).load().spec.abilities.properties)


def test_a_papers_model_requires_a_torch_that_pypi_has():
    requirements = pyfunc._requirements(smoke_bundle("max_steps=1", recipe="arora-smoke"))
    assert {"torch", "transformers"} <= {each.partition("==")[0] for each in requirements}
    assert not any("+" in each for each in requirements)


@pytest.mark.slow
def test_it_installs_and_serves_in_a_new_environment(registry, tmp_path):
    cli("register")
    (stored,) = tmp_path.glob("mlruns/**/MLmodel")
    shutil.move(stored.parent, "model")
    run("python", "-m", "venv", "env")
    env = {"PATH": f"{tmp_path}/env/bin:/usr/bin:/bin", "PYTHONPATH": ""}
    run("pip", "install", "--no-compile", "-r", "model/requirements.txt", **env)
    assert not list(Path("env").glob("lib/*/site-packages/torch"))

    port = free_port()
    url = f"http://127.0.0.1:{port}"
    command = ["mlflow", "models", "serve", "-m", "model", "--env-manager=local"]
    with Server(tmp_path, [*command, "-h", "127.0.0.1", "-p", port], answers(f"{url}/ping"), **env):
        body = json.dumps({"inputs": [{"id": "a", "text": "The choir sang."}]}).encode()
        headers = {"Content-Type": "application/json"}
        request = urllib.request.Request(f"{url}/invocations", body, headers)
        (row,) = json.load(urllib.request.urlopen(request))["predictions"]
    assert (row["id"], row["sentences"][0]["frames"][0]["sense"]) == ("a", "sing.01")
