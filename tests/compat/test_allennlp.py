import json
import pickle

import pytest
import spacy
from spacy.tokens import Doc

import raysrl
from raysrl.compat.allennlp import (
    Instance,
    Predictor,
    SemanticRoleLabelerPredictor,
    load_archive,
    load_predictor,
)
from tests.support.commands import run

WRITTEN_FOR_ALLENNLP = """
from allennlp.predictors.predictor import Predictor

predictor = Predictor.from_path("structured-prediction-srl-bert.2020.12.15.tar.gz", cuda_device=-1)
result = predictor.predict(sentence="The boy has broken the window.")
for verb in result["verbs"]:
    print(verb["verb"], dict(zip(result["words"], verb["tags"]))["window"], verb["description"])
"""
TEXT = "The boy broke the window."
DESCRIPTION = "[ARG0: The boy] [V: broke] [ARG1: the window] ."


@pytest.fixture(scope="module")
def predictor():
    return load_predictor("structured-prediction-srl-bert")


@pytest.mark.integration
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


def from_constructor():
    archive = load_archive("starter")
    return SemanticRoleLabelerPredictor(archive.model, archive.dataset_reader)


@pytest.mark.parametrize(
    "make",
    [
        lambda: SemanticRoleLabelerPredictor.from_path("starter"),
        lambda: load_predictor("structured-prediction-srl-bert", cuda_device=-1),
        lambda: Predictor.from_archive(load_archive("starter", -1), "semantic_role_labeling"),
        from_constructor,
    ],
)
def test_each_way_to_load_gives_a_predictor(make):
    assert make().predict(TEXT)["verbs"][0]["description"] == DESCRIPTION


def test_a_model_for_another_task_is_refused():
    with pytest.raises(raysrl.RaysrlError, match="stands in only for structured-prediction-srl"):
        load_predictor("coref-spanbert")


def test_tags_index_a_spacy_doc(predictor):
    text = "The co-op's e-mail didn't mention the 1990-91 re-election, e.g. in Fig. 2."
    doc, result = spacy.blank("en")(text), predictor.predict(text)
    assert result["words"] == [token.text for token in doc]
    assert "mention" in [doc[each["tags"].index("B-V")].text for each in result["verbs"]]


def test_white_space_is_no_word(predictor):
    assert predictor.predict("We  ran\nhome")["words"] == ["We", "ran", "home"]


def test_instances_of_untagged_tokens_give_what_predict_gives(predictor):
    text = "The boy has broken the window."
    instances = predictor.tokens_to_instances(spacy.blank("en")(text))
    assert len(instances) == 2
    assert predictor.predict_instances(instances) == predictor.predict(text)
    assert predictor.predict_instances([]) == {"verbs": [], "words": []}


def test_a_taggers_verbs_are_the_predicates(predictor):
    words, tags = "We ran and sang".split(), ["PRON", "NOUN", "CCONJ", "VERB"]
    instances = predictor.tokens_to_instances(Doc(spacy.blank("en").vocab, words, pos=tags))
    assert [each["verb"] for each in predictor.predict_instances(instances)["verbs"]] == ["sang"]


def test_a_batch_of_instances_keeps_its_order(predictor):
    first, second = "We ran and sang".split(), "They left".split()
    instances = [Instance(first, 3), Instance(first, 1), Instance(second, 1), Instance(first, 3)]
    outputs = predictor.predict_batch_instance(instances)
    assert [each["tags"].index("B-V") for each in outputs] == [3, 1, 1, 3]
    assert outputs[2] == {"words": second, "verb": "left", "tags": ["B-ARG0", "B-V"]}
    assert predictor.predict_instance(instances[2]) == outputs[2]


def test_make_srl_string_brackets_each_span():
    tags = ["B-ARG0", "I-ARG0", "B-V", "B-ARG1", "I-ARG1", "O"]
    words = "The boy broke the window .".split()
    assert SemanticRoleLabelerPredictor.make_srl_string(words, tags) == DESCRIPTION


def test_lines_of_json_go_in_and_out(predictor):
    result = predictor.predict_json(predictor.load_line(json.dumps({"sentence": TEXT})))
    assert json.loads(predictor.dump_line(result)) == predictor.predict(TEXT)


@pytest.mark.parametrize(
    ("program", "advice"),
    [
        ("predictor._tokenizer.tokenize('We ran')", "predict_tokenized"),
        ("predictor._tokenizer = str.split", "predict_tokenized"),
        ("predictor._model = predictor._model.cuda()", "cuda_device=0"),
        ("predictor._dataset_reader.text_to_instance([], [])", "Instance"),
    ],
)
def test_private_parts_say_what_to_write_instead(predictor, program, advice):
    with pytest.raises(AttributeError, match=advice):
        exec(program, {"predictor": predictor})


def test_a_predictor_pickles(predictor):
    assert pickle.loads(pickle.dumps(predictor)).predict(TEXT) == predictor.predict(TEXT)
