"""Finds the pronouns in parsed sentences, and the nouns that they may stand for."""

from collections.abc import Iterable
from enum import IntEnum
from itertools import repeat

import numpy as np

from raysrl.core.annotation import PRONOUNS
from raysrl.core.columns import Trees, Words, owners_of
from raysrl.models.batching.pieces import Windows
from raysrl.models.joint.syntax.arcs import capitals_of
from raysrl.models.joint.syntax.labels import RELATION_CODES, RELATIONS, TAG_CODES, TAGS
from raysrl.models.joint.syntax.parsing import parent_rows


class Sort(IntEnum):
    """What a word is. A pronoun's sort is its subject form."""

    OTHER, NOUN, NAME, HE, SHE, IT, THEY = range(7)


# A row for each word. `parent`, `shown`, `start` and the ends count from the word itself.
MENTION = np.dtype(
    [
        ("sort", np.int8),
        ("relation", np.int8),
        ("is_subject", bool),
        ("is_predicate", bool),  # As "poet" in "Byron was a poet".
        ("parent", np.int16),
        ("head", np.int16),  # The noun whose name or compound the word is part of, or itself.
        ("shown", np.int16),  # The noun whose words a reference to it shows: a name beside it.
        ("start", np.int16),
        ("end", np.int16),
        ("thing_end", np.int16),  # With the rest of "Bank of England", or "dozens of farmers".
        ("group_end", np.int16),  # With its conjuncts.
        ("first_word", np.int32),  # These two stand for the words' spelling.
        ("last_word", np.int32),
    ],
    align=True,
)
_LONGEST_PART, _LONGEST_REFERENCE, _DEEPEST = 4, 12, 6
_AMOUNTS = "dozens hundreds thousands millions percent % number lot majority half many most some"
_AMOUNT, _OF = -1, -2
# Each pronoun has a code of its own, from 1.
_WORD_KINDS = {
    spelling: code
    for code, word in [
        *enumerate(PRONOUNS, 1),
        (_OF, "of"),
        *zip(repeat(_AMOUNT), _AMOUNTS.split()),
    ]
    for spelling in (word, word.title(), word.upper())
}
_PRONOUN_SORTS = np.array([Sort.OTHER, *(Sort[name.upper()] for name in PRONOUNS.values())])
_MARKERS = ("conj", "appos", "cop", "det", "case", "nmod:poss", "acl:relcl", "nummod")
# How many values each of a mention's traits can take.
_TRAIT_SIZES = (
    *(len(TAGS), len(RELATIONS), len(TAGS), len(RELATIONS), len(RELATIONS)),
    *(1 + len(PRONOUNS), 1 + _DEEPEST, 4, 8, 2, 3, *[2] * len(_MARKERS)),
)
TRAITS, PIECES = sum(_TRAIT_SIZES), 3


def _among(codes: dict[str, int], names: Iterable[str]) -> np.ndarray:
    """A table that says of each code whether it is one of these names'."""
    return np.isin(np.arange(len(codes)), [codes[name] for name in names])


_IS_NOUN_TAG = _among(TAG_CODES, ("NN", "NNS", "NNP", "NNPS"))
_IS_NAME_TAG = _among(TAG_CODES, ("NNP", "NNPS"))
_JOINS_NAME = _among(RELATION_CODES, ("compound", "flat", "goeswith"))
_MODIFIES = _among(RELATION_CODES, ("amod", "nummod"))
_IS_SUBJECT = _among(RELATION_CODES, ("nsubj", "nsubj:pass"))
_IS_CORE = _IS_SUBJECT | _among(RELATION_CODES, ("obj",))
_MARKER_BITS = np.array([1 << _MARKERS.index(r) if r in _MARKERS else 0 for r in RELATIONS])
_CONJ, _APPOS, _NMOD = (RELATION_CODES[name] for name in ("conj", "appos", "nmod"))


