"""Whose word a clause is, where no argument of a reporting verb holds it."""

from typing import NamedTuple

from raysrl.core.annotation import Sentence, Syntax, argument_over
from raysrl.events import arcs
from raysrl.events.clauses import NON_FINITE, Clause
from raysrl.events.participants.spans import name_of
from raysrl.events.status.quotations import QUOTATION_MARKS, quoted_ranges
from raysrl.events.status.regions import text_of
from raysrl.events.status.signatures import signature_of

_SAYING = frozenset("said says say added adds told wrote explained reported".split())
_VERSIONS = frozenset(
    "view opinion words account accounts telling version estimation estimates reckoning "
    "dream".split()
)
# These open a headline with a colon, or a sentence with "has it".
_INFORMANTS = frozenset(
    "police sources officials prosecutors witnesses report study rumor rumour legend word".split()
)
SOURCE_WORDS = _SAYING | _INFORMANTS | _VERSIONS | {"according", "per", "tells", "tell", ":"}
_NOBODY = frozenset("some all most many one".split())
_ENDS_A_SOURCE = frozenset({",", ".", ";", ":", "(", ")"})


class Source(NamedTuple):
    """Tokens that are someone else's word."""

    start: int
    end: int
    cue: str | None
    speaker: str | None
    may_be_a_term: bool = False


def speaker_of(sentence: Sentence, clause: Clause) -> str | None:
    """The name of the agent, or of the subject of an adjective such as "sure"."""
    is_adjective = clause.frame.kind == "adjective"
    role = clause.subject.role if is_adjective and clause.subject else "ARG0"
    spans = [a for a in clause.arguments if a.role == role or a.role == f"R-{role}"]
    if not spans or spans[0].start in clause.clausal:
        return None
    speaker = name_of(sentence, spans)
    return None if is_adjective and spans[0].text.lower() == "it" else speaker


def sources_of(sentence: Sentence, words: list[str], clauses: list[Clause]) -> list[Source]:
    """What "according to", "in her view" or a trailing "she said" covers."""
    sources = []
    if "according" in words:
        sources += _according_to(sentence, words, clauses, words.index("according"))
    if words[0] == "per" and "," in words[2:8]:
        comma = words.index(",")
        speaker = name_of(sentence, [argument_over(sentence, "ARG0", 1, comma, None)])
        sources.append(Source(comma, len(words), sentence.tokens[0].text, speaker))
    if words[0] in ("in", "by", "as") and "," in words[3:12]:
        sources += _in_the_view_of(sentence, words, words.index(",", 3))
    if words[0] in _INFORMANTS and (words[1:2] == [":"] or words[1:3] == ["has", "it"]):
        name = sentence.tokens[0].text
        sources.append(Source(2, len(words), name, name))
    elif ":" in words:
        sources += _after_a_colon(sentence, words, clauses)
    for clause in clauses:
        if words[clause.anchor] not in _SAYING or not clause.verb:
            continue
        cue = sentence.tokens[clause.anchor].text
        if start := _start_of_tag(clause, words):
            sources.append(Source(0, start, cue, speaker_of(sentence, clause)))
        elif clause.subject and all(a.role not in ("ARG1", "ARG2") for a in clause.arguments):
            # The frames have missed what was said.
            sources.append(Source(clause.anchor + 1, len(words), cue, speaker_of(sentence, clause)))
    return sources


def rest_of_report(sentence: Sentence, words: list[str], clause: Clause) -> list[Source]:
    """What follows "said that" and is still reported, though the frames end the clause sooner.

    The writer takes over again at a break that no "that" follows.
    """
    signature = signature_of("that", words[clause.anchor], clause.frame)
    if not (clause.verb and signature and signature.affirmed.subject_speaks):
        return []
    that = clause.anchor + 1
    start = next((a.end for a in clause.arguments if a.start == that), that)
    # It lasts at least until the last of a series: "that ...; that ...".
    series = (i for i in range(start, len(words) - 1) if words[i : i + 2] == [";", "that"])
    end = max(series, default=start)
    while end < len(words) and not _is_a_break(words, end, that):
        end += 1
    if end <= start + 1 or signature.affirmed.negated:
        return []
    return [Source(start, end, sentence.tokens[clause.anchor].text, speaker_of(sentence, clause))]


def _is_a_break(words: list[str], index: int, that: int) -> bool:
    following = words[index + 1 : index + 3]
    if words[index] == "," and index > that + 1:
        is_break = not {"and", "but", "while", "although", "which"}.isdisjoint(following[:1])
    else:
        is_break = words[index] in (";", ":", "but")
    return is_break and "that" not in following


