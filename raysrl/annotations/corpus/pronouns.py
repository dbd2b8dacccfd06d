"""The three corpora of pronouns, GUM, LitBank and GAP, from their files to gold sentences."""

import csv
import io
import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from itertools import groupby

from raysrl.annotations.corpus.sources import Source
from raysrl.annotations.formats import columns, conllu
from raysrl.core.annotation import GoldSentence, Mention, Sentence, sentence_from_words
from raysrl.core.objects import sentences_of
from raysrl.text.segmenting import segment

Splits = dict[str, list[GoldSentence]]

# The text of GUM's other genres is not for commercial use.
_OPEN_GENRES = "academic|bio|conversation|court|interview|news|speech|textbook|vlog|voyage"
GUM = Source(
    "amir-zeldes/gum",
    "72ce5ac14978a324c2fd18d49484e65292cbe316",
    rf"splits\.md|dep/GUM_({_OPEN_GENRES})_\w+\.conllu",
    "a41af38e6f7ef3a01491e74af65f87a6d5004e394f7e6c3170a78149c37cb7fd",
)
LITBANK = Source(
    "dbamman/litbank",
    "3e50db0ffc033d7ccbb94f4d88f6b99210328ed8",
    r"coref/conll/[^/]+\.conll",
    "2e2b237700c48209356c7c671bb1c95881bdb56473da2b6c631caa109bad528a",
)
GAP = Source(
    "google-research-datasets/gap-coreference",
    "83135f26025cdd705c04f77e940d0c9201116b80",
    r"gap-(development|validation|test)\.tsv",
    "b1113d9c1e780cf60ea18b8f941f8ae109cedf2d26964f023743211e0daf2888",
)
_GAP_FILES = {"gap:train": "development", "gap:dev": "validation", "gap:test": "test"}
# "(3" opens a mention of entity 3, and "3)" closes one. GUM adds its type, and more fields.
_BRACKET = re.compile(r"(\()?(\d+)(?:-(\w+))?[^()|]*(\))?")
_ENTITIES = re.compile(r"(?:^|\|)Entity=([^|]*)")


def read_gum(files: Mapping[str, bytes]) -> Splits:
    splits: Splits = {"gum:train": [], "gum:dev": [], "gum:test": []}
    for section in files["splits.md"].decode().split("\n## ")[1:]:
        split, *names = section.split()
        for name in names:
            if content := files.get(f"dep/{name}.conllu"):
                document = name.removeprefix("GUM_").replace("_", "/", 1)
                splits[f"gum:{split}"] += _gum_sentences(document, content)
    return splits


def read_litbank(files: Mapping[str, bytes]) -> Splits:
    golds = []
    for path, content in sorted(files.items()):
        document = "fiction/" + path.rpartition("/")[2].removesuffix("_brat.conll")
        lines = [line for line in content.decode().split("\n") if not line.startswith("#")]
        for is_sentence, group in groupby(lines, lambda line: bool(line.strip())):
            if is_sentence:
                rows = [line.split("\t") for line in group]
                golds.append(
                    GoldSentence(
                        document=document,
                        sentence=sentence_from_words([row[3] for row in rows]),
                        marks_every_predicate=False,
                        mentions=tuple(_mentions(row[-1] for row in rows)),
                        marks_mentions="some",
                    )
                )
    return {"litbank:train": golds}


def read_gap(files: Mapping[str, bytes]) -> Splits:
    splits: Splits = {}
    for split, name in _GAP_FILES.items():
        lines = io.StringIO(files[f"gap-{name}.tsv"].decode())
        rows = list(csv.DictReader(lines, delimiter="\t", quoting=csv.QUOTE_NONE))
        splits[split] = [
            _gap_sentence(rows[document], sentence)
            for tokens in segment(row["Text"] for row in rows)
            for document, sentence in zip(tokens.documents, sentences_of(tokens), strict=True)
        ]
    return splits


CORPORA: dict[str, tuple[Source, Callable[[Mapping[str, bytes]], Splits]]] = {
    "gum": (GUM, read_gum),
    "litbank": (LITBANK, read_litbank),
    "gap": (GAP, read_gap),
}


def _gum_sentences(document: str, content: bytes) -> Iterator[GoldSentence]:
    trees = conllu.read_trees(io.BytesIO(content))
    blocks = columns.read_blocks(io.BytesIO(content), tabbed=True, comments=True)
    for tree, block in zip(trees, blocks, strict=True):
        marks = [_ENTITIES.search(row.cells[-1]) for row in conllu.word_rows(block.rows)]
        mentions = _mentions(mark[1] if mark else "" for mark in marks)
        words = [token.text for token in tree.sentence.tokens]
        yield GoldSentence(
            document=document,
            sentence=sentence_from_words(words, _spaces(words, conllu.notes_in(block)["text"])),
            marks_every_predicate=False,
            syntax=tree.syntax,
            mentions=tuple(m._replace(head=tree.head_of(m.start, m.end)) for m in mentions),
            marks_mentions="all",
        )


def _spaces(words: Sequence[str], text: str) -> Iterator[bool]:
    """Whether a space follows each word. The rows do not say so within a token such as "don't"."""
    end = 0
    for word in words:
        end = text.index(word, end) + len(word)
        yield text[end : end + 1].isspace()


def _mentions(brackets: Iterable[str]) -> Iterator[Mention]:
    """The mentions in a sentence, from each word's brackets. One left open is dropped."""
    opened: dict[str, list[tuple[int, bool | None]]] = {}
    for word, cell in enumerate(brackets):
        for opens, entity, kind, closes in _BRACKET.findall(cell):
            if opens:
                opened.setdefault(entity, []).append((word, kind == "person" if kind else None))
            if closes and opened.get(entity):
                start, is_person = opened[entity].pop()
                yield Mention(int(entity), start, word + 1, is_person=is_person)


def _gap_sentence(row: Mapping[str, str], sentence: Sentence) -> GoldSentence:
    """The pronoun is entity 0, and so is a name that it stands for."""
    mentions = []
    for number, column in enumerate(("Pronoun", "A", "B")):
        start = int(row[f"{column}-offset"])
        end = start + len(row[column])
        inside = [i for i, t in enumerate(sentence.tokens) if t.start < end and start < t.end]
        # A name that a sentence boundary cuts keeps its first part.
        if inside and start >= sentence.start:
            entity = 0 if row.get(f"{column}-coref") == "TRUE" else number
            mentions.append(Mention(entity, inside[0], inside[-1] + 1))
    following = [token.start for token in sentence.tokens[1:]] + [sentence.end]
    spaces = [token.end < start for token, start in zip(sentence.tokens, following, strict=True)]
    return GoldSentence(
        document=row["ID"],
        sentence=sentence_from_words([token.text for token in sentence.tokens], spaces),
        marks_every_predicate=False,
        mentions=tuple(mentions),
        marks_mentions="choice",
    )
