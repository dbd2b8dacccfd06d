"""Where one thread's time goes from raw text to Parquet, and how long `raysrl parse` takes cold."""

import argparse
import io
import statistics
import subprocess
import sys
import tempfile
import time
from collections import Counter
from pathlib import Path
from typing import Any

import numpy as np
import safetensors.numpy
from speed import raw_texts

from raysrl.api import locate
from raysrl.corpus.splits import load_split
from raysrl.gc_pause import gc_paused
from raysrl.inference.bundle import WEIGHTS, Bundle
from raysrl.inference.labeler import make_predictor
from raysrl.kernels.builds import INSTRUCTION_SETS
from raysrl.silver.schema import Origin, silver_schema, silver_table, silver_writer
from raysrl.text.sentences import split_sentences

STAGES = {
    "words": "encoder",
    "senses": "senses",
    "roles": "role layer",
    "proto_roles": "proto-roles",
}
nanoseconds: Counter[str] = Counter()
pieces: list[int] = []


def time_stages(engine: Any) -> None:
    run = engine.run

    def timed(stage: str, **inputs: np.ndarray) -> Any:
        started = time.perf_counter_ns()
        outputs = run(stage, **inputs)
        nanoseconds[STAGES[stage]] += time.perf_counter_ns() - started
        if stage == "words":
            pieces.append(int(inputs["mask"].sum()) if "mask" in inputs else inputs["ids"].size)
        return outputs

    engine.run = timed


def encoder_products(bundle: Bundle, words: int) -> int:
    """Its int8 multiply-adds. After attention, the last layer runs on words and not on pieces."""
    tensors = safetensors.numpy.load(bundle.files[WEIGHTS])
    layers = [name.removesuffix("_scale") for name in tensors if name.endswith(".weight_scale")]
    last = max(int(name.split(".")[4]) for name in layers)
    return sum(
        tensors[name].size
        * (words if f".{last}." in name and ".self." not in name else sum(pieces))
        for name in layers
    )


def int8_limit(instruction_set: str) -> float:
    source = Path(__file__).with_name("int8_limit.c")
    with tempfile.TemporaryDirectory() as folder:
        program = f"{folder}/limit"
        flags = ["-O3", *INSTRUCTION_SETS[instruction_set]]
        subprocess.run(["cc", *flags, source, "-o", program], check=True)
        return float(subprocess.check_output([program]))


def cold_start(model: str | None) -> float:
    command = [sys.executable, "-m", "raysrl", "parse", "The boy broke the window."]
    started = time.perf_counter()
    subprocess.run(command + [f"--model={model}"] * bool(model), check=True, capture_output=True)
    return time.perf_counter() - started


@gc_paused()
def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--model")
    parser.add_argument("--data", default="ewt:test")
    arguments = parser.parse_args()
    texts, bundle = raw_texts(load_split(arguments.data)), locate(arguments.model).load()
    predictor = make_predictor(bundle, device="cpu", threads=1)
    time_stages(predictor.engine)
    # Arrow imports pandas when it is first used.
    silver_table(schema := silver_schema(), bundle.digest, [], [])

    started = time.perf_counter_ns()
    sentences = [sentence for text in texts for sentence in split_sentences(text)]
    nanoseconds["tokens and sentences"] = time.perf_counter_ns() - started
    labelled = predictor.predict(sentences)
    to_frames = time.perf_counter_ns() - started
    nanoseconds["pieces, decoding and objects"] = to_frames - nanoseconds.total()
    origins = [Origin("id", 0, "source", ())] * len(labelled)
    with silver_writer(io.BytesIO(), schema) as writer:
        writer.write_table(silver_table(schema, bundle.digest, origins, labelled))
    total = time.perf_counter_ns() - started
    nanoseconds["Arrow and Parquet"] = total - to_frames

    words, engine = sum(len(sentence.tokens) for sentence in sentences), predictor.engine.name
    print(f"One thread, {engine}: {1e9 * words / total:,.0f} words/s")
    for stage, spent in nanoseconds.most_common():
        print(f"{spent / total:5.0%}  {stage}")
    if engine in INSTRUCTION_SETS:
        products, limit = encoder_products(bundle, words), int8_limit(engine)
        rate = 1e9 * products / nanoseconds["encoder"]
        print(f"The encoder does {products / words / 1e6:.1f} million int8 multiply-adds a word")
        print(
            f"It does {rate / 1e9:.0f} billion a second, of the {limit / 1e9:.0f} that a core can"
        )
    median = statistics.median(cold_start(arguments.model) for _ in range(5))
    print(f"raysrl parse, one sentence in a new process: {median:.2f} s (median of 5)")


if __name__ == "__main__":
    main()
