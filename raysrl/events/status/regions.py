"""Stretches of a sentence that one word opens: conditions and "whether" clauses.

They are found from the words. The frames and the parse only say where they end and what they
depend on, so a missed or mislabelled argument does not lose them.
"""

import re
from collections.abc import Set
from dataclasses import dataclass, field
from itertools import compress, count

from raysrl.core.annotation import Sentence
from raysrl.events import arcs
from raysrl.events.clauses import HOLDING, NON_FINITE, Clause
from raysrl.events.status.signatures import signature_of
from raysrl.events.status.stance import Effect

SUPPOSED, OPEN = Effect("conditional", weight=0.7), Effect("uncertain", weight=0.5)
INTENDED = Effect("planned", weight=0.6)
_COUNTERFACTUAL = Effect("asserted", negated=True, weight=0.9)
_OPENER = re.compile(
    r"(?P<open>whether|as (?:if|though))\b"
    r"|(?P<concession>even (?:if|when|where))\b"
    r"|(?P<condition>(?:only )?if(?! any\b ?[,)])|unless|provid(?:ed|ing)(?: , however ,)? that"
    r"|(?:as|so) long as|in case|in the (?:unlikely )?event|on (?:the )?condition that"
    r"|in (?:cases|situations|circumstances) where"
    r"|to the extent(?: that)?|except (?:where|when|as)|until such time)\b"
    r"|(?P<adjunct>provided|assuming|supposing|subject to)\b"
    r"|(?P<inverted>should|had|were)\b"
    r"|(?P<time>when(?:ever)?|where|once|until|upon|as soon as)\b"
)
_LIST_WORDS = frozenset({":", "b", "ii"})
OPENING_WORDS = _LIST_WORDS | frozenset(
    "whether though if unless provided providing long case event condition extent assuming "
    "except supposing subject should had were when whenever where once until upon soon".split()
)
_LEADING_WORDS = frozenset(
    "as even only so in the on to unlikely except cases situations circumstances".split()
)
# After these, "if" means "whether". After the second set, it does unless the frames say otherwise.
_ASKING = frozenset(
    "ask asks asked asking wonder wonders wondered wondering knows knew see seen determine unclear "
    "unsure sure doubt".split()
)
_TELLING = frozenset("know check checks checked decide clear tell say out test confirm".split())
_FIRST_ITEMS = (["(", "a"], ["(", "i"], ["(", "1"])
_STOPS = frozenset({",", ";", ".", ")", "?", "!", ":", "then"})
_BREAKS = frozenset({",", ";", ":", "(", ")", "—", "–", "--", "“", '"', "and", "but", "that"})
# Common words that open a region only after one of these.
_WORDS_BEFORE = dict.fromkeys(["should", "had", "were"], _BREAKS) | dict.fromkeys(
    ["though", "long", "case", "event", "condition", "extent", "soon"], _LEADING_WORDS
)


@dataclass(slots=True)
class Region:
    """Tokens whose clauses all take one effect. It is a condition of its `dependents`."""

    start: int
    end: int
    effect: Effect
    cue: str
    text: str
    dependents: list[Clause] = field(default_factory=list)

    @property
    def is_counterfactual(self) -> bool:
        return self.effect is _COUNTERFACTUAL


def text_of(sentence: Sentence, start: int, end: int) -> str:
    tokens, offset = sentence.tokens, sentence.start
    return sentence.text[tokens[start].start - offset : tokens[end - 1].end - offset]


def regions_of(
    sentence: Sentence, words: list[str], clauses: list[Clause], signs: Set[str]
) -> list[Region]:
    """In order of their starts, so one that is nested comes after the one around it."""
    regions, reached = [], 0
    candidates = (OPENING_WORDS & signs) - _LIST_WORDS
    for index in compress(count(), map(candidates.__contains__, words)):
        needed = _WORDS_BEFORE.get(words[index])
        if needed and (words[index - 1] if index else ",") not in needed:
            continue
        first = index
        while first > reached and words[first - 1] in _LEADING_WORDS:
            first -= 1
        for start in range(max(first, reached), index + 1):
            opener = _OPENER.match(" ".join(words[start : start + 5]))
            if opener and (reached := start + opener[0].count(" ") + 1) > index:
                kind = opener.lastgroup or ""
                if region := _region(sentence, words, clauses, kind, start, reached):
                    regions.append(region)
                break
    return regions if _LIST_WORDS.isdisjoint(signs) else _listed_cases(sentence, words) + regions


