"""Where one thread's time goes from raw text to frames, and how long `raysrl parse` takes cold."""

import argparse
import statistics
import subprocess
import sys
import time
from collections import Counter
from collections.abc import Sequence

import numpy as np
from speed import raw_texts

from raysrl.api import locate
from raysrl.corpus.splits import load_split
from raysrl.inference.onnx_engine import OnnxEngine
from raysrl.text.sentences import split_sentences

STAGES = {
    "words": "encoder",
    "senses": "senses",
    "roles": "role layer",
    "proto_roles": "proto-roles",
}
nanoseconds: Counter[str] = Counter()


class TimedEngine(OnnxEngine):
    def run(self, stage: str, **inputs: np.ndarray) -> Sequence[np.ndarray]:
        started = time.perf_counter_ns()
        outputs = super().run(stage, **inputs)
        nanoseconds[STAGES[stage]] += time.perf_counter_ns() - started
        return outputs


def cold_start(model: str | None) -> float:
    command = [sys.executable, "-m", "raysrl", "parse", "The boy broke the window."]
    started = time.perf_counter()
    subprocess.run(command + [f"--model={model}"] * bool(model), check=True, capture_output=True)
    return time.perf_counter() - started


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--model")
    parser.add_argument("--data", default="ewt:test")
    arguments = parser.parse_args()
    texts, bundle = raw_texts(load_split(arguments.data)), locate(arguments.model).load()
    predictor = bundle.schema.predictor(TimedEngine(bundle, threads=1))

    started = time.perf_counter_ns()
    sentences = [sentence for text in texts for sentence in split_sentences(text)]
    nanoseconds["tokens and sentences"] = time.perf_counter_ns() - started
    predictor.predict(sentences)
    total = time.perf_counter_ns() - started
    nanoseconds["pieces, decoding and objects"] = total - nanoseconds.total()

    words = sum(len(sentence.tokens) for sentence in sentences)
    print(f"One thread: {1e9 * words / total:,.0f} words/s")
    for stage, spent in nanoseconds.most_common():
        print(f"{spent / total:5.0%}  {stage}")
    median = statistics.median(cold_start(arguments.model) for _ in range(5))
    print(f"raysrl parse, one sentence in a new process: {median:.2f} s (median of 5)")


if __name__ == "__main__":
    main()
