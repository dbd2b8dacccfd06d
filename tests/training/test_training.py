import copy
import json
from itertools import islice

import psutil
import pytest
import safetensors.numpy
import torch
import transformers
from tokenizers import Tokenizer

import raysrl
from raysrl.annotations.corpus.splits import load_split
from raysrl.core.errors import RaysrlError
from raysrl.engines.conversion.quantise import load_as_floats, quantise_linears
from raysrl.evaluation.evaluate import evaluate
from raysrl.inference.bundle import WEIGHTS, StoredBundle
from raysrl.inference.labeler import make_predictor
from raysrl.models.layers.encoder import TINY_ENCODER, layers_of, load_encoder
from raysrl.models.layers.rounded import round_linears
from raysrl.training.checkpoint import Checkpoint
from raysrl.training.data import load_data
from raysrl.training.recipe import load_recipe
from raysrl.training.start import untrained_model
from tests.support.agreement import assert_engines_agree
from tests.support.commands import cli, finish, start
from tests.support.models import smoke_bundle, smoke_training
from tests.support.servers import wait_for

pytestmark = pytest.mark.integration

EXACT = ["model.dropout=0", "precision=fp32"]


def final_weights(*overrides, resume=None):
    *_, last = smoke_training(*overrides)[0].epochs(resume)
    return last.weights


def assert_same_weights(found, expected):
    # These have no true gradient, and Adam turns their rounding noise into full steps.
    noise = ("key.bias", "roles.heads.bias")
    for name in (name for name in expected if not name.endswith(noise)):
        torch.testing.assert_close(found[name], expected[name], atol=2e-3, rtol=0, msg=name)


def test_a_model_overfits_and_reloads_in_every_engine(toy_model):
    bundle = StoredBundle.at(str(toy_model)).load()
    scores = evaluate(make_predictor(bundle), load_split("toy:gate"), "words")
    assert min(scores[layer]["f1"] for layer in ("predicates", "spans", "heads")) > 99
    assert min(scores["senses"]["accuracy"], scores["proto_roles"]["micro_f1"]) > 99
    assert_engines_agree(bundle)


def test_pruning_shrinks_the_bundle(toy_model):
    bundle = smoke_bundle("epochs=2", "prune=0.5", "model.cell=lstm")
    assert len(bundle.files[WEIGHTS]) < (toy_model / WEIGHTS).stat().st_size - 6000
    assert_engines_agree(bundle)


def test_each_scored_round_is_pruned_as_far_as_its_metrics_say():
    training, _ = smoke_training("epochs=4", "prune=0.5", "sample=40", "dev_sample=10")
    for checkpoint in training.epochs():
        (weight,) = (
            w for n, w in checkpoint.weights.items() if n.endswith("0.output.dense.weight")
        )
        dead = 1 - weight.any(0).float().mean().item()
        assert dead == pytest.approx(checkpoint.history[-1]["pruned"], abs=0.01)


def test_pruned_heads_run_on_every_engine_and_train_on_in_int8(tmp_path):
    def encoder_of(bundle):
        tensors = safetensors.numpy.load(bundle.files[WEIGHTS])
        return {name: tensor for name, tensor in tensors.items() if ".encoder.layer." in name}

    save_encoder(tmp_path, "roberta", layers=2)
    pruned = smoke_bundle(f"model.encoder={tmp_path}", "epochs=2", "prune_heads=0.25", "prune=0.3")
    before = encoder_of(pruned)
    assert sorted(len(before[name]) for name in before if name.endswith("query.bias")) == [32, 64]
    assert_engines_agree(pruned)

    pruned.save("pruned")
    rounded = smoke_bundle("start_from=pruned", "model.train_in_int8=true", "epochs=1")
    after = encoder_of(rounded)
    changed = {name.rpartition(".")[2] for name in before if (before[name] != after[name]).any()}
    assert changed == {"weight", "bias"}
    assert rounded.provenance["dev_scores"]["spans"]["f1"] > 95
    assert_engines_agree(rounded)
    with pytest.raises(RaysrlError, match="train_in_int8: needs start_from"):
        smoke_training("model.train_in_int8=true")


def test_a_rounded_layer_computes_what_its_int8_layer_does():
    torch.manual_seed(1)
    network, inputs = torch.nn.Sequential(torch.nn.Linear(24, 8)), torch.randn(50, 24)
    exported = copy.deepcopy(network)
    quantise_linears(exported, lambda: exported(inputs / 2))
    round_linears(network)
    load_as_floats(network, exported.state_dict())
    torch.testing.assert_close(network(inputs), exported(inputs))
    network(inputs).sum().backward()
    assert network[0].weight.grad.abs().min() > 0


def test_top_layers_may_run_once_for_each_predicate(tmp_path):
    save_encoder(tmp_path, "roberta", layers=2)
    settings = [f"model.encoder={tmp_path}", "model.marked_layers=1"]
    recipe = load_recipe("smoke", settings)
    _, network = untrained_model(recipe, *load_data(recipe), tmp_path)
    top = layers_of(load_encoder(str(tmp_path)).module)[-1]
    assert len(layers_of(network.words.encoder)) == 1
    assert network.roles.marked.layers[0].widen.weight.equal(top.intermediate.dense.weight)

    bundle = smoke_bundle(*settings, "epochs=2")
    assert bundle.provenance["dev_scores"]["spans"]["f1"] > 95
    assert_engines_agree(bundle)
    with pytest.raises(RaysrlError, match="marked_layers: must be under the encoder's 2"):
        smoke_training(*settings, "model.marked_layers=2")


