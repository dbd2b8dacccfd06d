"""The text of a role: its spans joined, with relative pronouns resolved."""

import re
from collections.abc import Sequence
from itertools import pairwise

from raysrl.core.annotation import Argument, Sentence, argument_over

_RELATIVE = frozenset("who whom which that".split())
RELATIVE_IN_ANY_CASE = frozenset(w for r in _RELATIVE for w in (r, r.title(), r.upper()))
_BY = frozenset({"by", "By", "BY"})
_BY_OR_OF = _BY | {"of", "Of", "OF"}
_PART_OF = re.compile(r"(.* of) (?:whom|which)", re.IGNORECASE)
_POSSESSIVE = re.compile(r"\s?['’]s$|(?<=s)\s?['’]$", re.IGNORECASE)
_PREPOSITIONS = frozenset(
    "about after against among as at before between by during for from in into like of on over "
    "through to under with without".split()
)


def is_relative(argument: Argument) -> bool:
    return argument.role[0] == "R" or argument.text in RELATIVE_IN_ANY_CASE


def referent(sentence: Sentence, spans: Sequence[Argument]) -> str:
    """The text of one role's spans, with "who" resolved."""
    first = spans[0]
    if len(spans) == 1 and not is_relative(first):
        return first.text
    relative = next((span for span in spans if span.role[0] == "R"), None)
    named = [span for span in spans if not is_relative(span)]
    if not named:
        pronoun = relative or first
        named = [antecedent(sentence, pronoun) or pronoun]
        if named[0] is pronoun:
            return pronoun.text
    text = named[0].text
    for before, span in pairwise(named):
        # The "to" of "the law was referred to" is a span of its own.
        if span.text not in _PREPOSITIONS:
            text += " " * (span.char_start != before.char_end) + span.text
    if relative and relative.text.lower() == "whose" and relative.end < len(sentence.tokens):
        relative = argument_over(sentence, "R", relative.start, relative.end + 1, relative.end)
    if relative and relative.text.lower().startswith("whose "):
        return f"{possessive(text.rstrip(', '))} {relative.text[6:]}"
    if relative and (part := _PART_OF.fullmatch(relative.text)):
        return f"{part[1]} {text}"
    return text


def possessive(owner: str) -> str:
    return f"{owner}'" if owner.endswith("s") else f"{owner}'s"


def participant_text(sentence: Sentence, spans: Sequence[Argument], is_verb: bool) -> str:
    """The text of an agent or a patient, without the "by", "of" or "'s" that marks it."""
    first = spans[0]
    text = first.text
    if len(spans) > 1 or text in RELATIVE_IN_ANY_CASE or first.role[0] == "R":
        text = referent(sentence, spans)
    if text[:2] in (_BY if is_verb else _BY_OR_OF) and text[2:3].isspace() and len(text) > 3:
        text = text[3:].lstrip()
    if not is_verb and ("'" in text or "’" in text):
        text = _POSSESSIVE.sub("", text) or text
    return text.strip(", ") or text


def antecedent(sentence: Sentence, pronoun: Argument) -> Argument | None:
    """The phrase that a relative pronoun stands for: as another frame marks it, or just before."""
    for frame in sentence.frames:
        for other in frame.arguments:
            if other.role[0] == "R" and other.start == pronoun.start:
                for base in frame.arguments:
                    if base.role == other.role[2:] and base.text.lower() not in _RELATIVE:
                        return base
    # Unless it is marked as relative, "that" is a demonstrative.
    if pronoun.role[0] != "R" and pronoun.text.lower() == "that":
        return None
    end = pronoun.start - (pronoun.start > 0 and sentence.tokens[pronoun.start - 1].text == ",")
    attached = [
        other
        for frame in sentence.frames
        for other in frame.arguments
        if other.head == end - 1 and other.end >= end and other.head != frame.predicate
    ]
    if not attached:
        return None
    start = max(other.start for other in attached)
    start += start < end - 1 and sentence.tokens[start].text.lower() in _PREPOSITIONS
    return argument_over(sentence, pronoun.role.removeprefix("R-"), start, end, end - 1)
