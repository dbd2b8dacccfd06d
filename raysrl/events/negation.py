"""The words that negate a clause."""

import re

from raysrl.core.annotation import Argument, Sentence
from raysrl.events.clauses import NUMBERED, Clause

NOT = frozenset({"not", "n't", "n’t", "nt", "never", "cannot", "neither", "nor"})
# Every negation has one of these words, or else a role that marks it.
NEGATIVE_WORDS = NOT | frozenset(
    "no nobody nothing none nowhere noone no-one without hardly scarcely".split()
)

_BEFORE_NO = frozenset("at by in on to under".split())
_INVERTED = frozenset("do does did can could may might must shall should will would".split())
_NEGATIVE_ADVERB = re.compile(
    r"(?:no longer|no more|not once|never(?: \w+)?|neither|nor|nowhere|(?:at|in|under|by|on) no "
    r"(?:time|point|stage|way|case|event|account|means|circumstances?))$",
    re.IGNORECASE,
)
_NEGATIVE_PHRASE = re.compile(
    r"(?:(?:by|to) )?(?:no(?:body|thing|ne|where|-?one)\b(?! (?:but|other|less|short|except))"
    r"|(?:hardly|scarcely) any|neither\b|not (?:one|a single)\b"
    r"|no (?!(?:\w+er|more|less) than\b)(?=\w))",
    re.IGNORECASE,
)
_NOT_A_DENIAL = re.compile(r"\s*(?:only|just|merely)\b[^.]*\bbut\b|\s*only\b", re.IGNORECASE)


def is_negative_adverb(modifier: Argument) -> bool:
    return modifier.role not in NUMBERED and bool(_NEGATIVE_ADVERB.match(modifier.text))


def is_denial(sentence: Sentence, words: list[str], index: int) -> bool:
    """False for the "not" of "not only" and "whether or not"."""
    if index > 1 and words[index - 1] == "or" and "whether" in words[:index]:
        return False
    return not _NOT_A_DENIAL.match(sentence.text, sentence.tokens[index].end - sentence.start)


def find_negation(clause: Clause, sentence: Sentence, words: list[str]) -> int | None:
    """The first word of what negates the clause: in its verb group, or among its arguments."""
    before = clause.before
    if clause.verb:
        start = before - 1 if clause.form == "infinitive" else before + 1
        for index in range(
            max(start, 0), min(before + 3, clause.anchor) if clause.is_listed else clause.anchor
        ):
            if words[index] in NOT and is_denial(sentence, words, index):
                return index
    elif (
        before >= 0
        and (words[before] in NOT or words[before] == "no")
        and (words[before] != "no" or clause.frame.kind == "noun")
    ):
        return before if is_denial(sentence, words, before) else None
    if before >= 0 and words[before] == "without":
        return before
    for argument in clause.arguments:
        start = argument.start
        if argument.role == "ARGM-NEG":
            if is_denial(sentence, words, start):
                return start
        elif (
            words[start] in NEGATIVE_WORDS
            or (words[start] in _BEFORE_NO and " no" in argument.text[:8])
        ) and (is_negative_adverb(argument) or _is_negative_participant(clause, argument)):
            return start
    # The frames may miss the object of "took no part".
    after, syntax = clause.anchor + 1, sentence.syntax
    if syntax and words[after : after + 1] == ["no"] and syntax.relations[after] == "det":
        noun = syntax.parents[after]
        is_missed = all(not a.start <= after < a.end for a in clause.arguments)
        if is_missed and (syntax.relations[noun], syntax.parents[noun]) == ("obj", clause.anchor):
            return after
    # "Nor did he return it", "in no event shall they pay": the frames may miss these too.
    auxiliary = clause.subject.start - 1 if clause.subject else 0
    if auxiliary > 0 and words[auxiliary] in _INVERTED:
        for start in range(max(auxiliary - 3, 0), auxiliary):
            if _NEGATIVE_ADVERB.match(" ".join(words[start:auxiliary])):
                return start
    return None


def _is_negative_participant(clause: Clause, argument: Argument) -> bool:
    """True for "nobody" and "no contract", but not for "no fewer than ten" or "nothing but fog"."""
    role = argument.role
    if role not in NUMBERED or not _NEGATIVE_PHRASE.match(argument.text):
        return False
    # Neither "said no one came" nor "nobody who signed" denies its verb.
    if argument.start in clause.clausal or argument.start <= clause.described < argument.end:
        return False
    # In "nobody, she said, came", the phrase belongs to the clause that it is continued by.
    may_be_split = argument.start < clause.anchor
    return not any(
        other.role == f"R-{role}"
        or (may_be_split and other.role == f"C-{role}" and other.start in clause.clausal)
        for other in clause.arguments
    )
