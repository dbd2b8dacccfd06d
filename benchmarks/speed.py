"""Words per second of raysrl beside the baseline, on the same cores and sentences.

The baseline is how SRL is usually run: roberta-base in PyTorch fp32, with one encoder pass per
predicate, in length-sorted batches. Only its encoder is timed. Ours runs from raw text to frames.
"""

import argparse
import statistics
import time
from collections.abc import Sequence
from itertools import groupby

import raysrl
from raysrl.annotations.corpus.splits import load_split
from raysrl.core.annotation import GoldSentence, words_of
from raysrl.engines.kernels.builds import INSTRUCTION_SETS
from raysrl.inference.labeler import usable_cores
from raysrl.models.engine import length_sorted_batches

BASELINE_BATCH_PIECES = 1024
REPEATS = 5


def raw_texts(golds: Sequence[GoldSentence]) -> list[str]:
    """A text per document, with blank lines so that both sides see the same sentences."""
    documents = groupby(golds, key=lambda gold: gold.document)
    return ["\n\n".join(gold.sentence.text for gold in each) for _, each in documents]


def our_seconds(texts: list[str], model: str | None) -> float:
    # A new labeler each time, so that no pass profits from the caches of the last.
    labeler = raysrl.load(model)
    labeler(["The first call sets up the runtime."])
    started = time.perf_counter()
    labeler(texts)
    return time.perf_counter() - started


def baseline_seconds(golds: Sequence[GoldSentence]) -> float:
    import torch

    from raysrl.models.batching.pieces import PieceCutter, stack_windows
    from raysrl.models.layers.encoder import load_encoder

    encoder = load_encoder("FacebookAI/roberta-base")
    cutter = PieceCutter(encoder.tokenizer_json, encoder.unknown_piece, 512)
    windows = [cutter.windows(words_of(g.sentence))[0] for g in golds for _ in g.sentence.frames]
    batches = [
        stack_windows([windows[index] for index in batch])
        for batch in length_sorted_batches([len(w.ids) for w in windows], BASELINE_BATCH_PIECES)
    ]
    torch.set_num_threads(usable_cores())
    with torch.inference_mode():
        encoder.module.eval()(input_ids=torch.from_numpy(batches[0]["ids"]))
        started = time.perf_counter()
        for batch in batches:
            mask = torch.from_numpy(batch["mask"]) if "mask" in batch else None
            encoder.module(input_ids=torch.from_numpy(batch["ids"]), attention_mask=mask)
    return time.perf_counter() - started


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--model")
    parser.add_argument("--data", default="ewt:test")
    parser.add_argument("--every", type=int, default=1, help="use only every Nth sentence")
    arguments = parser.parse_args()
    golds = load_split(arguments.data)[:: arguments.every]
    words = sum(len(gold.sentence.tokens) for gold in golds)
    texts, speeds = raw_texts(golds), {}
    while (engine := raysrl.load(arguments.model).engine) not in speeds:
        speeds[engine] = sorted(words / our_seconds(texts, arguments.model) for _ in range(REPEATS))
        # The next round gets the engine that a CPU without this one would.
        INSTRUCTION_SETS.pop(engine, None)
    baseline = words / baseline_seconds(golds)
    print(f"{arguments.data}: {words:,} words on {usable_cores()} cores; the first is the default")
    for engine, ours in speeds.items():
        median, spread = statistics.median(ours), f"{ours[0]:,.0f} to {ours[-1]:,.0f}"
        print(f"{engine:10}{median:8,.0f} words/s ({spread}), {median / baseline:.1f} times")
    print(f"baseline  {baseline:8,.0f} words/s")


if __name__ == "__main__":
    main()
