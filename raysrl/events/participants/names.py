"""The name of a noun phrase: a node for a graph."""

import re
from functools import lru_cache

from raysrl.core.annotation import NUMBERED_ROLES
from raysrl.events.participants.tree import COMMON, PROPER, Tree
from raysrl.text.cleaning import cleaned, is_plain

_BREAK_IN_A_WORD = re.compile(r"-[ \t\r]*\n\s*(?=[a-z])")
# Words of these classes before "of" are quantities: "three of", "some of", "most of".
_QUANTIFIER_TAGS = frozenset({"CD", "DT", "PDT", "JJ", "JJR", "JJS", "RBR", "RBS"})
_QUANTITY_NOUNS = frozenset(
    "% percent cent half third quarter fifth tenth dozen score ten hundred thousand million "
    "billion trillion lot plenty load ton tonne bit couple pair handful bunch host multitude "
    "majority minority rest remainder bulk none series variety group crowd swarm horde "
    "kind sort".split()
)
# "A number of farmers" are farmers, but "the number of farmers" is a number.
_QUANTITIES_IF_INDEFINITE = frozenset(
    "number amount quantity total percentage proportion fraction portion part piece deal range "
    "set array type".split()
)
# Adjectives that are made from nouns name a kind of thing: "civil war", "nuclear power".
_CLASSIFYING = re.compile(r"(?:al|ic|ar|ary|ory|an|il|ile|ign|ctive|ative)$")
_ONLY_DESCRIBING = frozenset(
    "actual additional annual attractive basic brutal clean clear crucial dear dramatic "
    "effective equal essential eventual evil extraordinary familiar fantastic final fragile "
    "gradual historic "
    "hostile ideal initial local loyal mean necessary negative normal occasional ordinary "
    "original particular peculiar popular potential real regular several similar specific "
    "substantial temporary total tragic typical unusual usual vital".split()
)
_BEFORE_A_NAME = _ONLY_DESCRIBING | frozenset(
    "few former late little many most old other poor veteran young".split()
)
_SET_PHRASES = frozenset(
    "prime minister,real estate,high school,middle class,working class,private sector,free trade,"
    "free speech,minimum wage,common law,common sense,supreme court,crude oil,fast food,"
    "renewable energy,grand jury,black hole,vice president,chief executive".split(",")
)
# An amount of these is a name, as "$12 million" is.
_UNITS = frozenset("% percent cent cents dollars euros pounds yen yuan francs rupees pesos".split())
_MONTHS = frozenset(
    "january february march april may june july august september october november december".split()
)
MUTUAL = frozenset({"each other", "one another"})
_cleaned = lru_cache(maxsize=2**14)(cleaned)


def quantified(tree: Tree, head: int, start: int, end: int) -> int | None:
    """What a quantity is of: "farmers" for "dozens of farmers". None if `head` is no quantity."""
    tokens, tags = tree.tokens, tree.tags
    if head + 2 >= end or tokens[head + 1].text.lower() != "of":
        return None
    noun = tree.parents[head + 1]
    if not head < noun < end or tags[noun][:2] == "VB":
        return None
    word = tokens[head].text.lower().removesuffix("s")
    if tags[head] in _QUANTIFIER_TAGS:
        # "Proud of" is an adjective with a complement.
        is_adjective = tags[head] == "JJ" and word not in ("many", "much", "few", "several")
        return None if is_adjective else noun
    if word in _QUANTITY_NOUNS and (tags[head] not in PROPER or head == 0):
        return noun
    if word in _QUANTITIES_IF_INDEFINITE:
        return None if tree.word(tree.first_under(head, start)) == "the" else noun
    # A counted noun before a bare one is a measure: "three barrels of oil".
    is_bare = tags[noun] in COMMON and tags[head + 2] not in ("DT", "PRP$")
    return noun if is_bare and head > start and tags[head - 1] == "CD" else None


def name_at(tree: Tree, head: int, start: int, end: int) -> str:
    """The head with its compounds and the rest of a proper name, or what a pronoun stands for."""
    if tree.tags[head] in ("PRP", "PRP$", "POS"):
        for reference in tree.sentence.references:
            if reference.token == head:
                return plain_text(reference.text)
        if tree.word(head) in ("'s", "’s"):
            return "us"
    if end - start == 2 and (text := tree.text(start, end).lower()) in MUTUAL:
        return text
    first = _name_start(tree, head, start) if head > start else head
    last = name_end(tree, head, end) if head + 1 < end else end
    if last - first == 1:
        return _cleaned(tree.tokens[head].text)
    return plain_text(tree.text(first, last))


