"""Pairs the sentences of a gold file with a system's."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import zip_longest

from raysrl.annotations.corpus.own_files import no_predicates, read_sentences
from raysrl.annotations.formats.catalogue import FormatName
from raysrl.annotations.formats.columns import ReadSentence
from raysrl.core.annotation import GoldSentence, with_frames, words_of
from raysrl.core.errors import RaysrlError


def aligned_sentences(
    gold: str, system: str, gold_format: FormatName, system_format: FormatName
) -> Iterator[tuple[GoldSentence, GoldSentence]]:
    """Each gold sentence with the system's. Raises at the first line where their words differ."""
    reference, without_frames = None, {gold, system}
    for reference, answer in zip_longest(
        read_sentences(gold, gold_format), read_sentences(system, system_format)
    ):
        if reference is None or answer is None:
            longer, extra, shorter = (
                (gold, reference, system) if reference else (system, answer, gold)
            )
            raise RaysrlError(f"{longer}:{extra.lines[0]}: {shorter} ends before this sentence")
        compare_words = reference.has_words and answer.has_words
        wanted, found = (_places(read, compare_words) for read in (reference, answer))
        for (line, word), (system_line, system_word) in zip(wanted, found, strict=False):
            if word != system_word:
                fault = f"has {system_word} where {gold}:{line} has {word}"
                raise RaysrlError(f"{system}:{system_line}: {fault}, so the files do not align")
        without_frames -= {
            n for n, s in ((gold, reference), (system, answer)) if s.gold.sentence.frames
        }
        # One format's lemma is the word's own, and another's is its roleset's.
        yield (
            reference.gold,
            answer.gold if gold_format == system_format else _no_lemmas(answer.gold),
        )
    if reference is None:
        raise RaysrlError(f"{gold}: holds no sentences")
    if without_frames:
        name, format_name = (
            (gold, gold_format) if gold in without_frames else (system, system_format)
        )
        raise no_predicates(name, format_name)


def _no_lemmas(gold: GoldSentence) -> GoldSentence:
    frames = (replace(frame, lemma="") for frame in gold.sentence.frames)
    return replace(gold, sentence=with_frames(gold.sentence, frames))


def _places(read: ReadSentence, with_words: bool) -> list[tuple[int, str]]:
    words = [repr(word) if with_words else "a word" for word in words_of(read.gold.sentence)]
    has_rows = len(set(read.lines)) == len(read.lines)
    return [*zip(read.lines, words, strict=True), (read.lines[-1] + has_rows, "a sentence's end")]
