"""Splits an argument into its conjuncts, and finds the word that names each."""

from dataclasses import dataclass
from pathlib import Path

from raysrl.events.participants.names import name_at, name_end, plain_text, quantified
from raysrl.events.participants.tree import COMMON, PROPER, VERBS, Tree

# The words on each side of "and" in well-known names, which no grammar tells from two names.
_JOINED_NAMES = frozenset(
    Path(__file__).with_name("joined_names.txt").read_text("utf-8").lower().splitlines()
)
_OF_A_CLAUSE = frozenset({"cop", "nsubj", "nsubj:pass", "csubj", "mark", "expl", "xcomp"})
# The chance that a conjunct is right: the parser's precision, and less after "or".
_CONJUNCT, _ALTERNATIVE = 0.9, 0.6
_SEPARATORS = frozenset({",", ":", ".", "CC", "HYPH"})
_ARTICLES = ("DT", "PRP$")
_PREPOSITIONS = frozenset({"IN", "TO"})


@dataclass(slots=True)
class Phrase:
    """One conjunct. Its preposition, if any, runs from `marker` to `start`.

    `head` is the parse's, and `noun` gives the name: "farmers" in "dozens of farmers".
    """

    marker: int
    start: int
    end: int
    head: int
    noun: int
    name: str | None
    # The chance that it is right, given that its argument is.
    chance: float = 1.0


def conjuncts_of(tree: Tree, start: int, end: int, marked_head: int | None) -> list[Phrase]:
    """The phrases that an argument joins, or else the argument alone."""
    if end - start == 1:
        name = None if tree.tags[start] in VERBS else name_at(tree, start, start, end)
        return [Phrase(start, start, end, start, start, name)]
    if end - start == 2 and tree.tags[start] in _ARTICLES and tree.tags[start + 1] in COMMON:
        # "The baker" is the commonest phrase, and needs none of the rules.
        head = start + 1
        return [Phrase(start, start, end, head, head, name_at(tree, head, head, end))]
    head = tree.head_of(start, end, marked_head)
    if "conj" not in tree.relations[head + 1 : end]:
        return [phrase_at(tree, head, start, end)]
    first = head
    while not (later := _later_conjuncts(tree, first, start, end)):
        # In "two selectors, Dwyer and Johnson", the names stand for the description.
        named = naming_apposition(tree, first, end)
        if named and tree.child(named, "conj", named, end):
            return conjuncts_of(tree, tree.first_under(named, first + 1), end, named)
        if (noun := quantified(tree, first, start, end)) is None:
            return [phrase_at(tree, head, start, end)]
        first = noun
    if len(later) == 1 and _is_one_thing(tree, first, later[0], end):
        phrase = phrase_at(tree, head, start, end)
        # "His friend and colleague Jon Lovitz" has that name.
        last = phrase_at(tree, later[0], tree.first_under(later[0], first + 1), end)
        if tree.tags[first] in COMMON and tree.tags[last.noun] in PROPER and first > start:
            phrase.name = last.name
        elif phrase.name:
            rest = tree.text(name_end(tree, first, later[0]), name_end(tree, later[0], end))
            phrase.name = f"{name_at(tree, first, start, later[0])} {plain_text(rest)}"
        return [phrase]
    phrases = []
    for conjunct in later:
        boundary = tree.first_under(conjunct, max(head, first) + 1)
        phrases.append(phrase_at(tree, head, start, boundary))
        head, start = conjunct, boundary
    phrases.append(phrase_at(tree, head, start, end))
    is_a_choice = any(tree.word(phrase.marker - 1) == "or" for phrase in phrases[1:])
    for phrase in phrases:
        phrase.chance = _ALTERNATIVE if is_a_choice else _CONJUNCT
    return phrases


