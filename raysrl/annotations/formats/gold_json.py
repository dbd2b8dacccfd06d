"""A gold sentence as one line of JSON: the rows of a prepared corpus."""

import json
from dataclasses import asdict, replace

from raysrl.core.annotation import (
    Frame,
    GoldSentence,
    GoldSyntax,
    Mention,
    RatedPair,
    argument_over,
    corrected_kind,
    sentence_from_words,
    words_of,
)


def gold_to_json(gold: GoldSentence) -> str:
    sentence = gold.sentence
    row = {
        "document": gold.document,
        "words": words_of(sentence),
        "spaces": [int(sentence.text[t.end : t.end + 1] == " ") for t in sentence.tokens],
        "marks_every_predicate": gold.marks_every_predicate,
        "frames": [
            {
                "predicate": frame.predicate,
                "particles": frame.particles,
                "lemma": frame.lemma,
                "sense": frame.sense,
                "kind": frame.kind,
                "arguments": [[a.role, a.start, a.end, a.head] for a in frame.arguments],
                **({} if frame.factuality is None else {"factuality": frame.factuality}),
            }
            for frame in sentence.frames
        ],
        "rated_pairs": [
            {k: v for k, v in asdict(p).items() if v is not None} for p in gold.rated_pairs
        ],
        "syntax": gold.syntax and asdict(gold.syntax),
    }
    if not gold.marks_spans:
        row["marks_spans"] = False
    if not gold.marks_every_argument:
        row["marks_every_argument"] = False
    if gold.marks_mentions != "none":
        row |= {"mentions": gold.mentions, "marks_mentions": gold.marks_mentions}
    return json.dumps(row, separators=(",", ":"))


def gold_from_json(line: str | bytes) -> GoldSentence:
    row = json.loads(line)
    sentence = sentence_from_words(row["words"], row["spaces"])
    frames = tuple(
        Frame(
            predicate=frame["predicate"],
            particles=tuple(frame["particles"]),
            lemma=frame["lemma"],
            sense=frame["sense"],
            kind=corrected_kind(frame["kind"], frame["sense"]),
            arguments=tuple(argument_over(sentence, *span) for span in frame["arguments"]),
            factuality=frame.get("factuality"),
        )
        for frame in row["frames"]
    )
    return GoldSentence(
        document=row["document"],
        sentence=replace(sentence, frames=frames),
        marks_every_predicate=row["marks_every_predicate"],
        marks_spans=row.get("marks_spans", True),
        marks_every_argument=row.get("marks_every_argument", True),
        rated_pairs=tuple(RatedPair(**pair) for pair in row["rated_pairs"]),
        syntax=row["syntax"] and GoldSyntax(**{k: tuple(v) for k, v in row["syntax"].items()}),
        mentions=tuple(Mention(*mention) for mention in row.get("mentions", ())),
        marks_mentions=row.get("marks_mentions", "none"),
    )