class ParsedWords:
    """A batch's words, with the parse and the word pieces that say which of them are mentions."""

    def __init__(self, words: Words, trees: Trees, windows: Windows) -> None:
        self._words, self._windows, self._has_capital = words, windows, capitals_of(words)[:, 0] > 0
        self._tags, self._relations = trees.tags.codes, trees.relations.codes
        self._parents, self._rows = parent_rows(trees, words.bounds), np.arange(len(self._tags))
        kinds = np.fromiter(map(_WORD_KINDS.get, words.forms, repeat(0)), int, len(words.forms))
        self._kinds = kinds[words.form_ids]
        # "IT" may be a noun.
        self._pronouns = np.maximum(self._kinds, 0) * ~_IS_NOUN_TAG[self._tags]
        self._markers = np.zeros(len(self._rows), np.int64)
        marked = np.flatnonzero(bits := _MARKER_BITS[self._relations])
        np.bitwise_or.at(self._markers, self._parents[marked], bits[marked])
        self.table = self._describe()

    def stage_inputs(self, rows: np.ndarray) -> dict[str, np.ndarray]:
        """What the mention stage reads of those mentions, besides the batch's vectors."""
        table, parents = self.table.take(rows), self._parents[rows]
        # A later conjunct, or an apposition, plays the part of the noun that it follows.
        follows = np.isin(self._relations[rows], (_CONJ, _APPOS))
        leaders = np.where(follows, parents, rows)
        governors, depths, above = self._parents[leaders], np.zeros(len(rows), np.int64), rows
        for _ in range(_DEEPEST):
            depths += (higher := self._parents[above]) != above
            above = higher
        main_subjects = self._rows.copy()
        subjects = np.flatnonzero(self.table["is_subject"])
        main_subjects[self._parents[subjects]] = subjects
        bounds = self._words.bounds
        places = rows - bounds[owners_of(bounds)[rows]]
        values = [
            *(self._tags[rows], self._relations[rows], self._tags[governors]),
            *(self._relations[leaders], self._relations[governors], self._pronouns[rows], depths),
            np.minimum(table["end"] - table["start"] - 1, 3),
            np.searchsorted([1, 2, 4, 7, 11, 17, 26], places, "right"),
            self._has_capital[rows],
            1 + np.sign(rows - main_subjects[above]),
            *(self._markers[rows] >> bit & 1 for bit in range(len(_MARKERS))),
        ]
        traits = np.zeros((len(rows), TRAITS), np.float32)
        columns = np.stack(values, 1) + np.cumsum([0, *_TRAIT_SIZES[:-1]])
        traits[np.arange(len(rows))[:, None], columns] = 1
        pieces, starts = self._windows.pieces, self._windows.starts
        firsts = rows + table["start"]
        chosen = [starts[rows + table["shown"]], starts[firsts], starts[firsts + 1] - 1]
        distinct, spellings = np.unique(pieces[np.stack(chosen, 1)], return_inverse=True)
        return {
            "rows": rows,
            "governors": governors,
            "pieces": distinct,
            "spellings": spellings.reshape(-1, PIECES),
            "traits": traits,
        }

    def _describe(self) -> np.ndarray:
        rows, parents, relations, tags = self._rows, self._parents, self._relations, self._tags
        is_name = _IS_NAME_TAG[tags]
        is_part = _JOINS_NAME[relations] | (
            _MODIFIES[relations] & self._has_capital & is_name[parents]
        )
        is_part &= (self._pronouns == 0) & (np.abs(parents - rows) <= _LONGEST_PART)
        heads = np.where(is_part, parents, rows)
        heads = heads[heads]
        is_amount = (tags == TAG_CODES["CD"]) | (self._kinds == _AMOUNT)
        is_noun = _IS_NOUN_TAG[tags] | (is_amount & _IS_CORE[relations])
        is_noun &= heads == rows
        starts, ends = rows.copy(), rows + 1
        parts = np.flatnonzero(is_part)
        np.minimum.at(starts, heads[parts], parts)
        np.maximum.at(ends, heads[parts], parts + 1)

        def extended(ends: np.ndarray, is_added: np.ndarray) -> np.ndarray:
            fits = ends - starts[parents] <= _LONGEST_REFERENCE
            added, longer = np.flatnonzero(is_added & is_noun & fits), ends.copy()
            np.maximum.at(longer, parents[added], ends[added])
            return longer

        precedes_of = self._kinds.take(ends, mode="clip") == _OF
        completes = (is_name & is_name[parents]) | is_amount[parents]
        thing_ends = extended(ends, completes & (relations == _NMOD) & precedes_of[parents])
        shown, is_name = self._names_beside(is_noun, is_name & is_noun), is_name & is_noun
        spellings = self._spellings()

        table = np.zeros(len(rows), MENTION)
        table["sort"] = _PRONOUN_SORTS[self._pronouns] + is_noun + (is_noun & is_name[shown])
        table["relation"], table["is_subject"] = relations, _IS_SUBJECT[relations]
        table["is_predicate"] = self._markers & _MARKER_BITS[RELATION_CODES["cop"]]
        table["parent"], table["head"], table["shown"] = parents - rows, heads - rows, shown - rows
        table["start"], table["end"] = starts[shown] - rows, ends[shown] - rows
        table["thing_end"] = thing_ends[shown] - rows
        table["group_end"] = extended(thing_ends, relations == _CONJ)[shown] - rows
        table["first_word"] = spellings[np.where(is_name[shown], starts[shown], shown)]
        table["last_word"] = spellings[np.where(is_name[shown], ends[shown] - 1, shown)]
        return table

    def _names_beside(self, is_noun: np.ndarray, is_name: np.ndarray) -> np.ndarray:
        """For a noun in apposition with a name, that name's row. Other words have their own."""
        shown, parents = self._rows.copy(), self._parents
        second = np.flatnonzero((self._relations == _APPOS) & is_noun & is_noun[parents])
        first = parents[second]
        for nouns, names in ((first, second), (second, first)):
            is_named = is_name[names] & ~is_name[nouns]
            shown[nouns[is_named]] = names[is_named]
        return shown

    def _spellings(self) -> np.ndarray:
        """A number for each word, from its first and last pieces."""
        pieces, starts = self._windows.pieces, self._windows.starts
        return np.asarray((pieces[starts[:-1]] * 65_537 + pieces[starts[1:] - 1]) % 2**31)
