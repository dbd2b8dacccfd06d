"""Trains, resumes, evaluates and labels on the pretend GPU, and prints what was sent and awaited.

It needs a process of its own, with the built `pretend_gpu` on the path.
"""

import pretend_gpu  # isort: skip

import json
import os
import sys
from collections import Counter
from contextlib import contextmanager
from pathlib import Path

import torch

from raysrl.annotations.corpus.splits import load_split
from raysrl.core.objects import sentences_of
from raysrl.evaluation.evaluate import evaluate
from raysrl.inference.labeler import make_predictor
from raysrl.inference.pipeline import label_texts
from raysrl.training.assistants import load_assistants
from raysrl.training.checkpoint import Checkpoint
from raysrl.training.data import load_data
from raysrl.training.feeding import Packed
from raysrl.training.finish import finished_bundle
from raysrl.training.loop import Training
from raysrl.training.recipe import load_recipe
from raysrl.training.start import untrained_model
from raysrl.training.stepping import Stepper
from tests.support.stories import read_gold, story, text_of

TEXT = " ".join(text_of(story(f"unseen/{number}")) for number in range(8))


@contextmanager
def counting(total):
    before = pretend_gpu.traffic.copy()
    yield
    total.update(
        {name: pretend_gpu.traffic[name] - before[name] for name in ("up", "down", "waits")}
    )


def watch_steps():
    """Counts all but a run's first step, which sets up the optimiser, and the backward passes.

    In those, the stand-in for cuDNN's recurrent layers copies to the host and back.
    """
    steps, take, pack, backward = Counter(), Stepper.take, Packed.__init__, torch.autograd.backward

    def counted(self, step):
        with counting(steps if step.number > 1 else Counter()):
            take(self, step)
        if step.number > 1:
            steps.update(steps=1, words=step.words, ahead=step.passes[0].builder != os.getpid())

    def uncounted(*arguments, **options):
        before = pretend_gpu.traffic.copy()
        backward(*arguments, **options)
        dict.update(pretend_gpu.traffic, dict.fromkeys(pretend_gpu.traffic, 0) | before)

    def signed(self, *arguments):
        pack(self, *arguments)
        self.builder = os.getpid()

    Stepper.take, Packed.__init__, torch.autograd.backward = counted, signed, uncounted
    return steps


def roles(predictor, texts):
    return [
        [(frame.sense, [(a.role, a.text) for a in frame.arguments]) for frame in sentence.frames]
        for labelled in label_texts(predictor, texts)
        for sentence in sentences_of(*labelled)
    ]


def report(settings, steps):
    name, *overrides = settings.split()
    recipe, folder = load_recipe(name, [*overrides, "checkpoint_minutes=0"]), Path()
    data, lexicon = load_data(recipe)

    def started():
        spec, network = untrained_model(recipe, data, lexicon, folder)
        return spec, Training(recipe, spec, network, data, torch.device("cuda"), lambda line: None)

    steps.clear()
    spec, training = started()
    saved = False
    for whole in training.epochs():
        if not saved and len(whole.history) == recipe.epochs - 1 and whole.unscored:
            whole.snapshot().save(folder)
            saved = True
    found = {"step": dict(steps), "precision": training.predictor().engine.precision}
    *_, resumed = started()[1].epochs(Checkpoint.load(folder))
    whole, resumed = whole.snapshot(), resumed.snapshot()
    found["resumes_exactly"] = all(
        torch.equal(v, resumed.weights[k]) for k, v in whole.weights.items()
    )
    found["losses"] = [each["loss"] for each in whole.history if each["phase"]]

    bundle = finished_bundle(recipe, spec, data, whole, load_assistants(recipe, spec.abilities))
    on_gpu, on_cpu = (make_predictor(bundle, device=device) for device in ("cuda", "cpu"))
    golds = load_split("toy:gate")
    texts = [gold.sentence.text for gold in golds]
    found["words"] = sum(len(gold.sentence.tokens) for gold in golds)
    found["bundle_precision"] = on_gpu.engine.precision
    with counting(found.setdefault("evaluate", Counter())):
        found["f1"] = [evaluate(on_gpu, golds, "senses")["heads"]["f1"]]
    found["f1"].append(evaluate(on_cpu, golds, "senses")["heads"]["f1"])
    with counting(found.setdefault("label", Counter())):
        labels = roles(on_gpu, texts)
    same = [a == b for a, b in zip(labels, roles(on_cpu, texts), strict=True)]
    found["agreement"], found["frames"] = sum(same) / len(same), sum(map(len, labels))
    return found | {"cudnn_attention": torch.backends.cuda.cudnn_sdp_enabled()}


def pronouns():
    """Trains a parser, then pronouns with the encoder, and counts references that a CPU shares."""
    start = Path(__file__).parents[1] / "stored/2/bundle"
    for settings in (
        ["train_only=syntax", "train=trees-10", "dev=trees-1", "epochs=20"],
        ["model.references=true", "train.toy:train=0.02", "train.stories-70=1", "epochs=5"],
    ):
        shared = f"start_from={start}", "eval_steps=999", "encoder_learning_rate=1e-4"
        recipe = load_recipe("smoke", [*settings, *shared])
        data, lexicon = load_data(recipe, read_gold)
        spec, network = untrained_model(recipe, data, lexicon, Path())
        *_, last = Training(recipe, spec, network, data, torch.device("cuda"), print).epochs()
        bundle = finished_bundle(recipe, spec, data, last.snapshot(), {})
        bundle.save(start := str(Path(settings[0]).absolute()))
    on_gpu, on_cpu = (
        {
            (sentence.start, reference.token, reference.char_start)
            for labelled in label_texts(make_predictor(bundle, device=device), [TEXT])
            for sentence in sentences_of(*labelled)
            for reference in sentence.references
        }
        for device in ("cuda", "cpu")
    )
    with counting(traffic := Counter()):
        batches = list(label_texts(make_predictor(bundle, device="cuda"), [TEXT]))
    fetched = traffic["down"] / sum(len(batch.tokens.starts) for batch in batches)
    return {"shared": len(on_gpu & on_cpu), "either": len(on_gpu | on_cpu), "fetched": fetched}


if __name__ == "__main__":
    pretend_gpu.install()
    Path("pronouns.json").write_text(json.dumps(pronouns()))
    counts = watch_steps()
    Path("report.json").write_text(json.dumps([report(each, counts) for each in sys.argv[1:]]))
