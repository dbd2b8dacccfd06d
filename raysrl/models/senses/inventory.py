"""Which senses a word may have."""

import math
from collections import Counter
from collections.abc import Iterable, Sequence
from functools import cached_property, lru_cache
from itertools import chain
from typing import Any, NamedTuple

from raysrl.annotation import KINDS, Kind
from raysrl.lexicon import word_class
from raysrl.text.inflection import ANY_CLASS, base_forms

NO_SENSE = 0
FEATURE_COUNT = len(KINDS) + 12
_PARTICLE_REACH = 12


class Entry(NamedTuple):
    """A sense that a lemma evokes, if the words in `rest` follow it.

    `classes` is empty when only the training data says so. `counts` are by kind of predicate.
    """

    sense: int
    rest: Sequence[str]
    classes: str
    counts: Sequence[int]


class Candidate(NamedTuple):
    sense: int
    lemma: str
    particles: tuple[int, ...]
    entry: Entry
    features: tuple[float, ...]


class SenseInventory:
    """Senses by number, the entries of each lemma, and the lemmas of odd spellings."""

    def __init__(
        self, senses: list[str | None], entries: dict[str, list[Any]], spellings: dict[str, str]
    ) -> None:
        self.senses, self.entries, self.spellings = senses, entries, spellings
        self._of_word = lru_cache(maxsize=20_000)(self._look_up)
        self.lemmas = lru_cache(maxsize=20_000)(self._find_lemmas)
        self.lemma_of = lru_cache(maxsize=20_000)(self._find_lemma)

    def to_dict(self) -> dict[str, Any]:
        return {"senses": self.senses, "entries": self.entries, "spellings": self.spellings}

    def __reduce__(self) -> tuple[Any, ...]:
        return SenseInventory, (self.senses, self.entries, self.spellings)

    @cached_property
    def numbers(self) -> dict[str | None, int]:
        return {sense: number for number, sense in enumerate(self.senses)}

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

    def candidates(self, words: Sequence[str], predicate: int) -> list[Candidate]:
        """The senses open to that word, each once. Phrasal ones need their other words nearby."""
        plain, phrasal = self._of_word(normalise(words[predicate]))
        if not phrasal:
            return plain
        after = [word.lower() for word in words[predicate + 1 : predicate + 1 + _PARTICLE_REACH]]
        found: dict[int, Candidate] = {}
        for candidate in phrasal:
            rest = candidate.entry.rest
            if rest[0] in after and (places := _find_in_order(rest, after)):
                phrase = (1.0, float(places[0] == 0), 1 / (1 + places[-1] + 1 - len(places)))
                found.setdefault(
                    candidate.sense,
                    candidate._replace(
                        particles=tuple(predicate + 1 + place for place in places),
                        features=candidate.features[:-3] + phrase,
                    ),
                )
        return [*found.values(), *(each for each in plain if each.sense not in found)]

    def _look_up(self, word: str) -> tuple[list[Candidate], list[Candidate]]:
        plain: dict[int, Candidate] = {}
        phrasal = []
        for lemma, classes in self.lemmas(word):
            for entry in map(Entry._make, self.entries.get(lemma, ())):
                if classes and entry.classes and not set(classes) & set(entry.classes):
                    continue
                candidate = Candidate(
                    entry.sense, lemma, (), entry, self._features(word, lemma, entry)
                )
                if entry.rest:
                    phrasal.append(candidate)
                elif (earlier := plain.get(entry.sense)) is None:
                    plain[entry.sense] = candidate
                else:
                    plain[entry.sense] = self._merge(word, earlier, candidate)
        return list(plain.values()), phrasal

    def _find_lemmas(self, word: str) -> Iterable[tuple[str, str]]:
        lemmas: dict[str, str] = {}
        for form in dict.fromkeys((word, word.replace("-", ""))):
            for lemma, classes in base_forms(form):
                lemmas.setdefault(lemma, classes)
        if word in self.spellings:
            lemmas[self.spellings[word]] = ANY_CLASS
        return lemmas.items()

    def _merge(self, word: str, first: Candidate, second: Candidate) -> Candidate:
        """One candidate for a sense reached twice, as "building" is by the noun and the verb."""
        entry = Entry(
            first.sense,
            (),
            first.entry.classes + second.entry.classes,
            [a + b for a, b in zip(first.entry.counts, second.entry.counts, strict=True)],
        )
        return first._replace(entry=entry, features=self._features(word, first.lemma, entry))

    def _features(self, word: str, lemma: str, entry: Entry) -> tuple[float, ...]:
        name, _, number = (self.senses[entry.sense] or "").rpartition(".")
        flags = (
            "v" in entry.classes,
            "n" in entry.classes,
            "j" in entry.classes,
            not entry.classes,
            word == lemma,
            name == lemma,
            "_" in name,
            number == "01",
            number == "LV",
        )
        return (*map(math.log1p, entry.counts), *map(float, flags), 0.0, 0.0, 0.0)

    def _find_lemma(self, word: str, sense: int, kind: Kind) -> str | None:
        """The word's base form under that sense, going by the word class of its kind."""
        wanted = word_class(kind)
        fits = [
            (wanted in entry.classes, sum(entry.counts), lemma)
            for lemma, _ in self.lemmas(normalise(word))
            for entry in map(Entry._make, self.entries.get(lemma, ()))
            if entry.sense == sense
        ]
        return max(fits)[2] if fits else None


def normalise(word: str) -> str:
    return word[:64].lower().replace("’", "'")


def held_out_features(candidate: Candidate, is_gold: bool, kind: Kind | None) -> list[float]:
    """A candidate's features in training, as they would be had its sentence not been counted.

    Sentences with no kinds are dictionary examples, spread evenly over the senses, so counts from
    running text would mislead there.
    """
    counts = [0] * len(KINDS) if kind is None else list(candidate.entry.counts)
    if is_gold and kind is not None:
        counts[KINDS.index(kind)] = max(0, counts[KINDS.index(kind)] - 1)
    return [*map(math.log1p, counts), *candidate.features[len(KINDS) :]]


def _find_in_order(wanted: Sequence[str], words: list[str]) -> list[int]:
    places: list[int] = []
    for word in wanted:
        start = places[-1] + 1 if places else 0
        if word not in words[start:]:
            return []
        places.append(words.index(word, start))
    return places
