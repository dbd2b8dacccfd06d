"""Documents that mark their mentions, to the arrays that the pronoun stages learn from."""

from collections.abc import Iterator, Sequence
from itertools import groupby
from typing import NamedTuple

import numpy as np

from raysrl.core.annotation import GoldSentence, Mention, Syntax, words_of
from raysrl.core.columns import Coded, Words, bounds_of, owners_of
from raysrl.models.batching.pieces import PieceCutter
from raysrl.models.contract import Arrays
from raysrl.models.joint.references.candidates import (
    LOOK_BACK,
    PRONOUN_SLOTS,
    SORTS,
    antecedent_inputs,
    candidates_of,
    same_name,
)
from raysrl.models.joint.references.mentions import ParsedWords, Sort
from raysrl.models.joint.syntax.targets import coded_trees
from raysrl.text.cleaning import cleaned

_LONGEST_EXCERPT = 1200
_NO_ENTITY = -1
_OF_PEOPLE, _OF_THINGS = (True, True, False, True), (False, False, True, True)


class Excerpt(NamedTuple):
    """Consecutive sentences of a document, which training shows together.

    `entities` is [words, 2]: those of the shortest and the longest mention that each word heads.
    `sorts` is [words, SORTS]: whether he, she, it and they could each stand for the word.
    """

    golds: Sequence[GoldSentence]
    entities: np.ndarray
    sorts: np.ndarray


