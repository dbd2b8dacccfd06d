"""Pairs the sentences of a gold file with a system's."""

from collections.abc import Iterator
from itertools import zip_longest

from raysrl.annotation import Sentence, words_of
from raysrl.corpus.own_files import read_sentences
from raysrl.errors import RaysrlError
from raysrl.formats.catalogue import FormatName
from raysrl.formats.columns import ReadSentence


def aligned_sentences(
    gold: str, system: str, format_name: FormatName
) -> Iterator[tuple[Sentence, Sentence]]:
    """Refuses at the first line where the two have different words."""
    ours = None
    for ours, theirs in zip_longest(*(read_sentences(n, format_name) for n in (gold, system))):
        if ours is None or theirs is None:
            longer, extra, shorter = (gold, ours, system) if ours else (system, theirs, gold)
            raise RaysrlError(f"{longer}:{extra.lines[0]}: {shorter} ends before this sentence")
        compare_words = ours.has_words and theirs.has_words
        wanted, found = (_places(each, compare_words) for each in (ours, theirs))
        for (line, word), (its_line, its_word) in zip(wanted, found, strict=False):
            if word != its_word:
                fault = f"has {its_word} where {gold}:{line} has {word}"
                raise RaysrlError(f"{system}:{its_line}: {fault}, so the files do not align")
        yield ours.gold.sentence, theirs.gold.sentence
    if ours is None:
        raise RaysrlError(f"{gold}: holds no sentences")


def _places(read: ReadSentence, with_words: bool) -> list[tuple[int, str]]:
    words = [repr(word) if with_words else "a word" for word in words_of(read.gold.sentence)]
    has_rows = len(set(read.lines)) == len(read.lines)
    return [*zip(read.lines, words, strict=True), (read.lines[-1] + has_rows, "a sentence's end")]
