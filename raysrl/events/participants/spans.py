"""From the spans of one role to its phrases, with relative pronouns resolved."""

from collections.abc import Sequence

from raysrl.core.annotation import Argument, Sentence
from raysrl.events.participants.conjuncts import Phrase, conjuncts_of, is_clause, phrase_at
from raysrl.events.participants.tree import COMMON, PROPER, Tree
from raysrl.events.phrases import antecedent, is_relative

_AFTER_A_NOUN = frozenset({"flat", "nmod", "nummod", "compound", "goeswith"})


def phrases_of(tree: Tree, spans: Sequence[Argument]) -> list[Phrase]:
    """A phrase for each conjunct. `spans` has a role's span, with its `C-` and `R-` spans."""
    first = spans[0]
    if len(spans) == 1 and tree.tags[first.start] != "WP$" and not is_relative(first):
        return conjuncts_of(tree, first.start, first.end, first.head)
    for span in spans:
        if tree.word(span.start) == "whose" and span.start + 1 < len(tree.tokens):
            owned = max(tree.parents[span.start], span.start + 1)
            return conjuncts_of(tree, span.start + 1, max(span.end, owned + 1), owned)
    named = [span for span in spans if not is_relative(span)]
    if not named:
        if found := antecedent(tree.sentence, first):
            return conjuncts_of(tree, found.start, found.end, found.head)
        if (noun := _described_noun(tree, first.start)) is not None:
            return conjuncts_of(tree, *noun_range(tree, noun, first.start), noun)
        return conjuncts_of(tree, first.start, first.end, first.head)
    for span in named[1:]:
        head = tree.head_of(span.start, span.end, span.head)
        is_rest = span.role[0] == "C" and not tree.relations[head].startswith("acl")
        # In "the referee, she said, left", the role is a clause.
        if is_rest and is_clause(tree, head, span.start, span.end):
            return [phrase_at(tree, head, span.start, span.end)]
    if len(named) < len(spans) and (names := identified(tree, named[0])):
        return names
    whole = [span for span in named if span.role[0] != "C"] or named[:1]
    return [phrase for s in whole for phrase in conjuncts_of(tree, s.start, s.end, s.head)]


def name_of(sentence: Sentence, spans: Sequence[Argument]) -> str | None:
    """The name of a role's first conjunct."""
    return phrases_of(Tree(sentence), spans)[0].name


def noun_range(tree: Tree, noun: int, limit: int) -> tuple[int, int]:
    """The noun's phrase without its preposition and its clauses. It ends by `limit`."""
    start, end = tree.first_under(noun), noun + 1
    while start < noun and (
        tree.relations[start] in ("case", "fixed", "cc", "punct", "mark", "cop", "aux", "advmod")
        or tree.child(noun, "cop", start, noun) is not None
    ):
        start += 1
    for child in tree.children(noun, noun + 1, limit):
        if tree.relations[child] not in _AFTER_A_NOUN:
            break
        end = tree.end_under(child, limit)
    return start, end


def identified(tree: Tree, description: Argument) -> list[Phrase]:
    """The names that a description is of: "Ann, a baker who..." or "Ann is a baker born in"."""
    noun = tree.head_of(description.start, description.end, description.head)
    if tree.tags[noun] not in COMMON:
        return []
    if tree.relations[noun] == "appos":
        name: int | None = tree.parents[noun]
    else:
        copula = tree.child(noun, "cop", 0, noun)
        is_plain = copula is not None and copula + 1 == description.start
        name = tree.child(noun, "nsubj", 0, noun) if is_plain else None
    if name is None or name >= description.start or tree.tags[name] not in PROPER:
        return []
    return conjuncts_of(tree, *noun_range(tree, name, description.start), name)


def _described_noun(tree: Tree, word: int) -> int | None:
    """The noun before the relative clause that this word opens."""
    clause = tree.parents[word]
    while clause >= 0 and tree.relations[clause] in ("xcomp", "ccomp"):
        clause = tree.parents[clause]
    is_relative_clause = clause >= 0 and tree.relations[clause] == "acl:relcl"
    return tree.parents[clause] if is_relative_clause and 0 <= tree.parents[clause] < word else None
