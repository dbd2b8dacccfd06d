"""Draws random events, or sentences that state a duty, for someone to read and judge.

python benchmarks/status_sample.py events POOL --seed 1
python benchmarks/status_sample.py duties POOL --seed 1

POOL is a folder of gzipped JSON lines with `genre` and `text`.
"""

import argparse
import gzip
import json
import random
import re
from pathlib import Path

import raysrl
from raysrl import Document, Event, Sentence

GENRES = ("news", "law", "contracts", "health")
EVENTS_PER_GENRE, DUTIES, TEXTS_PER_GENRE = 50, 80, 150
# Wording that often states a duty. The reader passes over the sentences in which it does not.
DUTY = re.compile(
    r"\b(shall|must|agrees? (not )?to|required to|obligated to|responsible for|prohibited from"
    r"|may not|needs? to|ha(ve|s) to)\b"
)


def labelled(pool: Path, genres: tuple[str, ...], generator: random.Random) -> list[list[Document]]:
    """Random texts of each genre."""
    texts: dict[str, list[str]] = {genre: [] for genre in genres}
    for path in sorted(pool.glob("*.jsonl.gz")):
        with gzip.open(path, "rt", encoding="utf-8") as lines:
            for row in map(json.loads, lines):
                texts.get(row["genre"], []).append(row["text"])
    labeler = raysrl.load()
    size = TEXTS_PER_GENRE * len(GENRES) // len(genres)
    return [labeler(generator.sample(texts[genre], size), proto_roles=False) for genre in genres]


def marked(sentence: Sentence, event: Event) -> str:
    """The sentence, with the event's predicate in double brackets."""
    word, text = sentence.tokens[event.frame.predicate], sentence.text
    start, end = word.start - sentence.start, word.end - sentence.start
    return " ".join(f"{text[:start]}[[{word.text}]]{text[end:]}".split())


def print_events(pool: Path, generator: random.Random) -> None:
    number = 0
    for documents in labelled(pool, GENRES, generator):
        found = [(d.sentences[e.sentence_index], e) for d in documents for e in d.events()]
        for sentence, event in generator.sample(found, EVENTS_PER_GENRE):
            number += 1
            print(number, event.status + ", negated" * event.negated, "|", marked(sentence, event))


def print_duties(pool: Path, generator: random.Random) -> None:
    (documents,) = labelled(pool, ("contracts",), generator)
    found = {
        sentence.text: [event for event in events if event.sentence_index == index]
        for document in documents
        for events in [document.events()]
        for index, sentence in enumerate(document.sentences)
        if DUTY.search(sentence.text)
    }
    for number, text in enumerate(generator.sample(sorted(found), DUTIES), 1):
        print(number, " ".join(text.split()))
        for event in found[text]:
            if event.status == "required":
                duty = "must not" if event.negated else "must"
                what = event.patient_head or next(iter(event.others.values()), "")[:40]
                parts = (event.agent_head, duty, event.predicate, what)
                print("   ", *(part or "-" for part in parts), "|", event.condition or "")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("what", choices=["events", "duties"])
    parser.add_argument("pool", type=Path)
    parser.add_argument("--seed", type=int, default=1)
    options = parser.parse_args()
    draw = print_events if options.what == "events" else print_duties
    draw(options.pool, random.Random(options.seed))


if __name__ == "__main__":
    main()