def _according_to(
    sentence: Sentence, words: list[str], clauses: list[Clause], index: int
) -> list[Source]:
    if words[index + 1 : index + 2] != ["to"] or index + 2 >= len(words):
        return []
    marked = [(a, c) for c in clauses for a in c.arguments if a.start == index < a.end - 2]
    # "Sorted according to size" names no source.
    is_set_off = index == 0 or words[index - 1] in (",", "(", "but", "and", "that", "-", "–", "—")
    if (
        not is_set_off
        and words[index - 1] not in QUOTATION_MARKS
        and any(a.role != "ARGM-ADV" or c.modal or c.form != "past" for a, c in marked)
    ):
        return []
    stops = (i for i in range(index + 3, len(words)) if words[i] in _ENDS_A_SOURCE)
    end = marked[0][0].end if marked else next(stops, len(words))
    head = marked[0][0].head if marked else None
    speaker = name_of(sentence, [argument_over(sentence, "ARG0", index + 2, end, head)])
    cue = text_of(sentence, index, index + 2)
    verbs_before = any(clause.verb and clause.anchor < index for clause in clauses)
    if verbs_before and words[index - 1] in ("but", "and", "that"):
        return [Source(end, len(words), cue, speaker)]
    return [Source(0, index, cue, speaker), Source(end, len(words), cue, speaker)]


def _in_the_view_of(sentence: Sentence, words: list[str], comma: int) -> list[Source]:
    """For a sentence that opens "By her account,", "In the words of Ann," or "As he tells it,"."""
    if words[1] in ("my", "our", "your", "this", "an", "a", "other"):
        return []
    if words[0] == "as":
        if words[comma - 2 : comma] not in (["tells", "it"], ["tell", "it"]):
            return []
        owner = comma - 3
    elif words[1] == "the" and words[2] in _VERSIONS and words[3] == "of":
        owner = comma - 1
    elif words[comma - 1] in _VERSIONS:
        owner = comma - 2 - (words[comma - 2] == "own")
        owner -= words[owner] in ("'s", "’s")
    else:
        return []
    speaker = None if words[owner] in _NOBODY else sentence.tokens[owner].text
    return [Source(comma, len(words), text_of(sentence, 0, comma), speaker)]


def _start_of_tag(clause: Clause, words: list[str]) -> int | None:
    """Where ", she said" or ", said Ann" starts, if what was said comes before it."""
    if clause.holder or clause.described >= 0 or clause.conjunct_of:
        return None
    for argument in clause.arguments:
        if argument.role == "ARG1" and argument.start > clause.anchor:
            return None
    agent = next((a for a in clause.arguments if a.role == "ARG0"), None)
    start = min(clause.anchor, agent.start) if agent else clause.anchor
    return (
        start
        if start and (words[start - 1] == "," or words[start - 1] in QUOTATION_MARKS)
        else None
    )


def asides_of(
    sentence: Sentence, syntax: Syntax, words: list[str], clauses: list[Clause]
) -> list[Source]:
    """What lies around an aside such as "it is contended" or "so critics claim"."""
    sources = []
    for clause in clauses:
        anchor = clause.anchor
        if syntax.relations[anchor] != "parataxis" or not _reports(clause, words):
            continue
        start, end = arcs.subtree(sentence, anchor)
        # With anything after its verb, it is a statement of its own.
        if end == anchor + 1:
            first, last = arcs.subtree(sentence, syntax.parents[anchor])
            cue, speaker = sentence.tokens[anchor].text, speaker_of(sentence, clause)
            sources += [Source(first, start, cue, speaker), Source(end, last, cue, speaker)]
    return sources


def _reports(clause: Clause, words: list[str]) -> bool:
    """True for a finite verb of saying or believing whose subject is not the writer or reader."""
    subject = clause.subject
    if not (clause.verb and subject) or clause.form in NON_FINITE:
        return False
    signature = signature_of("that", words[clause.anchor], clause.frame)
    if not signature or signature.affirmed.status != "reported" or signature.affirmed.negated:
        return False
    return words[subject.start] not in ("i", "we", "you")


def _after_a_colon(sentence: Sentence, words: list[str], clauses: list[Clause]) -> list[Source]:
    """For "the complaint alleges the following: ..."."""
    colon = words.index(":")
    verb = next((c for c in reversed(clauses) if c.verb and colon - 6 < c.anchor < colon), None)
    if verb is None or verb.described >= 0 or not _reports(verb, words):
        return []
    return [
        Source(colon, len(words), sentence.tokens[verb.anchor].text, speaker_of(sentence, verb))
    ]


def quotations_of(sentence: Sentence) -> list[Source]:
    """The cue is a quotation mark, which the middle of a long quotation lacks."""
    tokens, sources = sentence.tokens, []
    for start, end in quoted_ranges(sentence):
        mark = tokens[start].text if start >= 0 else tokens[end].text if end < len(tokens) else None
        may_be_a_term = start >= 0 and end < len(tokens)
        sources.append(Source(max(start, 0), end, mark, None, may_be_a_term))
    return sources
