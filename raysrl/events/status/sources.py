"""Whose word a clause is, where no argument of a reporting verb holds it."""

from typing import NamedTuple

from raysrl.core.annotation import Sentence, argument_over
from raysrl.events.clauses import Clause
from raysrl.events.participants.spans import name_of
from raysrl.events.status.regions import text_of
from raysrl.events.status.signatures import signature_of

_QUOTES = frozenset({'"', "“", "”", "``", "''"})
_SAYING = frozenset("said says say added adds told wrote explained reported".split())
SOURCE_WORDS = _QUOTES | _SAYING | {"according", "view", "opinion"}
_ENDS_A_SOURCE = frozenset({",", ".", ";", ":", "(", ")"})


class Source(NamedTuple):
    """Tokens that are someone else's word."""

    start: int
    end: int
    cue: str
    speaker: str | None
    is_quotation: bool = False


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
    """What "according to", "in her view", a trailing "she said" or quotation marks cover."""
    sources = []
    if "according" in words:
        sources += _according_to(sentence, words, clauses, words.index("according"))
    if words[0] == "in" and "," in words[3:7]:
        sources += _in_the_view_of(sentence, words, words.index(","))
    for clause in clauses:
        if words[clause.anchor] not in _SAYING or not clause.verb:
            continue
        cue = sentence.tokens[clause.anchor].text
        if start := _start_of_tag(clause, words):
            sources.append(Source(0, start, cue, speaker_of(sentence, clause)))
        elif clause.subject and all(a.role not in ("ARG1", "ARG2") for a in clause.arguments):
            # The frames have missed what was said.
            sources.append(Source(clause.anchor + 1, len(words), cue, speaker_of(sentence, clause)))
    return sources if _QUOTES.isdisjoint(words) else sources + _quotations(sentence, words)


def rest_of_report(sentence: Sentence, words: list[str], clause: Clause) -> list[Source]:
    """What follows "said that" and is still reported, though the frames end the clause sooner.

    The writer takes over again at a break that no "that" follows.
    """
    signature = signature_of("that", words[clause.anchor], clause.frame)
    if not (clause.verb and signature and signature.affirmed.subject_speaks):
        return []
    that = clause.anchor + 1
    start = next((a.end for a in clause.arguments if a.start == that), that)
    end = start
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
        and words[index - 1] not in _QUOTES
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
    """For a sentence that opens with "In her view," or "In the court's opinion,"."""
    if words[comma - 1] not in ("view", "opinion") or words[1] in ("my", "our", "this", "an", "a"):
        return []
    owner = comma - 2 - (words[comma - 2] in ("'s", "’s"))
    return [Source(comma, len(words), text_of(sentence, 0, comma), sentence.tokens[owner].text)]


def _start_of_tag(clause: Clause, words: list[str]) -> int | None:
    """Where ", she said" or ", said Ann" starts, if what was said comes before it."""
    if clause.holder or clause.described >= 0 or clause.conjunct_of:
        return None
    for argument in clause.arguments:
        if argument.role == "ARG1" and argument.start > clause.anchor:
            return None
    agent = next((a for a in clause.arguments if a.role == "ARG0"), None)
    start = min(clause.anchor, agent.start) if agent else clause.anchor
    return start if start and (words[start - 1] == "," or words[start - 1] in _QUOTES) else None


def _quotations(sentence: Sentence, words: list[str]) -> list[Source]:
    """A quotation may open in an earlier sentence, or close in a later one."""
    sources: list[Source] = []
    tokens, opened = sentence.tokens, None
    for index, word in enumerate(words):
        if word not in _QUOTES:
            continue
        touches_last = index > 0 and tokens[index - 1].end == tokens[index].start
        touches_last = touches_last and words[index - 1] not in ("(", "[", "—", "/")
        is_straight_opening = word == '"' and opened is None and index < len(words) - 1
        if word in ("“", "``") or (is_straight_opening and not touches_last):
            opened = index
        elif opened is not None or not sources:
            sources.append(Source(opened or 0, index, tokens[index].text, None, True))
            opened = None
    if opened is not None:
        sources.append(Source(opened, len(words), tokens[opened].text, None, True))
    return sources
