"""Scores a model on raw text, so that mistakes in cutting it count too."""

import unicodedata
from bisect import bisect_right
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import chain, groupby
from typing import Any, NamedTuple

from raysrl.annotations.metrics.counts import Counts, precision_recall_f1, tally
from raysrl.annotations.metrics.frames import count_frames
from raysrl.annotations.metrics.masking import judgeable
from raysrl.annotations.metrics.summary import scores_of
from raysrl.core.annotation import NUMBERED_ROLES, Frame, GoldSentence, Sentence, base_role
from raysrl.events.ratings import frames_rated_by_status
from raysrl.inference.labeler import Labeler

_DOCUMENTS_AT_A_TIME = 200

# A token's start and end in its document, or None for one that a transcript leaves out.
Offsets = tuple[int, int] | None


class _Joined(NamedTuple):
    text: str
    golds: Sequence[GoldSentence]
    offsets: list[list[Offsets]]


def evaluate_from_text(
    labeler: Labeler, golds: Sequence[GoldSentence], *, transcript: bool = False
) -> dict[str, Any]:
    """Joins each document's sentences with spaces, labels that, and matches by character offsets.

    A `C-` continuation is a span of its own. A `transcript` is in lower case, with no punctuation.
    """
    groups = (list(group) for _, group in groupby(golds, lambda gold: gold.document))
    documents = [_joined(group, transcript) for group in groups]
    counts: Counts = Counter({("sentences", "gold"): len(golds)})
    for first in range(0, len(documents), _DOCUMENTS_AT_A_TIME):
        part = documents[first : first + _DOCUMENTS_AT_A_TIME]
        for joined, labelled in zip(part, labeler([item.text for item in part]), strict=True):
            _count_document(counts, joined, labelled.sentences)
    cuts = {
        name: precision_recall_f1(counts, name) if counts[name, "gold"] else None
        for name in ("tokens", "boundaries")
    }
    # No pair is rated here, so the threshold of ratings is not read.
    return scores_of(counts, rating_threshold=0) | cuts | {"conll09": None}


def _joined(golds: Sequence[GoldSentence], transcript: bool) -> _Joined:
    parts: list[str] = []
    offsets: list[list[Offsets]] = []
    size = 0
    for gold in golds:
        text, spans = _as_transcript(gold.sentence) if transcript else _as_written(gold.sentence)
        offsets.append([span and (span[0] + size, span[1] + size) for span in spans])
        parts.append(text)
        size += len(text) + 1
    return _Joined(" ".join(parts), golds, offsets)


def _as_written(sentence: Sentence) -> tuple[str, list[Offsets]]:
    shift = sentence.start
    return sentence.text, [(token.start - shift, token.end - shift) for token in sentence.tokens]


def _as_transcript(sentence: Sentence) -> tuple[str, list[Offsets]]:
    text, last_end = "", None
    offsets: list[Offsets] = []
    for token in sentence.tokens:
        if all(unicodedata.category(char)[0] == "P" and char not in "%&" for char in token.text):
            offsets.append(None)
            continue
        text += " " if text and token.start != last_end else ""
        offsets.append((len(text), len(text := text + token.text.lower())))
        last_end = token.end
    return text, offsets


def _count_document(counts: Counts, joined: _Joined, predicted: Sequence[Sentence]) -> None:
    kept = [list(filter(None, offsets)) for offsets in joined.offsets]
    found = [[(token.start, token.end) for token in sentence.tokens] for sentence in predicted]
    sides = kept, found
    tally(counts, "tokens", *(list(chain.from_iterable(side)) for side in sides))
    tally(counts, "boundaries", *([row[0][0] for row in side if row][1:] for side in sides))

    # A frame is judged with the gold sentence that its predicate begins in.
    worded = [index for index, tokens in enumerate(kept) if tokens]
    starts = [kept[index][0][0] for index in worded]
    names: dict[Offsets, int] = {}
    by_sentence: dict[int, list[Frame]] = {index: [] for index in worded}
    for sentence, offsets in zip(predicted, found, strict=True):
        for frame in sentence.frames:
            index = worded[max(0, bisect_right(starts, offsets[frame.predicate][0]) - 1)]
            by_sentence[index] += _by_offsets([frame], offsets, names)
    for index, frames in by_sentence.items():
        gold = joined.golds[index]
        rated = frames_rated_by_status(gold.sentence)
        wanted = tuple(_by_offsets(rated, joined.offsets[index], names))
        gold = replace(gold, sentence=replace(gold.sentence, frames=wanted))
        _count_sentence(counts, gold, judgeable(gold, frames))


def _by_offsets(
    frames: Sequence[Frame], offsets: Sequence[Offsets], names: dict[Offsets, int]
) -> Iterator[Frame]:
    """The frames with spans in characters. `names` numbers predicates and heads by offsets."""

    def name(token: int) -> int:
        return names.setdefault(offsets[token], len(names))

    for frame in frames:
        arguments = tuple(
            replace(
                argument,
                start=kept[0][0],
                end=kept[-1][1],
                head=None if argument.head is None else name(argument.head),
            )
            for argument in frame.arguments
            if (kept := list(filter(None, offsets[argument.start : argument.end])))
        )
        if offsets[frame.predicate]:
            yield replace(frame, predicate=name(frame.predicate), arguments=arguments)


def _count_sentence(counts: Counts, gold: GoldSentence, predicted: Sequence[Frame]) -> None:
    wanted = gold.sentence.frames
    has_heads = all(a.head is not None for frame in wanted for a in frame.arguments)
    count_frames(counts, wanted, predicted, ["heads"] * has_heads)
    if gold.marks_spans:
        sides = [
            [(f.predicate, a.role, a.start, a.end) for f in frames for a in f.arguments]
            for frames in (wanted, predicted)
        ]
        tally(counts, "spans", *sides)
        core = ([span for span in side if base_role(span[1]) in NUMBERED_ROLES] for side in sides)
        tally(counts, "core_spans", *core)