def plain_text(text: str) -> str:
    """The text on one line, with ligatures, entities and words cut by a line's end undone."""
    if is_plain(text) and "  " not in text:
        return text
    return " ".join(map(_cleaned, _BREAK_IN_A_WORD.sub("", text).split()))


def _name_start(tree: Tree, head: int, start: int) -> int:
    tags, parents, relations = tree.tags, tree.parents, tree.relations
    first, is_proper = head, tags[head] in PROPER
    for index in range(head - 1, start - 1, -1):
        if index >= first:
            continue
        if tags[index] == "HYPH" and start < index == first - 1:
            first = index - 1
            continue
        relation, tag = relations[index], tags[index]
        # A noun directly before it is its compound, whatever parent the parse chose.
        if index + 1 == head and tag == "NN" and tags[head] in COMMON:
            relation = "compound"
        elif not first <= parents[index] <= head:
            continue
        if relation in ("compound", "flat"):
            # "The painter" is no part of "the painter Vincent van Gogh".
            is_title = tag in COMMON and tree.tokens[index].text.islower()
            if is_proper and is_title and len(tree.tokens[head].text) > 2:
                break
            first = _name_start(tree, index, start)
        elif relation == "nummod" and (
            tags[head] == "CD" or tree.word(head) in _UNITS or tree.word(head) in _MONTHS
        ):
            first = _name_start(tree, index, start)
        elif tag == "RB" and tags[head] == "RB":
            first = index
        elif relation == "amod" and index + 1 == first and _is_in_a_name(tree, index, head):
            first = _name_start(tree, index, start)
            if not is_proper:
                break
        else:
            break
    return first


def _is_in_a_name(tree: Tree, adjective: int, head: int) -> bool:
    word = tree.tokens[adjective].text
    if tree.tags[adjective] in PROPER:
        return True
    if tree.tags[head] in PROPER or tree.tokens[head].text.istitle():
        # At the start of a sentence, any word has a capital.
        is_plain_word = tree.tags[head] in ("NNS", "NNPS") or word.lower() in _BEFORE_A_NAME
        return word[0].isupper() and (adjective > 0 or not is_plain_word)
    if adjective == 0:
        word = word.lower()
    if f"{word} {tree.word(adjective + 1).removesuffix('s')}" in _SET_PHRASES:
        return True
    if tree.tags[adjective] != "JJ" or not word.islower() or word in _ONLY_DESCRIBING:
        return False
    return bool(_CLASSIFYING.search(word)) or any(
        argument.start == adjective and argument.role in NUMBERED_ROLES
        for frame in tree.sentence.frames
        if frame.predicate == head
        for argument in frame.arguments
    )


def name_end(tree: Tree, head: int, end: int) -> int:
    tags, relations = tree.tags, tree.relations
    last, is_person = head + 1, False
    # A name that hangs from a description has its later words beside it.
    while relations[head] == "flat" and last < end and relations[last] == "flat":
        last, is_person = last + 1, True
    for child in tree.children(head, last, end):
        relation = relations[child]
        if "-LRB-" in tags[last:child]:
            break
        # With no comma, a name beside a name is more of it: "the River Humber".
        is_beside = relation == "appos" and child == last and tags[head] in PROPER
        is_date = tags[child] == "CD" and (relation == "nmod:unmarked" or child == last)
        if relation in ("flat", "goeswith", "compound", "nummod") or is_beside or is_date:
            last, is_person = name_end(tree, child, end), is_person or relation == "flat"
        elif relation == "nmod" and not is_person and _continues_a_name(tree, head, last, child):
            return _end_of_proper_words(tree, child, end)
        elif tags[child] != "HYPH":
            break
    # Proper words side by side are one name, however the parse joins them.
    while tags[head] in PROPER and last < end and tags[last] in PROPER:
        last += 1
    while last + 1 < end and tags[last] == "HYPH":
        last += 2
    return last


def _end_of_proper_words(tree: Tree, start: int, end: int) -> int:
    """Takes in all of "Health and Human Services", however the parse divides it."""
    last = start + 1
    for index in range(last, end):
        if tree.tags[index] in PROPER:
            last = index + 1
        elif tree.tags[index] not in ("CC", "HYPH", "POS") and tree.word(index) not in (
            "of",
            "the",
        ):
            break
    return last


def _continues_a_name(tree: Tree, head: int, preposition: int, noun: int) -> bool:
    """True for "Bank of England" and "Centers for Disease Control"."""
    is_proper = tree.tags[head] in PROPER and tree.tags[noun] in PROPER
    return is_proper and tree.word(preposition) in ("of", "for")
