"""How a sentence's parse links its clauses, for where the frames miss a link."""

from raysrl.core.annotation import Argument, Sentence, Syntax, argument_over
from raysrl.events.clauses import Clause
from raysrl.events.participants.tree import Tree

_HELPING = ("cop", "aux", "aux:pass")


def node_of(syntax: Syntax, clause: Clause) -> int:
    """The word that stands for the clause in the tree. A copula hangs on the word after it."""
    anchor = clause.anchor
    return syntax.parents[anchor] if syntax.relations[anchor] in _HELPING else anchor


def clause_at(syntax: Syntax, clauses: list[Clause], node: int) -> Clause | None:
    """The verb at that word, or else its copula."""
    copula = None
    for clause in clauses:
        anchor = clause.anchor
        if clause.verb and anchor == node:
            return clause
        if syntax.parents[anchor] == node and syntax.relations[anchor] == "cop":
            copula = clause
    return copula


def governor_of(syntax: Syntax, clauses: list[Clause], clause: Clause) -> Clause | None:
    """The nearest verb above the clause, past any conjuncts of that clause."""
    parents, node = syntax.parents, node_of(syntax, clause)
    while clause.verb and syntax.relations[node] == "conj" and parents[node] >= 0:
        node = parents[node]
    verbs = {node_of(syntax, other): other for other in clauses if other.verb}
    while node >= 0:
        if verbs.get(node, clause) is not clause and (not clause.verb or node != clause.anchor):
            return verbs[node]
        node = parents[node]
    return None


def subtree(sentence: Sentence, node: int) -> tuple[int, int]:
    """Where the word's phrase starts and ends, without the punctuation around it."""
    tree = Tree(sentence)
    start, end = tree.first_under(node), tree.end_under(node)
    while start < node and tree.relations[start] == "punct":
        start += 1
    while end - 1 > node and tree.relations[end - 1] == "punct":
        end -= 1
    return start, end


def phrase_of(sentence: Sentence, syntax: Syntax, clause: Clause, role: str) -> Argument:
    """The clause as the argument that the frame above it lacks."""
    return argument_over(sentence, role, *subtree(sentence, node_of(syntax, clause)), clause.anchor)