def _listed_cases(sentence: Sentence, words: list[str]) -> list[Region]:
    """The list in "any data that: (a) is public; or (b) becomes public"."""
    for index in range(1, len(words) - 2):
        if words[index] in ("that", "which", "who") and words[index + 1] in (":", "("):
            is_list = words[index + 1] == ":" or words[index + 2] in ("a", "i", "1")
            if is_list and not signature_of("that", words[index - 1]):
                return [Region(index, len(words), SUPPOSED, sentence.tokens[index].text, "")]
    return []


def _region(
    sentence: Sentence, words: list[str], clauses: list[Clause], kind: str, start: int, body: int
) -> Region | None:
    """The region whose opener, of a `kind` in `_OPENER`, runs from `start` to `body`."""
    previous = words[start - 1] if start else ","
    if kind == "inverted" and "?" in words[-2:]:
        return None
    marked = [
        (argument, clause)
        for clause in clauses
        for argument in clause.arguments
        if start - 1 <= argument.start < body < argument.end
        and (argument.start >= start or argument.role not in HOLDING or kind == "open")
    ]
    parsed = _adverbial_clause(sentence, clauses, body)
    if kind in ("time", "adjunct") and not (marked or parsed) and (start or words[0] != "where"):
        return None
    inner = next((c for c in clauses if c.verb and c.anchor >= body), None)
    ends = [argument.end for argument, _ in marked] + ([parsed[0]] if parsed else [])
    end = max(ends) if ends else _guessed_end(words, clauses, start, body)
    opens_a_list = any(words[i : i + 2] in _FIRST_ITEMS for i in range(body, body + 3))
    if ":" in words[body : body + 1] or (start and opens_a_list):
        end = len(words)
    elif start == 0 and kind == "condition" and "then" in words[end:]:
        then = words.index("then", end)
        # The frames may end a long condition at its first comma.
        if words[then - 1] == "," and not any(c.modal and end <= c.anchor < then for c in clauses):
            end = then - 1
    inner = inner if inner and inner.anchor < end else None
    is_complement = any(argument.role in HOLDING for argument, _ in marked)
    owners = [clause for argument, clause in marked if argument.role not in HOLDING]
    owners = [parsed[1]] if parsed and not marked else owners
    opens_a_clause = bool(inner and inner.subject and inner.subject.start in (body, body + 1))
    if kind == "inverted":
        is_region = opens_a_clause
    elif kind == "adjunct":
        # "Assuming all its debts" and "provided in the terms" are no conditions.
        is_verb = start > 0 and words[start] != "subject" and not opens_a_clause
        is_region = bool(owners) and not is_verb and previous not in ("for", "by", "of", "in")
    else:
        is_region = kind != "time" or _is_supposed_time(words, start, inner, owners)
    if not is_region:
        return None
    cue, text = text_of(sentence, start, body), text_of(sentence, start, end).rstrip(" ,.")
    text = text.removesuffix(")") if "(" not in text else text
    is_object = start > 0 and is_complement and marked[0][1].frame.lemma != "be"
    is_asked = previous in _ASKING or (not owners and (is_object or previous in _TELLING))
    if kind == "open" or (words[start] == "if" and is_asked):
        return Region(start, end, OPEN, cue, text)
    dependents = _dependents(words, clauses, start, end, owners or [c for _, c in marked])
    is_unreal = _is_counterfactual(words, start, inner, dependents)
    effect = _COUNTERFACTUAL if is_unreal else SUPPOSED
    return Region(start, end, effect, cue, text, [] if kind == "concession" else dependents)


def _adverbial_clause(
    sentence: Sentence, clauses: list[Clause], body: int
) -> tuple[int, Clause] | None:
    """The end of the parse's clause that opens just before `body`, and the one it modifies."""
    syntax = sentence.syntax
    if syntax is None:
        return None
    opener = body - 1
    if syntax.relations[opener] == "fixed":
        opener = syntax.parents[opener]
    head = syntax.parents[opener]
    if head < body or syntax.relations[head] != "advcl":
        return None
    modified = arcs.clause_at(syntax, clauses, syntax.parents[head])
    return (arcs.subtree(sentence, head)[1], modified) if modified else None


