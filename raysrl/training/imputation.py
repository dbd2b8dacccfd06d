"""Fills in what training cannot do without, where the user's files leave it unsaid."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from functools import cache

from raysrl.annotations.corpus.splits import is_split
from raysrl.core.annotation import Argument, Frame, GoldSentence, with_frames
from raysrl.core.errors import RaysrlError
from raysrl.inference.bundle import STARTER, Bundle, StoredBundle
from raysrl.inference.labeler import make_predictor
from raysrl.models.contract import Predictor
from raysrl.text.inflection import base_forms

_SENTENCES_AT_A_TIME = 2000


def imputed(train: Mapping[str, list[GoldSentence]]) -> dict[str, list[GoldSentence]]:
    """Adds the starter's heads if no source has any, and its word classes where a source has none.

    What is only missing here and there stays unknown, and the loss masks it.
    """
    # A one-word span says nothing about where a longer one has its head.
    long_spans = [
        argument
        for golds in train.values()
        for frame in _frames_in(golds)
        for argument in frame.arguments
        if argument.end - argument.start > 1
    ]
    needs_heads = bool(long_spans) and all(span.head is None for span in long_spans)
    filled = dict(train)
    for name, golds in train.items():
        if is_split(name) or not (frames := list(_frames_in(golds))):
            continue
        needs_kinds = not any(frame.kind for frame in frames)
        if needs_heads or needs_kinds:
            golds = list(_with_starters_answers(golds, needs_heads, needs_kinds))
        filled[name] = list(map(_with_lemmas, golds))
    return filled


def parsed(
    train: Mapping[str, list[GoldSentence]], start: Bundle | None
) -> dict[str, list[GoldSentence]]:
    """Gives each sentence that marks mentions a model's parse, from which its candidates come.

    The parser is that of the bundle that training starts from, or else the starter's. A treebank's
    tree is not used, since the pronoun stages have to learn to bear a parser's errors.
    """
    marked = [gold for golds in train.values() for gold in golds if gold.marks_mentions != "none"]
    if not marked:
        return dict(train)
    has_parser = start is not None and "syntax" in start.spec.abilities.layers
    parser = make_predictor(start, device="cpu") if start and has_parser else _starter()
    if "syntax" not in parser.spec.abilities.layers:
        raise RaysrlError("start_from: references need a parser; train the recipe `syntax` first")
    parses = parser.predict([gold.sentence for gold in marked], [()] * len(marked))
    filled = {
        id(gold): replace(gold, sentence=replace(gold.sentence, syntax=parse.syntax))
        for gold, parse in zip(marked, parses, strict=True)
    }
    return {name: [filled.get(id(gold), gold) for gold in golds] for name, golds in train.items()}


def _frames_in(golds: Sequence[GoldSentence]) -> Iterator[Frame]:
    return (frame for gold in golds for frame in gold.sentence.frames)


@cache
def _starter() -> Predictor:
    return make_predictor(StoredBundle.at(str(STARTER)).load(), device="cpu")


def _with_starters_answers(
    golds: Sequence[GoldSentence], heads: bool, kinds: bool
) -> Iterator[GoldSentence]:
    for start in range(0, len(golds), _SENTENCES_AT_A_TIME):
        part = golds[start : start + _SENTENCES_AT_A_TIME]
        predicates = [[frame.predicate for frame in gold.sentence.frames] for gold in part]
        labelled = _starter().predict([with_frames(g.sentence, ()) for g in part], predicates)
        for gold, sentence in zip(part, labelled, strict=True):
            answers = {frame.predicate: frame for frame in sentence.frames}
            frames = [
                replace(
                    frame,
                    kind=answer.kind if kinds else frame.kind,
                    arguments=tuple(_headed(a, answer) if heads else a for a in frame.arguments),
                )
                for frame in gold.sentence.frames
                for answer in [answers.get(frame.predicate, frame)]
            ]
            yield replace(gold, sentence=with_frames(gold.sentence, frames))


def _headed(argument: Argument, answer: Frame) -> Argument:
    """The argument with the starter's head, if exactly one of those lies in its span."""
    span = range(argument.start, argument.end)
    heads = span if len(span) == 1 else [a.head for a in answer.arguments if a.head in span]
    return replace(argument, head=heads[0]) if len(heads) == 1 else argument


def _with_lemmas(gold: GoldSentence) -> GoldSentence:
    """Guesses any missing lemmas, by which the sense inventory finds a word's candidates."""
    if all(frame.lemma for frame in gold.sentence.frames):
        return gold
    frames = [
        replace(
            frame, lemma=frame.lemma or _lemma(gold.sentence.tokens[frame.predicate].text, frame)
        )
        for frame in gold.sentence.frames
    ]
    return replace(gold, sentence=with_frames(gold.sentence, frames))


def _lemma(word: str, frame: Frame) -> str:
    name = (frame.sense or "").rpartition(".")[0].partition("_")[0].lower()
    return name if name in dict(base_forms(word.lower())) else word.lower()