def save_encoder(folder, family, layers):
    tokenizer = Tokenizer.from_str(load_encoder(TINY_ENCODER).tokenizer_json)
    fast = transformers.PreTrainedTokenizerFast(tokenizer_object=tokenizer, unk_token="[UNK]")
    sizes = {"hidden_size": 64, "num_hidden_layers": layers, "num_attention_heads": 2}
    sizes |= {"hidden_dim" if family == "distilbert" else "intermediate_size": 96}
    config = transformers.AutoConfig.for_model(
        family, vocab_size=len(fast), pad_token_id=0, **sizes
    )
    transformers.AutoModel.from_config(config).save_pretrained(folder)
    fast.save_pretrained(folder)


@pytest.mark.parametrize(
    ("family", "cell"), [("roberta", "lstm"), ("distilbert", "gru"), ("modernbert", "gru")]
)
def test_other_encoders_and_cells_fit(tmp_path, family, cell):
    save_encoder(tmp_path, family, layers=2)
    bundle = smoke_bundle(f"model.encoder={tmp_path}", f"model.cell={cell}", "epochs=2")
    assert_engines_agree(bundle, on_kernels=family == "roberta")


def test_an_encoder_may_be_cut_short_frozen_below_and_slowed_with_depth(tmp_path):
    save_encoder(tmp_path, "roberta", layers=4)
    settings = ["model.encoder_layers=3", "freeze_layers=1", "layer_decay=0.1", "max_steps=5"]
    training, finish_run = smoke_training(f"model.encoder={tmp_path}", *settings)
    *_, last = training.epochs()
    before = load_encoder(str(tmp_path)).module.state_dict()
    moved = [
        float((last.best[f"words.encoder.{name}"] - before[name]).abs().max())
        for name in (f"encoder.layer.{layer}.output.dense.weight" for layer in range(3))
    ]
    assert moved[0] == 0 < moved[1] < moved[2] / 5
    assert finish_run(last).spec.encoder["num_hidden_layers"] == 3
    for key in ("model.encoder_layers", "freeze_layers"):
        with pytest.raises(RaysrlError, match=f"{key}: .* has only 4"):
            smoke_training(f"model.encoder={tmp_path}", f"{key}=5")


def test_accumulation_leaves_the_global_batch_the_same():
    settings = [*EXACT, "max_steps=10"]
    assert_same_weights(final_weights(*settings, "accumulation=3"), final_weights(*settings))


def test_resuming_gives_the_same_weights_with_dropout_on(tmp_path):
    (first,) = islice(smoke_training("epochs=2")[0].epochs(), 1)
    copy.deepcopy(first).save(tmp_path)
    resumed = final_weights("epochs=2", resume=Checkpoint.load(tmp_path))
    torch.testing.assert_close(resumed, final_weights("epochs=2"))


@pytest.mark.slow
def test_two_workers_one_of_them_killed_train_the_model_that_one_would(tmp_path, registry):
    settings = [*EXACT, "batch_words=1500", "epochs=8", "accumulation=2"]
    settings.append("checkpoint_minutes=0")
    job = start("raysrl", "train", "smoke", *settings, "workers=2", "output=bundle")
    wait_for(
        lambda: job.poll() or list(tmp_path.glob("runs/*/checkpoint_manager*")), "a checkpoint"
    )
    children = psutil.Process(job.pid).children(recursive=True)
    workers = [each for each in children if each.name().startswith("ray::RayTrainW")]
    assert len(workers) == 2
    workers[1].kill()
    printed = finish(job)
    assert "Resuming after epoch" in printed
    assert "Registered as models:/raysrl/1" in printed

    last = Checkpoint.load(max(tmp_path.glob("runs/*/checkpoint_*/")))
    assert_same_weights(last.weights, final_weights(*settings, "accumulation=1"))
    provenance = json.loads((tmp_path / "bundle/training.json").read_text())
    assert provenance["dev_scores"]["sentences"] == len(load_split("toy:dev"))
    assert raysrl.load("models:/raysrl/1").digest == raysrl.load("bundle").digest

    version = registry.get_model_version("raysrl", "1")
    assert {"recipe", "data_digest", "code_version"} <= set(version.tags)
    assert version.description.startswith("# Model card")
    tracked = registry.get_run(version.run_id)
    assert (tracked.info.status, tracked.data.params["model.dropout"]) == ("FINISHED", "0.0")
    assert "bundle_span_f1" in tracked.data.metrics
    losses = registry.get_metric_history(version.run_id, "loss")
    assert sorted(each.step for each in losses) == list(range(1, 9))


@pytest.mark.slow
def test_the_same_recipe_resumes_and_a_changed_one_starts_afresh(tmp_path, registry, on_ray):
    # With one sentence to a batch, one worker has none, and some batches have no predicate.
    command = ["train", "smoke", "max_steps=40", "batch_words=1", "workers=2"]
    assert "epoch 1, loss" in cli(*command)
    assert "epoch 1, loss" not in cli(*command, "workers=1")
    assert "epoch 1, loss" not in cli(*command, "model.argument_floor=0.5")
    (model,) = tmp_path.glob("runs/*/bundle/model.json")
    assert '"argument_floor": 0.5' in model.read_text()
    assert "epoch 1, loss" in cli(*command, "seed=2")
    assert len(list(tmp_path.glob("runs/*/bundle"))) == 2


@pytest.mark.parametrize(
    ("override", "cause"),
    [
        ("output=.", "manifest.json: a bundle would overwrite it"),
        ("model.encoder=./no/such/folder", "model.encoder: cannot load"),
        ("dev=ewt:dev", "cannot read the archive"),
    ],
)
def test_a_run_that_cannot_work_is_refused_before_it_starts(tmp_path, override, cause):
    (tmp_path / "manifest.json").write_text("the user's own")
    assert cause in cli("train", "smoke", override, code=1)
