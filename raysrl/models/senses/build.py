"""Makes a sense inventory from the frames' aliases and from what training saw."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any

from raysrl.core.annotation import KINDS, Frame, Kind, words_of
from raysrl.core.annotation import GoldSentence as Gold
from raysrl.core.lexicon import Lexicon
from raysrl.models.senses.inventory import Entry, SenseInventory, normalise

_LIGHT_VERB_CLASS = "l"
# A lemma, a sense's number and the words that must follow; and the same with a predicate's kind.
_EntryKey = tuple[str, int, tuple[str, ...]]
_Use = tuple[str, int, tuple[str, ...], Kind | None]


def build_inventory(lexicon: Lexicon, training: Sequence[Gold]) -> SenseInventory:
    seen = {frame.sense for gold in training for frame in gold.sentence.frames if frame.sense}
    senses: list[str | None] = [None, *sorted({*lexicon, *seen})]
    numbers = {sense: number for number, sense in enumerate(senses)}
    classes = _alias_classes(lexicon, numbers)
    uses = _uses(training)
    from_lexicon = SenseInventory(senses, _group(classes, Counter()), {})
    spellings = _odd_spellings(uses, from_lexicon)
    from_lexicon = SenseInventory(senses, from_lexicon.entries, spellings)
    counts: Counter[_Use] = Counter()
    for words, frame in uses:
        sense = numbers[frame.sense]
        match = [c for c in from_lexicon.candidates(words, frame.predicate) if c.sense == sense]
        lemma, after = (match[0].lemma, match[0].entry.rest) if match else (frame.lemma, ())
        classes.setdefault((lemma, sense, tuple(after)), "")
        counts[lemma, sense, tuple(after), frame.kind] += 1
    return _with_namesakes(SenseInventory(senses, _group(classes, counts), spellings), lexicon)


def extend_inventory(inventory: SenseInventory, added: Lexicon) -> SenseInventory:
    """Adds rolesets. A new sense gets the counts of its word's commonest, so context decides."""
    senses = [*inventory.senses, *sorted(added.keys() - inventory.numbers.keys())]
    numbers = SenseInventory(senses, {}, {}).numbers
    entries = dict(inventory.entries)
    for lemma, new in _group(_alias_classes(added, numbers), Counter()).items():
        old = {
            (entry.sense, *entry.rest): entry for entry in map(Entry._make, entries.get(lemma, ()))
        }
        commonest = max((entry.counts for entry in old.values()), key=sum, default=None)
        for entry in map(Entry._make, new):
            if known := old.get(key := (entry.sense, *entry.rest)):
                old[key] = known._replace(classes="".join(sorted({*known.classes, *entry.classes})))
            else:
                is_new = entry.sense >= len(inventory.senses)
                old[key] = entry._replace(counts=commonest) if commonest and is_new else entry
        entries[lemma] = list(map(list, old.values()))
    extended = SenseInventory(senses, entries, inventory.spellings, inventory.namesakes)
    return _with_namesakes(extended, added)


def inventory_with_uses(inventory: SenseInventory, training: Sequence[Gold]) -> SenseInventory:
    """Adds an entry, and a sense if need be, for each gold use that had no such candidate."""
    senses, entries = list(inventory.senses), dict(inventory.entries)
    numbers, counts = dict(inventory.numbers), Counter[_Use]()
    for words, frame in _uses(training):
        candidates = inventory.candidates(words, frame.predicate)
        if all(senses[candidate.sense] != frame.sense for candidate in candidates):
            if numbers.setdefault(frame.sense, len(senses)) == len(senses):
                senses.append(frame.sense)
            word = normalise(words[frame.predicate])
            lemma = frame.lemma if frame.lemma in dict(inventory.lemmas(word)) else word
            counts[lemma, numbers[frame.sense], (), frame.kind] += 1
    for lemma, new in _group({key[:3]: "" for key in counts}, counts).items():
        entries[lemma] = [*entries.get(lemma, ()), *new]
    return SenseInventory(senses, entries, inventory.spellings, inventory.namesakes)


def _uses(training: Sequence[Gold]) -> list[tuple[list[str], Frame]]:
    return [
        (words, replace(frame, lemma=frame.lemma.lower()))
        for gold in training
        for words in [words_of(gold.sentence)]
        for frame in gold.sentence.frames
        if frame.sense and frame.kind
    ]


def _with_namesakes(inventory: SenseInventory, lexicon: Lexicon) -> SenseInventory:
    """Numbers each noun that shares a verb's id separately, so it keeps its own definitions."""
    senses = list(inventory.senses)
    namesakes = {sense: dict(by_class) for sense, by_class in inventory.namesakes.items()}
    for sense, roleset in lexicon.items():
        for word_class in sorted(roleset.namesakes.keys() - namesakes.get(sense, {}).keys()):
            namesakes.setdefault(sense, {})[word_class] = len(senses)
            senses.append(sense)
    return SenseInventory(senses, inventory.entries, inventory.spellings, namesakes)


def _alias_classes(lexicon: Lexicon, numbers: Mapping[str | None, int]) -> dict[_EntryKey, str]:
    """The word classes of each lemma, sense and following words."""
    classes: dict[_EntryKey, str] = {}
    for roleset in lexicon.values():
        for alias in roleset.aliases:
            if alias.pos != _LIGHT_VERB_CLASS:
                for lemma, *rest in _spellings_of(alias.words.lower()):
                    key = (lemma, numbers[roleset.id], tuple(rest))
                    classes[key] = "".join(sorted({*classes.get(key, ""), alias.pos}))
    return classes


def _spellings_of(alias: str) -> Iterator[list[str]]:
    """An alias's words as written, without hyphens, and cut at hyphens as in the treebank."""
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


def _group(classes: dict[_EntryKey, str], counts: Counter[_Use]) -> dict[str, list[Any]]:
    entries: dict[str, list[Any]] = {}
    for (lemma, sense, rest), letters in sorted(classes.items()):
        by_kind = [counts[lemma, sense, rest, kind] for kind in KINDS]
        entries.setdefault(lemma, []).append([sense, list(rest), letters, by_kind])
    return entries