def excerpts_of(golds: Sequence[GoldSentence], cutter: PieceCutter) -> Iterator[Excerpt]:
    """Each document in equal parts. Its sentences must have a model's parse, as `syntax`."""
    for _, group in groupby(golds, lambda gold: gold.document):
        document = list(group)
        starts = bounds_of(len(gold.sentence.tokens) for gold in document)
        size = starts[-1] / -(-starts[-1] // _LONGEST_EXCERPT)
        for _, placed in groupby(zip(starts // size, document, strict=False), lambda at: at[0]):
            part = [gold for _, gold in placed]
            table = _parsed(part, cutter).table
            entities = _entities(part, table)
            yield Excerpt(part, entities, _possible_sorts(part, table, entities[:, 0]))


def reference_targets(
    excerpts: Sequence[Excerpt], cutter: PieceCutter, first_row: int
) -> dict[str, Arrays]:
    """The groups that `reference_loss` reads. The excerpts' words lie from `first_row` on."""
    golds = [gold for excerpt in excerpts for gold in excerpt.golds]
    parsed = _parsed(golds, cutter)
    table, sentences = parsed.table, owners_of(bounds_of(len(g.sentence.tokens) for g in golds))
    pronouns, mentions = np.flatnonzero(table["sort"] >= Sort.HE), np.flatnonzero(table["sort"])
    if not len(pronouns):
        return {}
    bounds = bounds_of(len(excerpt.entities) for excerpt in excerpts)
    owners = owners_of(bounds)[pronouns]
    earliest = np.maximum(bounds[owners], pronouns - LOOK_BACK)
    found = candidates_of(table, sentences, pronouns, earliest)

    entities = np.concatenate([excerpt.entities for excerpt in excerpts])
    marks = np.array([excerpt.golds[0].marks_mentions for excerpt in excerpts])[owners]
    is_marked, is_choice = entities[pronouns, 0] != _NO_ENTITY, marks == "choice"
    # Of a choice, the entity is 0. Its other pronouns are asked how they would lead there.
    wanted = np.where(is_choice, 0, entities[pronouns, 0])[:, None]
    offered = entities[found.rows]
    is_right = (offered == wanted[..., None]).any(2) & found.is_filled & (wanted != _NO_ENTITY)
    # "A poet" is a poor answer where "Byron", or a pronoun that leads to him, is on offer.
    is_better = is_right & ~table["is_predicate"][found.rows]
    is_right = np.where(is_better.any(1, keepdims=True), is_better, is_right)
    is_neither = is_choice & np.array([_names_neither(e) for e in excerpts])[owners]
    is_other_noun = (offered[..., 0] == _NO_ENTITY) & (table["sort"][found.rows] < Sort.HE)
    is_right |= is_neither[:, None] & is_other_noun & found.is_filled
    has_none = np.where(is_choice, is_neither, ~is_right.any(1))
    is_unmarked = is_choice[:, None] & (offered[..., 0] == _NO_ENTITY) & found.is_filled
    is_unmarked = is_unmarked[:, -PRONOUN_SLOTS:]
    is_answered = has_none | is_right.any(1)

    inputs = parsed.stage_inputs(mentions)
    return {
        "mentions": inputs | {name: inputs[name] + first_row for name in ("rows", "governors")},
        "antecedents": antecedent_inputs(table, sentences, found, np.cumsum(table["sort"] > 0) - 1),
        "antecedent_targets": {
            "sorts": np.concatenate([excerpt.sorts for excerpt in excerpts])[mentions],
            "is_right": np.column_stack([is_right, has_none]),
            "is_unmarked": is_unmarked,
            "links": np.searchsorted(pronouns, found.rows[:, -PRONOUN_SLOTS:]),
            "weights": ((is_marked | (marks == "all")) & is_answered).astype(np.float32),
        },
    }


def cleaned_words(golds: Sequence[GoldSentence]) -> Words:
    words = Words.of([words_of(gold.sentence) for gold in golds])
    forms = Coded.of(list(map(cleaned, words.forms)))
    return Words([form or "" for form in forms.values], forms.codes[words.form_ids], words.bounds)


def _parsed(golds: Sequence[GoldSentence], cutter: PieceCutter) -> ParsedWords:
    words = cleaned_words(golds)
    trees = coded_trees([gold.sentence.syntax for gold in golds if gold.sentence.syntax])
    return ParsedWords(words, trees, cutter.windows_of(words))


def _names_neither(excerpt: Excerpt) -> bool:
    return sum(m.entity == 0 for gold in excerpt.golds for m in gold.mentions) == 1


def _entities(golds: Sequence[GoldSentence], table: np.ndarray) -> np.ndarray:
    entities, first = np.full((len(table), 2), _NO_ENTITY), 0
    marks_all = golds[0].marks_mentions == "all"
    for gold in golds:
        assert gold.sentence.syntax
        for mention in sorted(gold.mentions, key=lambda mention: mention.end - mention.start):
            row = first + _head_of(mention, gold.sentence.syntax)
            row += int(table["head"][row])
            if table["sort"][row] and (mention.start <= row - first < mention.end or not marks_all):
                entities[row, int(entities[row, 0] != _NO_ENTITY) :] = mention.entity
        first += len(gold.sentence.tokens)

    def spelling(rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        return table["first_word"][rows], table["last_word"][rows]

    # A noun beside a name shows that name, so it is right wherever the name is.
    shown = np.arange(len(table)) + table["shown"]
    is_marked = entities[:, 0] != _NO_ENTITY
    entities[shown[is_marked & ~is_marked[shown]]] = entities[is_marked & ~is_marked[shown]]
    entities = entities[shown]
    if not marks_all:
        # A name that is not marked has the entity of the marked names that agree with it.
        names = np.flatnonzero(table["sort"] == Sort.NAME)
        marked = names[entities[names, 0] != _NO_ENTITY]
        for row in names[entities[names, 0] == _NO_ENTITY]:
            agreeing = entities[marked[same_name(*spelling(row), *spelling(marked))], 0]
            if len(set(agreeing.tolist())) == 1:
                entities[row] = agreeing[0]
    return entities


def _possible_sorts(
    golds: Sequence[GoldSentence], table: np.ndarray, entities: np.ndarray
) -> np.ndarray:
    """An entity takes the pronouns that are seen to stand for it, or else those of its type."""
    pronouns = np.flatnonzero((table["sort"] >= Sort.HE) & (entities != _NO_ENTITY))
    mentions = [mention for gold in golds for mention in gold.mentions]
    # The last row is for words with no entity.
    seen = np.zeros((max((m.entity for m in mentions), default=0) + 2, SORTS), bool)
    seen[entities[pronouns], table["sort"][pronouns] - Sort.HE] = True
    if golds[0].marks_mentions == "choice":
        # Both names have the pronoun's gender.
        seen[:-1] = seen[0]
    by_type = np.ones_like(seen)
    for mention in mentions:
        if mention.is_person is not None:
            by_type[mention.entity] = _OF_PEOPLE if mention.is_person else _OF_THINGS
    return np.asarray(np.where(seen.any(1, keepdims=True), seen, by_type)[entities])


def _head_of(mention: Mention, parse: Syntax) -> int:
    """The marked head, or else the first word, other than punctuation, whose parent is outside."""
    if mention.head is not None:
        return mention.head
    span = range(mention.start, mention.end)
    tops = (w for w in span if parse.parents[w] not in span and parse.relations[w] != "punct")
    return next((w for w in tops if parse.tags[w].startswith(("NN", "PRP", "CD"))), span[-1])
