"""raysrl in place of AllenNLP, within spaCy and Ray Data, and from the Hub."""

import hashlib
import pickle
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import spacy
from spacy.tokens import Doc, DocBin

import raysrl
from raysrl.compat.allennlp import Predictor
from raysrl.compat.ray_data import BatchLabeler
from tests.support.commands import run

WRITTEN_FOR_ALLENNLP = """
from allennlp.predictors.predictor import Predictor

predictor = Predictor.from_path("structured-prediction-srl-bert.2020.12.15.tar.gz", cuda_device=-1)
result = predictor.predict(sentence="The boy has broken the window.")
for verb in result["verbs"]:
    print(verb["verb"], dict(zip(result["words"], verb["tags"]))["window"], verb["description"])
"""
IN_RAY_DATA = """
import ray
from raysrl.compat.ray_data import BatchLabeler

ray.init(address="local", include_dashboard=False)
texts = ray.data.from_items([{"id": 1, "text": "The choir sang."}, {"id": 2, "text": "Fog."}])
labelled = texts.map_batches(BatchLabeler, batch_size=1, compute=ray.data.ActorPoolStrategy(size=1))
rows = sorted(labelled.take_all(), key=lambda row: row["id"])
print([[frame["sense"] for frame in row["sentences"][0]["frames"]] for row in rows])
"""


def test_an_allennlp_script_runs_with_its_import_and_path_changed():
    script = WRITTEN_FOR_ALLENNLP.replace("allennlp.predictors.predictor", "raysrl.compat.allennlp")
    assert "cannot run AllenNLP's archives" in _failure_of(script)
    printed = run("python", "-c", script.replace(script.split('"')[1], "starter"))
    assert printed.splitlines()[-2:] == [
        "has O The boy [V: has] broken the window .",
        "broken I-ARG1 [ARG0: The boy] has [V: broken] [ARG1: the window] .",
    ]


def _failure_of(script):
    with pytest.raises(raysrl.RaysrlError) as raised:
        exec(script)
    return str(raised.value)


def test_every_method_gives_allennlps_shape_with_verbs_only():
    predictor, text = Predictor.from_path("starter"), "The inspection ended. Nothing but fog."
    result = predictor.predict(text)
    assert [(each["verb"], list(each)) for each in result["verbs"]] == [
        ("ended", ["verb", "description", "tags"])
    ]
    assert result["verbs"][0]["tags"][:3] == ["B-ARG1", "I-ARG1", "B-V"]
    assert predictor.predict_tokenized(result["words"]) == predictor.predict_json(
        {"sentence": text}
    )
    batch = predictor.predict_batch_json([{"sentence": ""}, {"sentence": text}])
    assert batch == [{"verbs": [], "words": []}, result]
    with_nouns = Predictor.from_path(kinds=["verb", "noun"]).predict(text)
    assert [each["verb"] for each in with_nouns["verbs"]] == ["inspection", "ended"]


def test_spacy_finds_the_component_and_its_frames_survive_a_docbin(tmp_path):
    nlp = spacy.blank("en")
    nlp.add_pipe("raysrl")
    texts = ["The choir sang.\n\nThe  boy broke the\nwindow.", "", "Nothing but fog."]
    docs = list(nlp.pipe(texts, batch_size=2))
    doc = docs[0]
    assert [(doc[f.predicate].text, f.sense) for f in doc._.frames] == [
        ("sang", "sing.01"),
        ("broke", "break.01"),
    ]
    for each in doc._.frames[1].arguments:
        assert (
            doc[each.start : each.end].text
            == doc.text[each.char_start : each.char_end]
            == each.text
        )
    assert [doc[each.head].text for each in doc._.frames[1].arguments] == ["boy", "window"]
    assert [span.label_ for span in doc.spans["raysrl"]] == ["ARG0", "ARG0", "ARG1"]

    frames = [each._.frames for each in docs]
    restored = DocBin().from_bytes(DocBin(docs=docs).to_bytes()).get_docs(spacy.blank("en").vocab)
    assert [each._.frames for each in restored] == frames
    nlp.to_disk(tmp_path / "pipeline")
    assert pickle.loads(pickle.dumps(nlp))(texts[0])._.frames == frames[0]
    script = "import spacy; print(spacy.load('pipeline')('The choir sang.')._.frames[0].sense)"
    assert run("python", "-c", script).endswith("sing.01\n")


def test_spacys_own_tokens_and_sentences_are_used():
    nlp, words = spacy.blank("en"), ["We", "ate", "ice cream", "they", "sang"]
    doc = nlp.add_pipe("raysrl")(
        Doc(nlp.vocab, words, sent_starts=[True, False, False, True, False])
    )
    found = [[[a.text for a in f.arguments] for f in sentence._.frames] for sentence in doc.sents]
    assert found == [[["We", "ice cream"]], [["they"]]]


def test_the_batch_labeler_takes_each_of_rays_formats(toy_model):
    label = BatchLabeler(str(toy_model), text_column="body")
    columns = {"id": np.arange(3), "body": np.array(["The nurse lifted the lamp.", None, ""])}
    for batch in (columns, pd.DataFrame(columns)):
        first, missing, empty = label(batch).to_pylist()
        assert first["sentences"][0]["frames"][0]["sense"] == "lift.01"
        assert (missing, empty["sentences"]) == ({"id": 1, "body": None, "sentences": None}, [])
    with pytest.raises(ValueError, match="no 'body' among"):
        label({"text": ["a"]})


@pytest.mark.slow
def test_the_batch_labeler_runs_in_ray_data():
    assert "[['sing.01'], []]" in run("python", "-c", IN_RAY_DATA)


def test_a_bundle_loads_from_one_commit_of_a_hub_repository(toy_model, tmp_path):
    commit, asked = "c" * 40, []

    class Hub(BaseHTTPRequestHandler):
        def do_HEAD(self):
            asked.append(self.path)
            file = toy_model / self.path.rpartition("/")[2]
            is_there = self.path.startswith("/team/srl/resolve/") and file.is_file()
            content = file.read_bytes() if is_there else b""
            self.send_response(200 if is_there else 404)
            headers = {"X-Repo-Commit": commit, "ETag": hashlib.sha256(content).hexdigest()}
            headers = headers if is_there else {"X-Error-Code": "RepoNotFound"}
            for name, value in (headers | {"Content-Length": len(content)}).items():
                self.send_header(name, str(value))
            self.end_headers()
            return content

        def do_GET(self):
            self.wfile.write(self.do_HEAD())

    with ThreadingHTTPServer(("127.0.0.1", 0), Hub) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        env = {"HF_ENDPOINT": f"http://127.0.0.1:{server.server_port}", "HF_HOME": tmp_path / "hf"}
        env |= {"HF_HUB_CACHE": tmp_path / "hf/hub", "HF_HUB_DISABLE_TELEMETRY": 1}
        parse = ["raysrl", "parse", "The nurse lifted the lamp.", "--model"]
        assert "lift.01" in run(*parse, "team/srl", **env)
        revisions = {
            path.split("/")[4] for path in asked if "manifest" not in path and "/resolve/" in path
        }
        assert revisions == {commit}
        assert "no such folder, and the Hugging Face Hub says" in run(
            *parse, "hf://team/x", code=1, **env
        )
        Path("team").mkdir()
        assert "team/srl/manifest.json: missing" in run(*parse, "team/srl", code=1, **env)
        server.shutdown()
