"""Appositions, which say that one thing is another."""

from collections.abc import Iterator

from raysrl.events.participants.conjuncts import Phrase, conjuncts_of, phrase_at
from raysrl.events.participants.names import name_end
from raysrl.events.participants.spans import noun_range
from raysrl.events.participants.tree import COMMON, PROPER, Tree

_BEFORE_A_TITLE = frozenset({"case", "cc", "punct", "advmod", "mark"})
# A bracket, a colon or a hyphen joins two nouns in other ways.
_NO_APPOSITION = frozenset({"-LRB-", ":", "HYPH"})
# "The word marriage" says nothing of marriage.
_MENTIONING = frozenset({"word", "term", "phrase", "name", "title"})
_DETERMINERS = frozenset({"det", "nmod:poss"})


def appositions_in(tree: Tree) -> Iterator[tuple[Phrase, Phrase]]:
    """Each thing with what it is said to be. A name comes before its description."""
    for thing, description in _pairs(tree):
        # Their numbers differ in "one of the generals, Saladin".
        is_one_of_many = tree.tags[description.head] == "NNS" and tree.tags[thing.head] != "NNPS"
        is_a_mention = not _MENTIONING.isdisjoint(map(tree.word, (thing.head, description.head)))
        if not (is_one_of_many or is_a_mention):
            yield thing, description


def _pairs(tree: Tree) -> Iterator[tuple[Phrase, Phrase]]:
    tags, relations = tree.tags, tree.relations
    for second in range(len(tags)) if "appos" in relations else ():
        first = tree.parents[second]
        if relations[second] != "appos" or not 0 <= first < second:
            continue
        start = tree.first_under(second, first + 1)
        if not _NO_APPOSITION.isdisjoint(tags[first : start + 1]):
            continue
        if tags[first] in PROPER and tags[second] in PROPER and "," not in tags[first : start + 1]:
            continue
        left = phrase_at(tree, first, *noun_range(tree, first, start))
        rights = conjuncts_of(tree, start, tree.end_under(second), second)
        for right in rights:
            if left.name is None or right.name is None or right.marker < right.start:
                continue
            if tags[right.head] in PROPER and tags[first] in COMMON:
                # "Their creation, Tom and Jerry" describes neither alone.
                if len(rights) == 1:
                    yield right, left
            elif left.name == right.name or tags[first] not in PROPER | COMMON:
                continue
            elif _is_a_description(tree, right):
                yield left, right
            elif tags[right.head] in PROPER and _is_an_office(tree, left):
                yield right, left
    for name in range(1, len(tags) - 1) if "flat" in relations else ():
        if (
            relations[name + 1] == "flat"
            and tags[name] in PROPER
            and _is_a_title(tree, name - 1, name)
        ):
            start = tree.first_under(name)
            while relations[start] in _BEFORE_A_TITLE and start < name - 1:
                start += 1
            person = phrase_at(tree, name, name, name_end(tree, name, len(tags)))
            yield person, phrase_at(tree, name - 1, start, name)


def _is_a_title(tree: Tree, word: int, name: int) -> bool:
    """True for the "historian" of "the historian Frank Barlow"."""
    is_attached = tree.parents[word] == name and tree.relations[word] == "compound"
    return is_attached and tree.tags[word] == "NN" and tree.child(name, "cop", 0, name) is None


def _is_an_office(tree: Tree, phrase: Phrase) -> bool:
    """True for "the Mayor of Leeds, Ann Lee", but not for "the Albert Hall, London"."""
    has_more = phrase.end > phrase.head + 1 or "POS" in tree.tags[phrase.start : phrase.head]
    return has_more and _is_a_description(tree, phrase)


def _is_a_description(tree: Tree, phrase: Phrase) -> bool:
    """True for "a baker" and "the Mayor of Leeds", but not for the "Texas" of "Paris, Texas"."""
    if tree.tags[phrase.head] in PROPER:
        relations = {
            tree.relations[i] for i in tree.children(phrase.head, phrase.start, phrase.end)
        }
        return "flat" not in relations and bool(relations & {*_DETERMINERS, "nmod"})
    return tree.tags[phrase.head] in COMMON
