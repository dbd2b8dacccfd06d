"""Where one thread's time goes from raw text to Parquet, and how long `raysrl parse` takes cold."""

import argparse
import statistics
import subprocess
import sys
import tempfile
import time
from collections import Counter
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from speed import raw_texts

from raysrl.annotations.corpus.splits import load_split
from raysrl.api import locate
from raysrl.engines.conversion import WEIGHTS
from raysrl.engines.graphs.reading import tensors_in
from raysrl.engines.kernels.builds import INSTRUCTION_SETS
from raysrl.inference import pipeline
from raysrl.inference.bundle import Bundle
from raysrl.inference.labeler import make_predictor
from raysrl.labelling.documents import Document, DocumentLabeler, row_groups
from raysrl.models.contract import Predictor
from raysrl.silver.schema import Origin, silver_schema, silver_writer

SEGMENTING = "tokens and sentences"
AROUND = "pieces, senses' candidates and decoding"
nanoseconds: Counter[str] = Counter()
pieces: list[int] = []


def timed(name: str, function: Callable[..., Any], *arguments: Any, **options: Any) -> Any:
    started = time.perf_counter_ns()
    result = function(*arguments, **options)
    nanoseconds[name] += time.perf_counter_ns() - started
    return result


def time_parts(predictor: Any, pipeline: Any) -> None:
    run, segment = predictor.engine.run, pipeline.segment

    def run_timed(stage: str, **inputs: np.ndarray) -> Any:
        if stage == "words":
            pieces.append(int(inputs["mask"].sum()) if "mask" in inputs else inputs["ids"].size)
        return timed(f"the stage {stage}", run, stage, **inputs)

    def segment_timed(*arguments: Any) -> Iterator[Any]:
        batches = segment(*arguments)
        return iter(lambda: timed(SEGMENTING, next, batches, None), None)

    predictor.engine.run, pipeline.segment = run_timed, segment_timed
    predictor.label = partial(timed, AROUND, predictor.label)


def write_parquet(predictor: Predictor, texts: list[str], path: Path) -> None:
    """A worker's path from text to a part, without its reading and storing."""
    schema = silver_schema(predictor.spec.abilities.properties)
    documents = [Document(text, Origin(str(n), str(n), "texts")) for n, text in enumerate(texts)]
    with silver_writer(path, schema) as writer:
        for table in row_groups(DocumentLabeler(predictor, schema, "model")(documents)):
            writer.write_table(table)


def encoder_products(bundle: Bundle, words: int) -> int:
    """Its int8 multiply-adds. But for its keys and values, the last layer runs on words alone."""
    tensors = tensors_in(bundle.files[WEIGHTS])
    layers = [name.removesuffix("_scale") for name in tensors if name.endswith(".weight_scale")]
    last = max(int(name.split(".")[4]) for name in layers)
    for_words = [n for n in layers if f".{last}." in n and n.split(".")[-2] not in ("key", "value")]
    return sum(
        tensors[name].size * (words if name in for_words else sum(pieces)) for name in layers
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


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--model")
    parser.add_argument("--data", default="ewt:test")
    arguments = parser.parse_args()
    golds, bundle = load_split(arguments.data), locate(arguments.model).load()
    texts = raw_texts(golds)
    predictor = make_predictor(bundle, device="cpu", threads=1)
    with tempfile.TemporaryDirectory() as folder:
        write_parquet(predictor, ["The first call sets things up."], Path(folder, "a"))
        time_parts(predictor, pipeline)
        started = time.perf_counter_ns()
        write_parquet(predictor, texts, Path(folder, "b"))
        total = time.perf_counter_ns() - started
    nanoseconds[AROUND] -= nanoseconds.total() - nanoseconds[AROUND] - nanoseconds[SEGMENTING]
    nanoseconds["Arrow and Parquet"] = total - nanoseconds.total()

    words, engine = sum(len(gold.sentence.tokens) for gold in golds), predictor.engine.name
    print(f"One thread, {engine}: {1e9 * words / total:,.0f} words/s")
    for stage, spent in nanoseconds.most_common():
        print(f"{spent / total:6.1%}  {stage}")
    if engine in INSTRUCTION_SETS:
        products, limit = encoder_products(bundle, words), int8_limit(engine)
        rate = 1e9 * products / nanoseconds["the stage words"]
        print(f"The encoder does {products / words / 1e6:.1f} million int8 multiply-adds a word")
        print(
            f"It does {rate / 1e9:.0f} billion a second, of the {limit / 1e9:.0f} that a core can"
        )
    median = statistics.median(cold_start(arguments.model) for _ in range(5))
    print(f"raysrl parse, one sentence in a new process: {median:.2f} s (median of 5)")


if __name__ == "__main__":
    main()
