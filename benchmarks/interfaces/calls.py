"""Times one Python call with whichever raysrl is on the path: calls.py CALL MODEL TEXTS.json

It uses only what the release has too, and prints its figures as JSON.
"""

import copy
import json
import os
import pickle
import subprocess
import sys
import tempfile
import time
import zlib
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from importlib import import_module
from pathlib import Path
from typing import Any
from unittest.mock import patch

import raysrl

Texts = list[str]
WARM_UP = ["The crew that mended the pier said they would want more timber. It did not come!"] * 9
TEXTS_PER_REQUEST = 100
figures: dict[str, Any] = {}


@contextmanager
def timing() -> Iterator[None]:
    wall, cpu = time.perf_counter(), time.process_time()
    yield
    figures.update(wall=time.perf_counter() - wall, cpu=time.process_time() - cpu)


def work_of(call: str, model: str, threads: int | None = None) -> Callable[[Texts], Any]:
    if call == "arrow":
        from raysrl.compat.ray_data import BatchLabeler

        batch_labeler = BatchLabeler(model, threads=threads)
        return lambda texts: batch_labeler({"text": texts})
    if call == "allennlp":
        from raysrl.compat.allennlp import Predictor

        predictor = Predictor.from_path(model)
        return lambda texts: predictor.predict_batch_json([{"sentence": text} for text in texts])
    if call == "spacy":
        import spacy

        nlp = spacy.blank("en")
        nlp.add_pipe("raysrl", config={"model": model})
        return lambda texts: list(nlp.pipe(texts))
    if call == "served":
        import mlflow

        register = [sys.executable, "-m", "raysrl", "register", model, "--name=served"]
        subprocess.run(register, check=True, capture_output=True)
        return in_requests(mlflow.pyfunc.load_model("models:/served/1").predict)
    labeler = raysrl.load(model, threads=threads)
    calls: dict[str, Callable[[Texts], Any]] = {
        "load": labeler,
        "requests": in_requests(labeler),
        "stream": lambda texts: sum(1 for _ in labeler.stream(texts)),
        "tokens": lambda texts: labeler.label_tokens([text.split() for text in texts]),
        "events": lambda texts: [document.events() for document in labeler(texts)],
        "triples": lambda texts: [document.triples() for document in labeler(texts)],
        "dictionaries": lambda texts: [document.to_dict() for document in labeler(texts)],
        "dataframe": lambda texts: labeler(["\n\n".join(texts)])[0].to_dataframe(),
    }
    return calls[call]


def in_requests(work: Callable[[Texts], object]) -> Callable[[Texts], None]:
    def send(texts: Texts) -> None:
        for start in range(0, len(texts), TEXTS_PER_REQUEST):
            work(texts[start : start + TEXTS_PER_REQUEST])

    return send


def time_host(way: str, caches: str, model: str, texts: Texts) -> None:
    """Times one thread with the network's outputs replayed, as if a GPU had given them at once."""
    from raysrl.inference.cpu_engine import CpuEngine

    work, run = work_of(way, model, threads=1), CpuEngine.run
    work(WARM_UP)

    def recorded(engine: CpuEngine, stage: str, **inputs: Any) -> Sequence[Any]:
        outputs.append(run(engine, stage, **inputs))
        return copy.deepcopy(outputs[-1])

    with tempfile.TemporaryFile() as record:
        # A child makes the record, so that this process's caches stay empty.
        if not os.fork():
            outputs: list[Sequence[Any]] = []
            with patch.object(CpuEngine, "run", recorded):
                work(texts)
            pickle.dump(outputs, record)
            record.flush()
            os._exit(0)
        os.wait()
        for _ in range(1 if caches == "empty" else 2):
            record.seek(0)
            replay = partial(_next_of, iter(pickle.load(record)))
            with patch.object(CpuEngine, "run", replay), timing():
                work(texts)


def _next_of(outputs: Iterator[Sequence[Any]], stage: str, **inputs: Any) -> Sequence[Any]:
    return next(outputs)


def count_fetched(model: str, texts: Texts) -> None:
    """Counts the bytes that come back from the pretend GPU of the tests."""
    build = Path(__file__).parents[2] / "tests/training/pretend_gpu_source/build"
    with tempfile.TemporaryDirectory() as folder:
        subprocess.run(["sh", build, sys.executable, folder], check=True)
        sys.path.append(folder)
        (pretend_gpu := import_module("pretend_gpu")).install()
        labeler = raysrl.load(model, device="cuda")
        # Its recurrent layers compute on the host, and hide that traffic only from one thread.
        labeler._predictor.engine.threads = 1
        before = pretend_gpu.traffic["down"]
        with timing():
            labeler(texts)
        figures["fetched"] = pretend_gpu.traffic["down"] - before


def fingerprint(sentence: Any) -> int:
    """Of its text, senses, roles and spans."""
    frames = [(f.sense, [(a.role, a.text) for a in f.arguments]) for f in sentence.frames]
    return zlib.crc32(ascii((sentence.text, frames)).encode())


def time_training(model: str) -> None:
    import torch

    from raysrl.training.data import load_data
    from raysrl.training.loop import Training
    from raysrl.training.recipe import load_recipe
    from raysrl.training.start import untrained_model
    from raysrl.training.stepping import Stepper

    # By default each core has a worker of one thread, and this is one of them.
    torch.set_num_threads(1)
    recipe = load_recipe(str(Path(__file__).with_name("student.yaml")), [f"start_from={model}"])
    data, lexicon = load_data(recipe)
    spec, network = untrained_model(recipe, data, lexicon, Path())
    training = Training(recipe, spec, network, data, torch.device("cpu"), lambda line: None)
    take, figures["words"] = Stepper.take, 0

    def counted(stepper: Stepper, step: Any) -> None:
        figures["words"] += step.words
        take(stepper, step)

    # The last step is followed by a score on dev, of so few sentences that it adds little.
    with patch.object(Stepper, "take", counted), timing():
        list(training.epochs())


def main(call: str, model: str, path: str) -> None:
    if call == "gold":
        from raysrl.annotations.corpus.splits import load_gold

        print(json.dumps([gold.sentence.text for gold in load_gold(path)]))
        return
    texts = json.loads(Path(path).read_text())
    if call == "train":
        time_training(model)
    elif call == "fetched":
        count_fetched(model, texts)
    elif call.startswith("host "):
        _, way, caches = call.split()
        time_host(way, caches, model, texts)
    else:
        (work := work_of(call, model))(WARM_UP)
        with timing():
            result = work(texts)
        if call == "load":
            sentences = [sentence for document in result for sentence in document.sentences]
            figures["words"] = sum(len(sentence.tokens) for sentence in sentences)
            figures["fingerprints"] = list(map(fingerprint, sentences))
    print(json.dumps(figures))


if __name__ == "__main__":
    main(*sys.argv[1:])
