"""An argument as a participant: its text without grammatical marking, and its head or name."""

import re
from collections.abc import Sequence
from functools import lru_cache
from itertools import pairwise

from raysrl.core.annotation import Argument, Sentence, Token, argument_over
from raysrl.text.cleaning import cleaned

_RELATIVE = frozenset("who whom which that".split())
RELATIVE_IN_ANY_CASE = frozenset(w for r in _RELATIVE for w in (r, r.title(), r.upper()))
_BY = frozenset({"by", "By", "BY"})
_BY_OR_OF = _BY | {"of", "Of", "OF"}
_PART_OF = re.compile(r"(.* of) (?:whom|which)", re.IGNORECASE)
_POSSESSIVE = re.compile(r"\s?['’]s$|(?<=s)\s?['’]$", re.IGNORECASE)
_BREAK_IN_A_WORD = re.compile(r"-[ \t\r]*\n\s*(?=[a-z])")
_PREPOSITIONS = frozenset(
    "about after against among as at before between by during for from in into like of on over "
    "through to under with without".split()
)
# Capitalised at the start of a sentence, yet no part of a name.
_CLOSED_CLASS = _PREPOSITIONS | frozenset(
    "a all an and another any both but each either even every few he her his how i if it its "
    "just many more most my neither no nor one only or other our several she so some such that "
    "the their these they this those three two we what when which who you your".split()
)
# "Bank of America" is one name, but "Ed Wong of the Times" is two.
_BEFORE_OF = frozenset(
    "academy act archbishop association bank battle bay board book bureau cape chamber church city "
    "college commission committee congress council court declaration department duchess duke "
    "earl federation gulf house institute island isle king kingdom league library lord minister "
    "ministry museum office order organisation organization prince queen republic school sea "
    "secretary society state states statue treaty union university".split()
)
_NAME_LINKS = frozenset("- & al bin da de del der di du el la le van von".split())
_ENDS_A_HEAD = _PREPOSITIONS | _RELATIVE | {",", "(", "'s", "’s"}
_cleaned = lru_cache(maxsize=2**14)(cleaned)


def is_relative(argument: Argument) -> bool:
    return argument.role[0] == "R" or argument.text in RELATIVE_IN_ANY_CASE


def referent(sentence: Sentence, spans: Sequence[Argument]) -> tuple[str, Argument]:
    """The text of one role's spans, with "who" resolved, and the span that has its head."""
    first = spans[0]
    if len(spans) == 1 and not is_relative(first):
        return first.text, first
    relative = next((span for span in spans if span.role[0] == "R"), None)
    named = [span for span in spans if not is_relative(span)]
    if not named:
        pronoun = relative or first
        named = [antecedent(sentence, pronoun) or pronoun]
        if named[0] is pronoun:
            return pronoun.text, pronoun
    text = named[0].text
    for before, span in pairwise(named):
        # The "to" of "the law was referred to" is a span of its own.
        if span.text not in _PREPOSITIONS:
            text += " " * (span.char_start != before.char_end) + span.text
    if relative and relative.text.lower() == "whose" and relative.end < len(sentence.tokens):
        relative = argument_over(sentence, "R", relative.start, relative.end + 1, relative.end)
    if relative and relative.text.lower().startswith("whose "):
        owner = text.rstrip(", ")
        return f"{owner}'{'s' * (not owner.endswith('s'))} {relative.text[6:]}", relative
    if relative and (part := _PART_OF.fullmatch(relative.text)):
        return f"{part[1]} {text}", named[0]
    return text, named[0]


def participant(sentence: Sentence, spans: Sequence[Argument], is_verb: bool) -> tuple[str, str]:
    """The text and head of an agent or a patient."""
    argument = spans[0]
    text = argument.text
    if len(spans) > 1 or text in RELATIVE_IN_ANY_CASE or argument.role[0] == "R":
        text, argument = referent(sentence, spans)
    start, end = argument.start, argument.end
    if text[:2] in (_BY if is_verb else _BY_OR_OF) and text[2:3].isspace() and len(text) > 3:
        text, start = text[3:].lstrip(), min(start + 1, end - 1)
    tokens = sentence.tokens
    # Most phrases are one word, or have a plain noun as their head.
    if end - start == 1:
        head = _cleaned(tokens[start].text)
    elif (
        (index := argument.head)
        and index > start
        and "-" not in text
        and tokens[index].text.islower()
    ):
        head = _cleaned(tokens[index].text)
    else:
        head = _head(sentence, start, end, argument.head)
    if not is_verb and ("'" in text or "’" in text):
        text, head = (_POSSESSIVE.sub("", words) or words for words in (text, head))
    return text.strip(", ") or text, head


def participant_text(sentence: Sentence, spans: Sequence[Argument], is_verb: bool) -> str:
    """The text of an agent or a patient, without the "by", "of" or "'s" that marks it."""
    first = spans[0]
    text = first.text
    if len(spans) > 1 or text in RELATIVE_IN_ANY_CASE or first.role[0] == "R":
        text = referent(sentence, spans)[0]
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


def _head(sentence: Sentence, start: int, end: int, head: int | None) -> str:
    tokens = sentence.tokens
    if head is None or not start <= head < end:
        after = (i for i in range(start + 1, end) if tokens[i].text.lower() in _ENDS_A_HEAD)
        head = next(after, end) - 1
    word = tokens[head].text
    first = last = head
    if _is_name(word):
        first, last = _name_end(tokens, head, start - 1, -1), _name_end(tokens, head, end, 1)
        last += last + 1 < end and tokens[last + 1].text.isdigit()
    while first - 2 >= start and _is_hyphen(sentence, first - 1):
        first -= 2
    while last + 2 < end and _is_hyphen(sentence, last + 1):
        last += 2
    if first == last:
        return _cleaned(word)
    name = sentence.text[tokens[first].start - sentence.start : tokens[last].end - sentence.start]
    return " ".join(map(cleaned, _BREAK_IN_A_WORD.sub("", name).split()))


def _is_hyphen(sentence: Sentence, index: int) -> bool:
    """Whether that token joins its neighbours into one word, on one line or across two."""
    before, token, after = sentence.tokens[index - 1 : index + 2]
    if token.text != "-" or before.end != token.start:
        return False
    offset = token.start - sentence.start
    return token.end == after.start or bool(_BREAK_IN_A_WORD.match(sentence.text, offset))


def _name_end(tokens: Sequence[Token], head: int, stop: int, step: int) -> int:
    """The farthest capitalised word that is joined to the head by others, or by "van" or "of"."""
    reached = head
    for index in range(head + step, stop, step):
        word = tokens[index].text
        if _is_name(word):
            reached = index
            continue
        previous = tokens[index - 1].text if index else ""
        is_link = (
            word in _NAME_LINKS
            or (word == "." and len(previous) <= 4)
            or (word == "of" and previous.lower() in _BEFORE_OF)
            or (word == "the" and previous == "of")
        )
        if not is_link or abs(index - reached) > 2:
            break
    return reached


def _is_name(word: str) -> bool:
    return word[:1].isupper() and word.lower() not in _CLOSED_CLASS
