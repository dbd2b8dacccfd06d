"""Chooses what each pronoun may stand for, and describes each such pair. Needs no torch."""

from typing import NamedTuple

import numpy as np

from raysrl.models.joint.references.mentions import Sort

# How many words before a pronoun are searched. A chain of pronouns can reach further.
LOOK_BACK = 300
# A pronoun's slots, each kind from the nearest on: nouns before it, names before those, nouns
# later in its sentence, and earlier pronouns of its own sort.
_NOUNS, _NAMES, _LATER, PRONOUN_SLOTS = 20, 7, 5, 4
SLOTS = _NOUNS + _NAMES + _LATER + PRONOUN_SLOTS
STATE_WIDTH, PAIR_FEATURES, SORTS = 64, 26, 4
_ANCESTORS = 4


class Candidates(NamedTuple):
    """[pronouns, SLOTS]: the `rows` of the candidates. An empty slot has the pronoun's own row."""

    pronouns: np.ndarray
    rows: np.ndarray
    is_filled: np.ndarray


def candidates_of(
    table: np.ndarray, sentences: np.ndarray, pronouns: np.ndarray, earliest: np.ndarray
) -> Candidates:
    """`table` has a MENTION for each word, and `sentences` numbers the words' sentences in order.

    Nothing before a pronoun's `earliest` word is read.
    """
    sorts, here = table["sort"], pronouns[:, None]
    is_name = sorts == Sort.NAME
    is_noun = is_name | (sorts == Sort.NOUN)
    nouns = _nearest_before(np.flatnonzero(is_noun), pronouns, _NOUNS)
    names = _nearest_before(np.flatnonzero(is_name), nouns[:, -1], _NAMES)
    following = np.append(np.flatnonzero(is_noun & ~table["is_predicate"]), len(table))
    later = following.take(np.searchsorted(following, here) + np.arange(_LATER), mode="clip")
    later = np.where(later < np.searchsorted(sentences, sentences[here], "right"), later, -1)
    # Ordered by sort and then by place, a pronoun follows the earlier ones of its sort.
    everyone = np.flatnonzero(sorts >= Sort.HE)
    blocks = sorts.astype(np.int64) * len(table)
    ordered = np.sort(blocks[everyone] + everyone)
    earlier = _nearest_before(ordered, blocks[pronouns] + pronouns, PRONOUN_SLOTS) - blocks[here]
    rows = np.concatenate([nouns, names, later, earlier], 1)
    is_filled = rows >= earliest[:, None]
    is_filled &= rows + table["start"][rows * is_filled] >= earliest[:, None]
    return Candidates(pronouns, np.where(is_filled, rows, here), is_filled)


def same_name(
    first: np.ndarray, last: np.ndarray, other_first: np.ndarray, other_last: np.ndarray
) -> np.ndarray:
    """Whether two nouns' first and last words agree, as "Curie" does with "Marie Curie"."""
    firsts, lasts = first == other_first, last == other_last
    is_short = (first == last) | (other_first == other_last)
    return np.asarray((firsts & lasts) | (is_short & (firsts | lasts)))


def antecedent_inputs(
    table: np.ndarray, sentences: np.ndarray, found: Candidates, places: np.ndarray
) -> dict[str, np.ndarray]:
    """What the antecedent stage reads, besides the states. `places` has each word's among those."""
    first, last = table["first_word"][found.rows], table["last_word"][found.rows]
    same = same_name(first[:, :, None], last[:, :, None], first[:, None], last[:, None])
    # "Curie" does not show a gender, so it borrows that of "Marie Curie" in another slot.
    fuller = (same & ((first != last) & found.is_filled)[:, None]).argmax(2)
    pronouns = np.arange(len(fuller))[:, None]
    has_fuller = same[pronouns, np.arange(SLOTS), fuller] & (first != last)[pronouns, fuller]
    namesakes = np.where(has_fuller & (first == last), found.rows[pronouns, fuller], found.rows)
    sorts = table["sort"][found.pronouns, None] - Sort.HE
    return {
        "pronouns": places[found.pronouns],
        "candidates": places[found.rows],
        "agreements": places[found.rows] * SORTS + sorts,
        "namesakes": places[namesakes] * SORTS + sorts,
        "features": _pair_features(table, sentences, found, same.astype(np.float32)),
        "filled": found.is_filled.astype(np.float32),
        "subjects": (table["is_subject"][found.rows] & found.is_filled).astype(np.float32),
    }


def _pair_features(
    table: np.ndarray, sentences: np.ndarray, found: Candidates, same: np.ndarray
) -> np.ndarray:
    """[pronouns * SLOTS, PAIR_FEATURES]. `same` says which pairs of slots have the same name."""
    rows, here = found.rows, found.pronouns[:, None]
    mentions, pronouns = table.take(rows), table.take(here)
    apart = sentences[here] - sentences[rows]

    def between(is_counted: np.ndarray) -> np.ndarray:
        counts = np.cumsum(is_counted)
        return np.abs(counts[here] - counts[rows] - is_counted[here] * (rows < here))

    # Where the candidate hangs among the pronoun's ancestors says whether it commands the pronoun.
    parents, ancestors = rows + mentions["parent"], [here + pronouns["parent"]]
    while len(ancestors) < _ANCESTORS:
        ancestors.append(ancestors[-1] + table["parent"][ancestors[-1]])
    above = np.array(ancestors)
    grandparents = parents + table["parent"][np.where(apart == 0, parents, here)]
    shares_parent, is_ancestor = parents == above, (rows == above).any(0)

    is_noun = found.is_filled & (mentions["sort"] < Sort.HE)
    weights = np.stack([is_noun, is_noun & mentions["is_subject"], is_noun & (apart == 0)], 2)
    uses, subject_uses, uses_here = np.moveaxis(same @ weights.astype(np.float32), 2, 0)
    nearer_uses = np.einsum("psk,sk->ps", same, np.tri(SLOTS, k=-1, dtype=np.float32))

    sorts = table["sort"]
    of_its_sort = sum((pronouns["sort"] == s) * between(sorts == s) for s in range(Sort.HE, 7))
    counts = [
        *(np.abs(here - rows), apart, of_its_sort, between(sorts >= Sort.HE)),
        *(between(sorts == Sort.NAME), between(table["is_subject"])),
        between(table["is_subject"] & (sorts == Sort.NAME)),
        *(uses, subject_uses, uses_here, nearer_uses, np.maximum(uses - nearer_uses - 1, 0)),
    ]
    flags = [
        *(apart == 0, apart == 1, apart == 2, *shares_parent, is_ancestor),
        mentions["relation"] == pronouns["relation"],
        rows < here,
        np.abs(here - rows) <= 3,
        of_its_sort == 0,
        mentions["is_subject"] & np.any(shares_parent, 0),
        # A possessor, or a conjunct, hangs one step lower.
        (grandparents == above).any(0) & (apart == 0),
    ]
    features = np.array([*counts, *flags], np.float32)
    np.log1p(features[: len(counts)], out=features[: len(counts)])
    return np.ascontiguousarray((features * found.is_filled).reshape(PAIR_FEATURES, -1).T)


def _nearest_before(ordered: np.ndarray, limits: np.ndarray, count: int) -> np.ndarray:
    """[limits, count]: the greatest values of `ordered` below each limit, and then -1."""
    places = np.searchsorted(ordered, limits)[:, None] - np.arange(count)
    return np.concatenate([[-1], ordered])[np.maximum(places, 0)]