def _guessed_end(words: list[str], clauses: list[Clause], start: int, body: int) -> int:
    """The first punctuation mark after its verb's arguments, or the start of an outer clause."""
    verbs = [clause for clause in clauses if clause.verb and clause.anchor >= body]
    end = body
    has_clause = verbs and _STOPS.isdisjoint(words[body : body + 2])
    if has_clause and {":", ";"}.isdisjoint(words[body : verbs[0].anchor]):
        end = max([verbs[0].anchor, *(argument.end for argument in verbs[0].arguments)])
    while end < len(words) and words[end] not in _STOPS:
        end += 1
    for clause in verbs[1:]:
        subject = clause.subject
        if subject and not clause.conjunct_of:
            if subject.start < start - 1:
                return max(min(end, clause.first_verb), body)
            # "If it rains we will stay" has no comma.
            if start == 0 and clause.modal and not clause.enclosing:
                return max(min(end, subject.start), body)
    return end


def _is_supposed_time(
    words: list[str], start: int, inner: Clause | None, owners: list[Clause]
) -> bool:
    """ "When" is a condition in "when you leave, you must pay", but not in "when he left"."""
    if inner and inner.form == "past" and words[inner.first_verb][:3] != "hav":
        return False
    if inner and inner.subject and words[inner.subject.start] == "you":
        return True
    if inner and words[start] == "where" and start <= 1:
        return True
    return any(
        owner.frame.lemma in ("require", "entitle", "need", "agree", "prohibit", "obligate")
        or owner.modal
        or owner.form == "infinitive"
        or (owner.form == "base" and not owner.subject)
        for owner in owners
    )


def _dependents(
    words: list[str], clauses: list[Clause], start: int, end: int, owners: list[Clause]
) -> list[Clause]:
    """A condition that opens a sentence reaches every main clause after it, up to a break."""
    verbs = [clause for clause in clauses if clause.verb]
    earlier = [clause for clause in verbs if clause.anchor < start]
    main = [c for c in earlier if not c.enclosing and c.form not in NON_FINITE and c.described < 0]
    is_last = all(clause.anchor < end for clause in verbs)
    # After a break, it is a condition of the main clause, and not of the nearest verb.
    if (
        main
        and is_last
        and words[start - 1] in (",", ";", ")")
        and not any(c.modal for c in owners)
    ):
        owners = [*owners, main[-1]]
    if earlier and (owners or words[start - 1] not in (";", "and", "but", "that")):
        found = owners or [next((c for c in reversed(earlier) if c.described < 0), earlier[-1])]
        # It reaches back through verbs that share one modal: "must copy and send it if asked".
        last = found[-1]
        while (
            last.conjunct_of
            and last.anchor < start
            and last.modal_index == last.conjunct_of.modal_index
            and (last.modal or last.form in NON_FINITE)
        ):
            last = last.conjunct_of
            found = [*found, last]
        return found
    later = [c for c in verbs if c.anchor >= end and not c.enclosing and c.form not in NON_FINITE]
    # It goes on past a break that "in that case" follows.
    breaks = (i for i in range(end, len(words)) if words[i] in (";", "but"))
    stop = next((i for i in breaks if "case" not in words[i + 3 : i + 5]), len(words))
    found = owners + [clause for clause in later if clause.anchor < stop or clause is later[0]]
    # The items of a list share the modal before it.
    modals = {clause.modal_index for clause in found if clause.modal}
    return found + [c for c in verbs if c.is_listed and c.modal_index in modals]


def _is_counterfactual(
    words: list[str], start: int, inner: Clause | None, dependents: list[Clause]
) -> bool:
    """True for "if he had run" and "if I were rich", before "would", "could" or "might"."""
    if not inner or not any(c.modal in ("would", "could", "might") for c in dependents):
        return False
    first = words[start] if words[start] in ("had", "were") else words[inner.first_verb]
    if first == "were":
        return words[inner.anchor] == "were" and words[inner.anchor + 1 :][:1] != ["to"]
    return first in ("had", "'d", "’d") and words[inner.anchor] != "had"
