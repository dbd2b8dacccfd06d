"""The senses of a model, and a word's candidates among them."""

import math
import struct
from collections import Counter
from collections.abc import Iterable, Sequence
from functools import cached_property, lru_cache
from itertools import chain
from typing import Any, NamedTuple

from raysrl.core.annotation import KINDS, Kind
from raysrl.core.lexicon import word_class
from raysrl.text.inflection import ANY_CLASS, base_forms
from raysrl.text.spelling import spelling_key

NO_SENSE = 0
# A candidate's features begin with its counts by kind, and end with three about its particles.
FEATURE_COUNT = len(KINDS) + 12
IS_PHRASAL = FEATURE_COUNT - 3
_OF_WORD, _OF_PARTICLES = struct.Struct(f"{IS_PHRASAL}f"), struct.Struct("3f")
_PARTICLE_REACH = 12


class Entry(NamedTuple):
    """A sense that a lemma evokes, if the words in `rest` follow it.

    `classes` is empty when only the training data says so. `counts` are by kind of predicate.
    """

    sense: int
    rest: Sequence[str]
    classes: str
    counts: Sequence[int]


# A phrasal entry's first particle, its lemma, itself, and whether the word is in its base form.
_Phrase = tuple[str, str, Entry, bool]


class Candidate(NamedTuple):
    """A sense that a predicate may have. `lemma` is spelt as the inventory lists it.

    `features` are float32 bytes. `prefix` counts the earlier tokens of a hyphenated predicate.
    """

    sense: int
    lemma: str
    particles: tuple[int, ...]
    entry: Entry
    features: bytes
    prefix: int = 0


