"""Trains the classifier that finds sentences in text with no punctuation.

It learns from EWT's training sentences, and from punctuated text as the rules cut it.
"""

import argparse
import gzip
import json
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import torch
from torch import nn

from raysrl.annotations.corpus.splits import load_gold
from raysrl.core.annotation import words_of
from raysrl.core.columns import bounds_of
from raysrl.text.cleaning import cleaned
from raysrl.text.gap_classifier import CONTEXT, ENDING_BUCKETS, WEIGHTS, WORD_BUCKETS, buckets_of
from raysrl.text.long_sentences import is_spoken
from raysrl.text.segmenting import segment

WIDTH, HIDDEN, EPOCHS, GOLD_REPEATS = 24, 96, 2, 3
ROWS, ROW_WORDS = 32, 128


def sentences_in(path: Path) -> Iterator[list[str]]:
    with gzip.open(path) as lines:
        rows = sorted(map(json.loads, lines), key=lambda row: row.get("genre", ""))
    for tokens in segment(row["text"] for row in rows):
        forms = [tokens.forms[each] if each >= 0 else "" for each in tokens.form_ids.tolist()]
        for sentence in tokens.english.nonzero()[0]:
            yield forms[tokens.bounds[sentence] : tokens.bounds[sentence + 1]]


def examples(sentences: Iterator[list[str]]) -> tuple[np.ndarray, np.ndarray]:
    spoken = [kept for words in sentences if (kept := list(filter(is_spoken, words)))]
    buckets = buckets_of([word for words in spoken for word in words])
    starts = np.zeros(len(buckets), np.float32)
    starts[bounds_of(map(len, spoken))[:-1]] = 1
    return buckets.astype(np.int32), starts


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("texts", nargs="+", type=Path, help="gzipped JSON lines with a `text`")
    gold = (list(map(cleaned, words_of(each.sentence))) for each in load_gold("ewt:train"))
    parts = [examples(sentences_in(path)) for path in parser.parse_args().texts]
    parts += [examples(gold)] * GOLD_REPEATS
    buckets, starts = (torch.from_numpy(np.concatenate(each)) for each in zip(*parts, strict=True))

    torch.manual_seed(0)
    embeddings = nn.Embedding(WORD_BUCKETS + ENDING_BUCKETS, WIDTH)
    nn.init.normal_(embeddings.weight, std=0.05)
    hidden, output = nn.Linear(2 * CONTEXT * WIDTH, HIDDEN), nn.Linear(HIDDEN, 1)
    parameters = nn.ModuleList([embeddings, hidden, output]).parameters()
    optimizer = torch.optim.AdamW(parameters, weight_decay=0.02, fused=True)
    steps = EPOCHS * len(starts) // (ROWS * ROW_WORDS)
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimizer, 0.01, steps, pct_start=0.05)
    reach = torch.arange(ROW_WORDS + 2 * CONTEXT - 1)
    for step in range(steps):
        places = torch.randint(len(starts) - len(reach), (ROWS, 1)) + reach
        windows = embeddings(buckets[places]).sum(2).unfold(1, 2 * CONTEXT, 1).transpose(2, 3)
        logits = output(hidden(windows.flatten(2)).relu())[..., 0]
        wanted = starts[places[:, CONTEXT : CONTEXT + ROW_WORDS]]
        loss = nn.functional.binary_cross_entropy_with_logits(logits, wanted)
        optimizer.zero_grad()
        loss.backward()
        optimizer.step()
        schedule.step()
        if step % 500 == 0:
            print(f"step {step} of {steps}: loss {loss.item():.4f}", flush=True)

    table = embeddings.weight.detach().numpy()
    scale = np.abs(table).max() / 127
    np.savez_compressed(
        WEIGHTS,
        embeddings=np.round(table / scale).astype(np.int8),
        scale=scale,
        hidden=hidden.weight.detach().numpy().T.copy(),
        bias=hidden.bias.detach().numpy(),
        output=output.weight.detach().numpy()[0],
        output_bias=output.bias.detach().numpy(),
    )


if __name__ == "__main__":
    main()
