"""Where one thread's time goes from raw text to frames, and how long `raysrl parse` takes cold."""

import argparse
import statistics
import subprocess
import sys
import time
from collections import Counter
from typing import Any

import numpy as np
from speed import raw_texts

from raysrl.api import locate
from raysrl.corpus.splits import load_split
from raysrl.inference.labeler import make_predictor
from raysrl.text.sentences import split_sentences

STAGES = {
    "words": "encoder",
    "senses": "senses",
    "roles": "role layer",
    "proto_roles": "proto-roles",
}
nanoseconds: Counter[str] = Counter()


def time_stages(engine: Any) -> None:
    run = engine.run

    def timed(stage: str, **inputs: np.ndarray) -> Any:
        started = time.perf_counter_ns()
        outputs = run(stage, **inputs)
        nanoseconds[STAGES[stage]] += time.perf_counter_ns() - started
        return outputs

    engine.run = timed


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
    predictor = make_predictor(bundle, device="cpu", threads=1)
    time_stages(predictor.engine)

    started = time.perf_counter_ns()
    sentences = [sentence for text in texts for sentence in split_sentences(text)]
    nanoseconds["tokens and sentences"] = time.perf_counter_ns() - started
    predictor.predict(sentences)
    total = time.perf_counter_ns() - started
    nanoseconds["pieces, decoding and objects"] = total - nanoseconds.total()

    words = sum(len(sentence.tokens) for sentence in sentences)
    print(f"One thread, {predictor.engine.name}: {1e9 * words / total:,.0f} words/s")
    for stage, spent in nanoseconds.most_common():
        print(f"{spent / total:5.0%}  {stage}")
    median = statistics.median(cold_start(arguments.model) for _ in range(5))
    print(f"raysrl parse, one sentence in a new process: {median:.2f} s (median of 5)")


if __name__ == "__main__":
    main()
