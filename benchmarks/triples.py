"""Print the table for pronouns, conjuncts and triples, or draw triples to be read.

The table needs `raysrl data fetch`, the same with `--pronouns`, and CaRB, which it downloads.
"""

import argparse
import gzip
import json
import random
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from carb import Extraction, carb_scores, read_gold
from pronouns import accuracy_table

import raysrl
from raysrl.annotations.corpus.overlap import HeldOutText
from raysrl.annotations.corpus.sources import Source, download
from raysrl.annotations.corpus.splits import load_split
from raysrl.annotations.metrics.counts import Counts, precision_recall_f1, tally
from raysrl.api import locate
from raysrl.core.annotation import NUMBERED_ROLES, Sentence, words_of
from raysrl.events import has_ratings, views_by_sentence
from raysrl.events.participants.conjuncts import conjuncts_of
from raysrl.events.participants.tree import Tree

CARB = Source(
    "dair-iitd/CaRB",
    "024e0e91951eea1e6d7825a13ec303cae909e67b",
    r"data/gold/(dev|test)\.tsv",
    "5df161d1274104be7d3ecdf931a417835a0f0015f4c78f3dbb43dbcb5638a4cd",
)
_PASSAGES, _TRIPLES = 120, 120


def conjunct_row(labeler: raysrl.Labeler, split: str) -> str:
    """Participants after an argument's first, against the `conj` arcs from its gold head."""
    golds, counts = load_split(f"ewt:{split}"), Counts()
    parsed = labeler.label_tokens(words_of(gold.sentence) for gold in golds)
    for gold, sentence in zip(golds, parsed, strict=True):
        assert gold.syntax
        tree, arcs = (
            Tree(sentence),
            list(zip(gold.syntax.parents, gold.syntax.relations, strict=True)),
        )
        arguments = (
            a for f in gold.sentence.frames for a in f.arguments if a.role in NUMBERED_ROLES
        )
        for start, end, head in {(a.start, a.end, a.head) for a in arguments}:
            expected = [word for word in range(start, end) if arcs[word] == (head, "conj")]
            found = [phrase.head for phrase in conjuncts_of(tree, start, end, head)[1:]]
            tally(counts, "conjuncts", expected, found)
    title = f"The same as participants, in numbered arguments of EWT {split}"
    scores = precision_recall_f1(counts, "conjuncts")
    return "| {} | {precision:.1f} | {recall:.1f} | {f1:.1f} | {gold:,} |".format(title, **scores)


def carb_rows(labeler: raysrl.Labeler, split: str, mirror: str | None) -> list[str]:
    gold = read_gold(download(CARB, mirror)[f"data/gold/{split}.tsv"].decode().splitlines())
    sentences = dict(zip(gold, labeler.label_tokens(map(str.split, gold)), strict=True))
    examples = HeldOutText(example.sentence for example in load_split("frames:examples"))
    unseen = {text: s for text, s in sentences.items() if not examples.overlaps(s)}
    subsets = {
        f"CaRB {split}": sentences,
        f"Without the {len(gold) - len(unseen)} sentences among the frames' examples": unseen,
        f"CaRB {split} with no parse, as in earlier outputs": {
            text: replace(sentence, syntax=None) for text, sentence in sentences.items()
        },
    }
    rows = []
    for title, subset in subsets.items():
        expected = {text: gold[text] for text in subset}
        scores = carb_scores(expected, {text: _extractions(s) for text, s in subset.items()})
        figures = " | ".join(f"{figure:.1f}" for figure in scores[:3])
        rows.append(f"| {title} | {figures} | {sum(map(len, expected.values())):,} |")
    return rows


def _extractions(sentence: Sentence) -> list[Extraction]:
    (views,) = views_by_sentence([sentence], {}, has_ratings([sentence]))
    return [
        Extraction(t.relation, [t.subject, *filter(None, [t.object]), *t.modifiers], t.score)
        for t in views.triples
    ]


def print_sample(labeler: raysrl.Labeler, files: Sequence[Path], seed: int) -> None:
    """Default triples, drawn evenly from those of random passages."""
    generator, texts = random.Random(seed), []
    for path in files:
        with gzip.open(path) as lines:
            texts += [json.loads(line)["text"] for line in lines]
    documents = labeler(generator.sample(texts, min(_PASSAGES, len(texts))), proto_roles=False)
    triples = [(document, triple) for document in documents for triple in document.triples()]
    for number, (document, t) in enumerate(generator.sample(triples, _TRIPLES), 1):
        print(f"{number}.", *document.sentences[t.sentence_index].text.split())
        parts = f"{t.subject} [{t.subject_name}] | {t.relation} | {t.object} [{t.object_name}]"
        print("  ", *parts.split(), *(f"| {' '.join(text.split())}" for text in t.modifiers))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--model", help="Default: the packaged one.")
    parser.add_argument("--split", choices=["dev", "test"], default="test")
    parser.add_argument("--from", dest="mirror", help="A folder or URL with CaRB's archive.")
    parser.add_argument("--sample", nargs="+", type=Path, help="Draw from these .jsonl.gz files.")
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    labeler = raysrl.load(options.model)
    if options.sample:
        print_sample(labeler, options.sample, options.seed)
        return
    table, _, notes = accuracy_table(locate(options.model).load(), options.split).partition("\n\n")
    print(table, conjunct_row(labeler, options.split), sep="\n")
    print(*carb_rows(labeler, options.split, options.mirror), "", notes, sep="\n")


if __name__ == "__main__":
    main()
