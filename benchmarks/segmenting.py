"""Sentence and token F1 beside other segmenters, and the cost of segmenting."""

import argparse
import gzip
import json
import subprocess
import sys
import time
import tracemalloc
from collections.abc import Callable, Iterable, Sequence
from itertools import accumulate, groupby
from pathlib import Path
from unittest.mock import patch

import pysbd
import sentencex
import spacy

import raysrl
from raysrl.annotations.corpus.splits import load_gold
from raysrl.annotations.metrics.counts import f1
from raysrl.core.annotation import words_of
from raysrl.core.objects import sentences_of
from raysrl.text import language, segmenting, table

# Each sentence's text and tokens.
Paragraph = list[tuple[str, list[str]]]
# Where sentences begin, and the offsets of tokens if the segmenter cuts any.
Cuts = tuple[list[int], list[tuple[int, int]]]

TIMING = """
import json, sys, time
from raysrl.text.segmenting import segment
texts = json.load(sys.stdin)
for _ in range(2):
    began = time.process_time()
    words = sum(len(tokens.starts) for tokens in segment(texts))
    print(words / (time.process_time() - began))
"""


def rows_in(path: Path) -> list[dict]:
    with gzip.open(path) as lines:
        return list(map(json.loads, lines))


def corpora(data: Path) -> dict[str, list[Paragraph]]:
    found = {
        name.upper(): [
            [(each["text"], each["tokens"]) for each in row["sentences"]]
            for row in rows_in(data / f"sentences/{name}.jsonl.gz")
        ]
        for name in ("craft", "pud")
    }
    documents = groupby(load_gold("ewt:test"), lambda gold: gold.document)
    found["EWT test"] = [
        [(each.sentence.text, words_of(each.sentence)) for each in golds] for _, golds in documents
    ]
    return found


def located(text: str, parts: Iterable[str]) -> list[tuple[int, int]]:
    """A part that is not in the text, as some treebank tokens are not, is left out."""
    offsets, done = [], 0
    for part in filter(None, map(str.strip, parts)):
        if (start := text.find(part, done)) >= 0:
            offsets.append((start, done := start + len(part)))
    return offsets


def segmenters() -> dict[str, Callable[[str], Cuts]]:
    rules, nlp = pysbd.Segmenter(), spacy.blank("en")
    nlp.add_pipe("sentencizer")

    def ours(text: str) -> Cuts:
        found = [s for tokens in segmenting.segment([text]) for s in sentences_of(tokens)]
        return [s.start for s in found], [(t.start, t.end) for s in found for t in s.tokens]

    def spacys(text: str) -> Cuts:
        doc = nlp(text)
        tokens = [(t.idx, t.idx + len(t)) for t in doc if not t.is_space]
        return [each.start_char for each in doc.sents], tokens

    def starts(text: str, sentences: Iterable[str]) -> Cuts:
        return [start for start, _ in located(text, sentences)], []

    return {
        "raysrl": ours,
        "pySBD": lambda text: starts(text, rules.segment(text)),
        "sentencex": lambda text: starts(text, sentencex.segment("en", text)),
        "spaCy's sentencizer": spacys,
    }


def accuracy(cut: Callable[[str], Cuts], paragraphs: Sequence[Paragraph]) -> str:
    totals = [[0, 0, 0], [0, 0, 0]]
    for paragraph in paragraphs:
        firsts = [0, *accumulate(len(text) + 1 for text, _ in paragraph)][:-1]
        tokens = [
            (first + start, first + end)
            for first, (text, words) in zip(firsts, paragraph, strict=True)
            for start, end in located(text, words)
        ]
        starts, found = cut(" ".join(text for text, _ in paragraph))
        pairs: list[tuple[set, set]] = [
            (set(firsts[1:]), set(starts[1:])),
            (set(tokens), set(found)),
        ]
        for total, (wanted, given) in zip(totals, pairs, strict=True):
            for place, size in enumerate((len(wanted & given), len(given), len(wanted))):
                total[place] += size
    return " / ".join(f"{f1(*total):.2f}" for total in totals if total[1])


def print_accuracy(data: Path) -> None:
    golds = corpora(data)
    print(f"{'F1: boundaries / tokens':<24}", *(f"{name:<15}" for name in golds))
    for name, cut in segmenters().items():
        print(f"{name:<24}", *(f"{accuracy(cut, each):<15}" for each in golds.values()))


def print_language(data: Path, texts: Sequence[str]) -> None:
    labeler = raysrl.load(threads=1)
    foreign = labeler([row["text"] for row in rows_in(data / "text/not-english.jsonl.gz")])
    bare = sum(not any(each.frames for each in document.sentences) for document in foreign)
    print(f"Foreign texts with no frames: {bare / len(foreign):.1%}")
    golds = [gold.sentence for gold in load_gold("ewt:test")]
    found = segmenting.segment((each.text for each in golds), "none")
    lost = sum(len(golds[each].frames) for part in found for each in part.documents[~part.english])
    print(f"EWT test's predicates lost: {lost} of {sum(len(each.frames) for each in golds):,}")

    spent = 0.0

    def timed(*arguments):  # type: ignore[no-untyped-def]
        nonlocal spent
        began = time.process_time()
        english = language.english_sentences(*arguments)
        spent += time.process_time() - began
        return english

    with patch.object(segmenting, "english_sentences", timed):
        began = time.process_time()
        labeler(texts)
        print(f"Share of labelling time: {spent / (time.process_time() - began):.1%}")


def print_speed(texts: Sequence[str], release: Path | None) -> None:
    """The best of three runs of each, in turn, each in a new process."""
    trees = {"Now": Path(raysrl.__file__).parents[1]} | ({"Release": release} if release else {})
    rates: dict[str, list[list[float]]] = {name: [] for name in trees}
    for name, tree in 3 * list(trees.items()):
        program = [sys.executable, "-c", TIMING]
        printed = subprocess.check_output(program, input=json.dumps(texts), cwd=tree, text=True)
        rates[name].append(list(map(float, printed.split())))
    for name, runs in rates.items():
        cold, warm = map(max, zip(*runs, strict=True))
        print(f"{name}: {cold:,.0f} words/s with the cache empty, {warm:,.0f} with it full")


def print_memory(prose: str, size: int) -> None:
    for name, unit in {"prose": prose, "letters with no space": "abcdefghij"}.items():
        text = unit * (size // len(unit))
        table._vocabulary = table.Vocabulary()
        tracemalloc.start()
        for _ in segmenting.segment([text]):
            pass
        peak = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        print(f"{len(text) / 1e6:.0f} MB of {name}: {peak / 1e6:.0f} MB at the peak")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the public data's folder")
    parser.add_argument("--release", type=Path, help="a checkout of a release, to time beside this")
    parts = ["accuracy", "speed", "language", "memory"]
    parser.add_argument("--only", nargs="+", choices=parts, default=parts)
    arguments = parser.parse_args()
    texts = [row["text"] for row in rows_in(arguments.data / "text/pool/9.jsonl.gz")[:4000]]
    if "accuracy" in arguments.only:
        print_accuracy(arguments.data)
    if "speed" in arguments.only:
        print_speed(texts, arguments.release)
    if "language" in arguments.only:
        print_language(arguments.data, texts)
    if "memory" in arguments.only:
        print_memory(" ".join(texts).encode("ascii", "ignore").decode(), 33_000_000)


if __name__ == "__main__":
    main()
