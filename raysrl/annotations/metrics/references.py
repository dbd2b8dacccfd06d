"""Scores references against marked mentions, and against GAP's choices between two names."""

import re
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from raysrl.annotations.metrics.counts import Counts, precision_recall_f1, tally
from raysrl.core.annotation import PRONOUNS, GoldSentence, Mention, Reference

_LONGEST_REFERENCE = 12
_PRONOUN_TAGS = frozenset({"PRP", "PRP$", "WP", "WP$", "WDT", "EX"})
_DEMONSTRATIVES = frozenset({"this", "that", "these", "those"})
_GROUPS = ("all", *dict.fromkeys(PRONOUNS.values()))

Span = tuple[int, int]


class ResolvedDocument(NamedTuple):
    """Gold sentences, their tokens' `offsets` in the text that was labelled, and its references.

    `references` are keyed by the character at which their pronoun starts.
    """

    golds: Sequence[GoldSentence]
    offsets: Sequence[Sequence[Span]]
    references: Mapping[int, Reference]


class Judged(NamedTuple):
    """A gold pronoun. It `has_noun` if its entity has a mention before it that is no pronoun."""

    sentence: int
    pronoun: str
    has_noun: bool
    reference: Reference | None
    is_right: bool


def count_references(document: ResolvedDocument) -> list[Counts]:
    """Each sentence's counts. A pronoun's go under "all", and under "he", "she", "it" or "they"."""
    counts: list[Counts] = [Counter() for _ in document.golds]
    if document.golds[0].marks_mentions == "choice":
        _count_choice(counts, document)
        return counts
    for sentence, pronoun, has_noun, reference, is_right in judged_pronouns(document):
        for group in ("all", pronoun):
            measure = "references", group
            counts[sentence][measure, "gold"] += has_noun
            counts[sentence][measure, "predicted"] += reference is not None
            counts[sentence][measure, "correct"] += is_right
            counts[sentence][measure, "recalled"] += is_right and has_noun
    return counts


def judged_pronouns(document: ResolvedDocument) -> Iterator[Judged]:
    """A reference is right if it covers the head of a mention of the entity, in 12 words at most.

    That mention must be no pronoun. Where only some mentions are marked, only those are judged.
    """
    heads: dict[int, list[Span]] = {}
    for gold, offsets in zip(document.golds, document.offsets, strict=True):
        for mention in gold.mentions:
            if not _is_pronoun(
                gold, head := mention.end - 1 if mention.head is None else mention.head
            ):
                heads.setdefault(mention.entity, []).append(offsets[head])
    for index, (gold, offsets) in enumerate(zip(document.golds, document.offsets, strict=True)):
        by_length = sorted(gold.mentions, key=lambda mention: mention.start - mention.end)
        entities = {m.start if m.head is None else m.head: m.entity for m in by_length}
        for word, token in enumerate(gold.sentence.tokens):
            pronoun, reference = (
                PRONOUNS.get(token.text.lower()),
                document.references.get(offsets[word][0]),
            )
            if not pronoun or (word not in entities and gold.marks_mentions != "all"):
                continue
            nouns = heads.get(entities.get(word, -1), []) if _is_pronoun(gold, word) else []
            is_right = (
                reference is not None
                and len(reference.text.split()) <= _LONGEST_REFERENCE
                and any(reference.char_start <= a and b <= reference.char_end for a, b in nouns)
            )
            has_noun = any(noun < offsets[word] for noun in nouns)
            yield Judged(index, pronoun, has_noun, reference, is_right)


def reference_scores(counts: Counts) -> dict[str, dict[str, float]] | None:
    """Precision, recall and F1, for "all" pronouns and for each kind that the gold has."""
    scores = {}
    for group in _GROUPS:
        if counts[measure := ("references", group), "gold"]:
            scores[group] = found = precision_recall_f1(counts, measure)
            # A right reference to a later noun adds to precision, and not to recall.
            found["recall"] = 100 * counts[measure, "recalled"] / found["gold"]
            total = found["precision"] + found["recall"]
            found["f1"] = 2 * found["precision"] * found["recall"] / total if total else 0.0
    return scores or None


def _is_pronoun(gold: GoldSentence, word: int) -> bool:
    text = gold.sentence.tokens[word].text.lower()
    if gold.syntax:
        return gold.syntax.tags[word] in _PRONOUN_TAGS or text in _DEMONSTRATIVES
    return text in PRONOUNS


def _count_choice(counts: list[Counts], document: ResolvedDocument) -> None:
    """GAP's measure: a yes or a no for each of the two names."""
    names: list[tuple[Mention, Span, set[str]]] = []
    sentence, pronoun, reference = 0, "", None
    for index, (gold, offsets) in enumerate(zip(document.golds, document.offsets, strict=True)):
        for mention in gold.mentions:
            text = " ".join(t.text for t in gold.sentence.tokens[mention.start : mention.end])
            span = offsets[mention.start][0], offsets[mention.end - 1][1]
            if not mention.entity and text.lower() in PRONOUNS:
                sentence, pronoun = index, PRONOUNS[text.lower()]
                reference = document.references.get(span[0])
            else:
                names.append((mention, span, _capitalised_words(text)))
    chosen = []
    if reference:
        shares = [bool(words & _capitalised_words(reference.text)) for *_, words in names]
        chosen = [
            place
            for place, (_, (start, end), _) in enumerate(names)
            if (shares[place] and sum(shares) == 1)
            or (start < reference.char_end and reference.char_start < end)
        ]
    wanted = [place for place, (mention, *_) in enumerate(names) if not mention.entity]
    for group in ("all", pronoun):
        tally(counts[sentence], measure := ("references", group), wanted, chosen)
        counts[sentence][measure, "recalled"] += len({*wanted} & {*chosen})


def _capitalised_words(text: str) -> set[str]:
    return {word for word in re.findall(r"\w+", text) if word[0].isupper()}
