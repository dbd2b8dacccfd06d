"""The words of a triple's relation and phrases."""

from raysrl.events.clauses import Clause
from raysrl.events.participants.conjuncts import Phrase
from raysrl.events.participants.spans import noun_range
from raysrl.events.participants.tree import Tree
from raysrl.events.phrases import possessive

_ASIDES = frozenset({"appos", "acl", "acl:relcl", "parataxis", "advcl"})
_BREAKS = frozenset({",", "-LRB-", ":"})
_QUOTES = frozenset({"``", "''"})


def verb_group(tree: Tree, clause: Clause) -> set[int]:
    """The verb with its auxiliaries, negation and particles, and those that it shares."""
    anchor, verb = clause.anchor, clause.verb or clause.frame
    first = clause.first_verb if clause.verb and not clause.is_listed else anchor
    words = {*range(first, anchor + 1), *verb.particles}
    if "aux" in tree.relations[:first] or "aux:pass" in tree.relations[:first]:
        words.update(i for i in tree.children(anchor, 0, first) if tree.relations[i][:3] == "aux")
    # "Re-establish" may be three tokens.
    while (
        first > 1
        and tree.tags[first - 1] == "HYPH"
        and tree.tokens[first - 1].end == tree.tokens[first].start
    ):
        first -= 2
        words.update((first, first + 1))
    if clause.conjunct_of and first == anchor:
        leader = clause.conjunct_of
        while leader.conjunct_of and leader.first_verb == leader.anchor:
            leader = leader.conjunct_of
        if tree.tags[anchor] == tree.tags[leader.anchor] and not leader.is_listed:
            group = range(leader.first_verb, leader.anchor)
            words.update(i for i in group if tree.tags[i][:2] in ("VB", "MD"))
    if clause.modal_index >= 0:
        words.add(clause.modal_index)
        # "Has to", and "is going to" with its "is".
        if " " in (clause.modal or "") or clause.modal == "ought":
            start = clause.modal_index
            while start and tree.tags[start - 1][:2] in ("VB", "MD", "RB"):
                start -= 1
            words.update(range(start, clause.modal_index + 2))
    negation = clause.negation
    if negation is not None and tree.tags[negation] in ("RB", "IN", "CC"):
        words.add(negation)
        if tree.word(negation + 1) == "longer":
            words.add(negation + 1)
    for argument in clause.arguments:
        if argument.role == "ARGM-NEG" and negation is not None:
            words.update(range(argument.start, argument.end))
    return words


def joined(tree: Tree, words: set[int]) -> str:
    """The words in order, with the text's own spacing between neighbours."""
    ordered = sorted(words)
    if ordered[-1] - ordered[0] == len(ordered) - 1:
        return tree.text(ordered[0], ordered[-1] + 1)
    text, end = "", None
    for index in ordered:
        token = tree.tokens[index]
        text += " " * (end not in (None, token.start)) + token.text
        end = token.end
    return text


def phrase_text(tree: Tree, phrase: Phrase) -> str:
    """The phrase without its asides, which give triples of their own."""
    start, end = phrase.start, phrase.end
    if tree.word(start - 1) == "whose" and start > 1:
        return f"{_owner(tree, start - 1)} {tree.text(start, end)}"
    if end - start == 1:
        return "us" if phrase.name == "us" else tree.tokens[start].text
    noun, tags = phrase.noun, tree.tags
    if phrase.name and tree.relations[noun] == "appos" and noun != phrase.head:
        start = tree.first_under(noun, tree.parents[noun] + 1)
        while start < noun and tags[start] in _BREAKS:
            start += 1
    if phrase.name and not _BREAKS.isdisjoint(tags[noun:end]):
        end = _start_of_aside(tree, noun, end)
    # A quotation mark without its partner belongs to the sentence.
    if end - 1 > noun and tags[end - 1] in _QUOTES and _QUOTES.isdisjoint(tags[start : end - 1]):
        end -= 1
    elif start < noun and tags[start] in _QUOTES and _QUOTES.isdisjoint(tags[start + 1 : end]):
        start += 1
    return tree.text(start, end)


def _owner(tree: Tree, whose: int) -> str:
    """The words that "whose" stands for, as a possessive."""
    end = whose - (tree.tags[whose - 1] in ("IN", "TO"))
    end -= end > 1 and tree.tags[end - 1] == ","
    if end < 1 or tree.tags[end - 1][:2] != "NN":
        return tree.tokens[whose].text
    noun = tree.parents[end - 1] if tree.relations[end - 1] == "flat" else end - 1
    return possessive(tree.text(noun_range(tree, min(max(noun, 0), end - 1), end)[0], end))


def _start_of_aside(tree: Tree, noun: int, end: int) -> int:
    """Where a comma or a bracket opens an apposition or a clause that describes the phrase."""
    for index in range(noun + 2, end):
        if tree.tags[index - 1] == "," and tree.tags[index] in ("WDT", "WP", "WP$"):
            return index - 1
        if tree.relations[index] in _ASIDES and tree.parents[index] < index:
            start = tree.first_under(index, noun + 1)
            start -= tree.tags[start] not in _BREAKS
            if start > noun and tree.tags[start] in _BREAKS:
                return start
    return end
