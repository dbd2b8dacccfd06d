"""Makes a sense inventory from the frames' aliases and from what training saw."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any

from raysrl.annotation import KINDS, Frame, words_of
from raysrl.annotation import GoldSentence as Gold
from raysrl.lexicon import Lexicon
from raysrl.models.senses.inventory import Entry, SenseInventory, normalise

_LIGHT_VERB_CLASS = "l"


def build_inventory(lexicon: Lexicon, training: Sequence[Gold]) -> SenseInventory:
    seen = {frame.sense for gold in training for frame in gold.sentence.frames if frame.sense}
    senses: list[str | None] = [None, *sorted({*lexicon, *seen})]
    numbers = {sense: number for number, sense in enumerate(senses)}
    classes = _alias_classes(lexicon, numbers)
    uses = [
        (words, replace(frame, lemma=frame.lemma.lower()))
        for gold in training
        for words in [words_of(gold.sentence)]
        for frame in gold.sentence.frames
        if frame.sense and frame.kind
    ]
    from_lexicon = SenseInventory(senses, _group(classes, Counter()), {})
    spellings = _odd_spellings(uses, from_lexicon)
    from_lexicon = SenseInventory(senses, from_lexicon.entries, spellings)
    counts: Counter[tuple[Any, ...]] = Counter()
    for words, frame in uses:
        sense = numbers[frame.sense]
        match = [c for c in from_lexicon.candidates(words, frame.predicate) if c.sense == sense]
        lemma, after = (match[0].lemma, match[0].entry.rest) if match else (frame.lemma, ())
        classes.setdefault((lemma, sense, tuple(after)), "")
        counts[lemma, sense, tuple(after), frame.kind] += 1
    return SenseInventory(senses, _group(classes, counts), spellings)


def extend_inventory(inventory: SenseInventory, added: Lexicon) -> SenseInventory:
    """A new sense counts as being as common as its word's commonest, so that context decides."""
    senses = [*inventory.senses, *sorted(added.keys() - inventory.numbers.keys())]
    numbers = {sense: number for number, sense in enumerate(senses)}
    entries = dict(inventory.entries)
    for lemma, new in _group(_alias_classes(added, numbers), Counter()).items():
        old = {(each.sense, *each.rest): each for each in map(Entry._make, entries.get(lemma, ()))}
        commonest = max((each.counts for each in old.values()), key=sum, default=None)
        for entry in map(Entry._make, new):
            if known := old.get(key := (entry.sense, *entry.rest)):
                old[key] = known._replace(classes="".join(sorted({*known.classes, *entry.classes})))
            else:
                is_new = entry.sense >= len(inventory.senses)
                old[key] = entry._replace(counts=commonest) if commonest and is_new else entry
        entries[lemma] = list(map(list, old.values()))
    return SenseInventory(senses, entries, inventory.spellings)


def _alias_classes(
    lexicon: Lexicon, numbers: Mapping[str | None, int]
) -> dict[tuple[str, int, tuple[str, ...]], str]:
    """The word classes of each lemma, sense and following words."""
    classes: dict[tuple[str, int, tuple[str, ...]], str] = {}
    for roleset in lexicon.values():
        for alias in roleset.aliases:
            if alias.pos != _LIGHT_VERB_CLASS:
                for lemma, *rest in _spellings_of(alias.words.lower()):
                    key = (lemma, numbers[roleset.id], tuple(rest))
                    classes[key] = "".join(sorted({*classes.get(key, ""), alias.pos}))
    return classes


def _spellings_of(alias: str) -> Iterator[list[str]]:
    """As written, closed up, and cut at hyphens as the treebank cuts them."""
    yield alias.replace("_", " ").split() or [alias]
    if "-" in alias.strip("-"):
        yield alias.replace("-", "").split("_")
        yield alias.replace("-", " ").replace("_", " ").split()


def _odd_spellings(uses: list[tuple[list[str], Frame]], known: SenseInventory) -> dict[str, str]:
    """Forms that no rule reaches, such as "'m", with their commonest lemma."""
    pairs = Counter(
        (word, frame.lemma)
        for words, frame in uses
        for word in [normalise(words[frame.predicate])]
        if frame.lemma not in dict(known.lemmas(word))
    )
    return dict(pair for pair, _ in reversed(pairs.most_common()))


def _group(
    classes: dict[tuple[str, int, tuple[str, ...]], str], counts: Counter[tuple[Any, ...]]
) -> dict[str, list[Any]]:
    entries: dict[str, list[Any]] = {}
    for (lemma, sense, rest), letters in sorted(classes.items()):
        by_kind = [counts[lemma, sense, rest, kind] for kind in KINDS]
        entries.setdefault(lemma, []).append([sense, list(rest), letters, by_kind])
    return entries