class SenseInventory:
    """Senses by number, the entries of each lemma, and the lemmas of odd spellings.

    Where a noun and a verb share an id, `namesakes` has the later one's number by its word class.
    """

    def __init__(
        self,
        senses: list[str | None],
        entries: dict[str, list[Any]],
        spellings: dict[str, str],
        namesakes: dict[str, dict[str, int]] | None = None,
    ) -> None:
        self.senses, self.entries, self.spellings = senses, entries, spellings
        self.namesakes = namesakes or {}
        self._of_word = lru_cache(maxsize=20_000)(self._look_up)
        self._entries_of = lru_cache(maxsize=20_000)(self._find_entries)
        self.compound = lru_cache(maxsize=20_000)(self._find_compound)
        self.lemmas = lru_cache(maxsize=20_000)(self._find_lemmas)
        self.lemma_of = lru_cache(maxsize=20_000)(self._find_lemma)

    def to_dict(self) -> dict[str, Any]:
        names = ("senses", "entries", "spellings", "namesakes")
        return {name: getattr(self, name) for name in names}

    def __reduce__(self) -> tuple[Any, ...]:
        return SenseInventory, tuple(self.to_dict().values())

    @cached_property
    def numbers(self) -> dict[str | None, int]:
        return {sense: number for number, sense in reversed(list(enumerate(self.senses)))}

    @cached_property
    def training_counts(self) -> Counter[str | None]:
        counts: Counter[str | None] = Counter()
        for sense, _, _, by_kind in chain.from_iterable(self.entries.values()):
            counts[self.senses[sense]] += sum(by_kind)
        return counts

    @cached_property
    def framed(self) -> set[str | None]:
        """The senses that a frame file defines."""
        entries = chain.from_iterable(self.entries.values())
        return {self.senses[sense] for sense, _, classes, _ in entries if classes}

    def as_kind(self, sense: int, kind: Kind | None) -> int:
        """The number whose definitions hold for that kind of predicate."""
        return self.namesakes.get(self.senses[sense] or "", {}).get(word_class(kind), sense)

    def candidates(
        self, words: Sequence[str], predicate: int, start: int = 0, end: int | None = None
    ) -> list[Candidate]:
        """The senses open to that word, each once, in the sentence from `start` to `end`.

        Phrasal ones need their other words nearby.
        """
        is_hyphenated = predicate - 2 >= start and words[predicate - 1] == "-"
        if is_hyphenated and (whole := self.compound(words[predicate - 2], words[predicate])):
            return whole
        plain, phrases, openings = self._of_word(words[predicate])
        if not phrases:
            return plain
        last = min(predicate + 1 + _PARTICLE_REACH, end or len(words))
        after = list(map(str.lower, words[predicate + 1 : last]))
        if not (present := openings.intersection(after)):
            return plain
        found: dict[int, Candidate] = {}
        for opening, lemma, entry, is_base_form in phrases:
            if opening in present and (places := _find_in_order(entry.rest, after)):
                gaps = places[-1] + 1 - len(places)
                features = self._features(is_base_form, lemma, entry)[: _OF_WORD.size]
                features += _OF_PARTICLES.pack(1, places[0] == 0, 1 / (1 + gaps))
                particles = tuple([predicate + 1 + place for place in places])
                sense = entry.sense
                found.setdefault(sense, Candidate(sense, lemma, particles, entry, features))
        return [*found.values(), *[other for other in plain if other.sense not in found]]

    def _find_compound(self, first: str, second: str) -> list[Candidate]:
        """The senses of a verb that the lexicon has whole, and the treebank cuts at its hyphen."""
        whole = self._of_word(f"{first}-{second}")[0]
        is_verb = any("v" in candidate.entry.classes for candidate in whole)
        return [candidate._replace(prefix=2) for candidate in whole] if is_verb else []

    def _look_up(self, form: str) -> tuple[list[Candidate], list[_Phrase], set[str]]:
        """A word's plain senses, its phrasal ones, and the first particles of those."""
        word, phrases = normalise(form), []
        plain: dict[int, Candidate] = {}
        # "Programmed" reaches one entry through both "program" and "programme".
        reached: set[tuple[str, int, Sequence[str]]] = set()
        for base, classes in self.lemmas(word):
            for lemma, entry in self._entries_of(base):
                if classes and entry.classes and set(classes).isdisjoint(entry.classes):
                    continue
                if (key := (lemma, entry.sense, tuple(entry.rest))) in reached:
                    continue
                reached.add(key)
                if entry.rest:
                    phrases.append((entry.rest[0], lemma, entry, word == base))
                    continue
                features = self._features(word == base, lemma, entry)
                candidate = Candidate(entry.sense, lemma, (), entry, features)
                if (earlier := plain.get(entry.sense)) is None:
                    plain[entry.sense] = candidate
                else:
                    plain[entry.sense] = self._merge(word, earlier, candidate)
        return list(plain.values()), phrases, {phrase[0] for phrase in phrases}

    @cached_property
    def _lemmas_by_key(self) -> dict[str, list[str]]:
        """The lemmas that differ from their `spelling_key`, by that key."""
        lemmas = [lemma for lemma in self.entries if "\n" not in lemma]
        by_key: dict[str, list[str]] = {}
        for lemma, key in zip(lemmas, spelling_key("\n".join(lemmas)).split("\n"), strict=False):
            if key != lemma:
                by_key.setdefault(key, []).append(lemma)
        return by_key

    def _find_entries(self, base: str) -> Iterable[tuple[str, Entry]]:
        """The entries of a base form in any spelling, each with the lemma that lists it.

        Where two spellings list a sense, the one that training saw more often speaks for both.
        """
        key = spelling_key(base)
        listed = [
            (lemma, Entry._make(entry))
            for lemma in (key, *self._lemmas_by_key.get(key, ()))
            for entry in self.entries.get(lemma, ())
        ]
        if len(listed) < 2:
            return listed
        by_sense: dict[tuple[int, tuple[str, ...]], tuple[str, Entry]] = {}
        for lemma, entry in listed:
            sense = entry.sense, tuple(entry.rest)
            if sense in by_sense:
                rivals = by_sense[sense], (lemma, entry)
                classes = "".join(sorted({*rivals[0][1].classes, *entry.classes}))
                lemma, entry = max(rivals, key=lambda rival: sum(rival[1].counts))
                entry = entry._replace(classes=classes)
            by_sense[sense] = lemma, entry
        return by_sense.values()

    def _find_lemmas(self, word: str) -> Iterable[tuple[str, str]]:
        lemmas: dict[str, str] = {}
        for form in dict.fromkeys((word, word.replace("-", ""))):
            for lemma, classes in base_forms(form):
                lemmas.setdefault(lemma, classes)
        if odd := self.spellings.get(word):
            key = spelling_key(odd)
            respelt = (lemma for lemma in lemmas if spelling_key(lemma) == key)
            lemmas[odd if odd in lemmas else next(respelt, odd)] = ANY_CLASS
        return lemmas.items()

    def _merge(self, word: str, first: Candidate, second: Candidate) -> Candidate:
        """One candidate for a sense reached twice, as "building" is by the noun and the verb."""
        entry = Entry(
            first.sense,
            (),
            first.entry.classes + second.entry.classes,
            [a + b for a, b in zip(first.entry.counts, second.entry.counts, strict=True)],
        )
        is_base = spelling_key(word) == spelling_key(first.lemma)
        return first._replace(entry=entry, features=self._features(is_base, first.lemma, entry))

    def _features(self, is_base_form: bool, lemma: str, entry: Entry) -> bytes:
        name, _, number = (self.senses[entry.sense] or "").rpartition(".")
        of_word = _OF_WORD.pack(
            *map(math.log1p, entry.counts),
            "v" in entry.classes,
            "n" in entry.classes,
            "j" in entry.classes,
            not entry.classes,
            is_base_form,
            name == lemma,
            "_" in name,
            number == "01",
            number == "LV",
        )
        return of_word + bytes(_OF_PARTICLES.size)

    def _find_lemma(self, word: str, sense: int, kind: Kind | None) -> str | None:
        """The word's base form under that sense and kind of predicate, as the text spells it."""
        wanted, senses, name = word_class(kind), self.senses, self.senses[sense]
        fits = [
            (wanted in entry.classes, sum(entry.counts), base == lemma, base)
            for base, _ in self.lemmas(normalise(word))
            for lemma, entry in self._entries_of(base)
            if senses[entry.sense] == name
        ]
        return max(fits)[-1] if fits else None


def normalise(word: str) -> str:
    return word[:64].lower().replace("’", "'")


def held_out(candidate: Candidate, is_gold: bool, kind: Kind | None) -> Candidate:
    """A candidate in training, with the features it would have had its sentence not been counted.

    Sentences with no kinds are dictionary examples, spread evenly over the senses, so counts from
    running text would mislead there.
    """
    if kind and not is_gold:
        return candidate
    counts = [0] * len(KINDS) if kind is None else list(candidate.entry.counts)
    if kind:
        counts[KINDS.index(kind)] = max(0, counts[KINDS.index(kind)] - 1)
    logs = struct.pack(f"{len(KINDS)}f", *map(math.log1p, counts))
    return candidate._replace(features=logs + candidate.features[len(logs) :])


def _find_in_order(wanted: Sequence[str], words: list[str]) -> list[int]:
    places: list[int] = []
    for word in wanted:
        start = places[-1] + 1 if places else 0
        if word not in words[start:]:
            return []
        places.append(words.index(word, start))
    return places