def phrase_at(tree: Tree, head: int, start: int, end: int) -> Phrase:
    """The range as one phrase, without the conjunctions and punctuation at its edges."""
    tags, relations = tree.tags, tree.relations
    while start < head and (tags[start] in _SEPARATORS or relations[start] in ("cc", "cc:preconj")):
        start += 1
    while end - 1 > head and (tags[end - 1] in _SEPARATORS or tags[end - 1] == "POS"):
        end -= 1
    # An argument may begin inside a name such as "Inga-Britt".
    if (
        start > 1
        and tags[start - 1] == "HYPH"
        and tags[start] in PROPER
        and tags[start - 2] in PROPER
    ):
        start -= 2 * (tree.tokens[start - 1].end == tree.tokens[start].start)
    marker = start
    if is_clause(tree, head, start, end):
        return Phrase(marker, start, end, head, head, None)
    while start < head and _is_a_marker(tree, start, marker):
        start += 1
    noun = head
    if head + 1 < end:
        while (inner := quantified(tree, noun, start, end)) is not None:
            noun = inner
        noun = naming_apposition(tree, noun, end) or noun
    return Phrase(marker, start, end, head, noun, name_at(tree, noun, start, end))


def is_clause(tree: Tree, head: int, start: int, end: int) -> bool:
    tag = tree.tags[head]
    if tag in VERBS or (tag in ("WP", "WRB") and end - head > 1):
        return True
    relations = tree.relations
    if _OF_A_CLAUSE.isdisjoint(relations[start:end]):
        return False
    for index, parent in enumerate(tree.parents[start:end], start):
        if relations[index] == "xcomp":
            # In "made him sign", the verb is not the noun's child, but is in its argument.
            if tree.tags[index] in VERBS and not start <= parent < end:
                return True
        elif parent == head and relations[index] in _OF_A_CLAUSE:
            return True
    return False


def naming_apposition(tree: Tree, head: int, end: int) -> int | None:
    """The proper name that follows a description: "Edison" in "its founder, Edison"."""
    tags, relations = tree.tags, tree.relations
    if tags[head] not in COMMON or head + 1 >= end:
        return None
    if (
        tags[head + 1] in PROPER
        and tree.parents[head + 1] == head
        and relations[head + 1] == "flat"
    ):
        # "Vitamin C" is one name.
        return head + 1 if len(tree.tokens[head + 1].text) > 2 else None
    name = tree.child(head, "appos", head, end) if "appos" in relations[head:end] else None
    # Brackets hold an abbreviation or an aside.
    return name if name and tags[name] in PROPER and "-LRB-" not in tags[head:name] else None


def _is_a_marker(tree: Tree, index: int, first: int) -> bool:
    """True for a preposition, but not for the "over" of "over 100 people"."""
    relation = tree.relations[index]
    if relation == "fixed":
        return index > first
    return relation == "case" or (
        tree.tags[index] in _PREPOSITIONS and relation not in ("advmod", "compound", "amod")
    )


def _later_conjuncts(tree: Tree, head: int, start: int, end: int) -> list[int]:
    """The head's `conj` children, and those that the parse joins to a word outside the range."""
    parents, relations = tree.parents, tree.relations
    return [
        index
        for index in range(head + 1, end)
        if relations[index] == "conj" and (parents[index] == head or parents[index] < start)
    ]


def _is_one_thing(tree: Tree, first: int, second: int, end: int) -> bool:
    """True for "Barnes & Noble", "Johnson and Johnson" and "research and development is"."""
    link = tree.first_under(second, first + 1)
    word, before = tree.word(link), tree.word(link - 1)
    if word not in ("and", "&", "&amp;") or tree.tags[second] not in PROPER | COMMON:
        return False
    if f"{before} {tree.word(second)}" in _JOINED_NAMES:
        return True
    is_proper = tree.tags[first] in PROPER or tree.tags[second] in PROPER
    if is_proper and (word != "and" or (second == link + 1 and before == tree.word(second))):
        return True
    if not tree.relations[first].startswith("nsubj") or tree.tags[link + 1] in ("DT", "PRP$"):
        return False
    verb = next((i for i in range(end, len(tree.tags)) if tree.tags[i] != "RB"), None)
    return verb is not None and (tree.tags[verb] == "VBZ" or tree.word(verb) == "was")
