"""Whether a predicate is negated, and its modal verb."""

import re

from raysrl.core.annotation import Argument

# Senses that act as a modal of the verb after "to", when they have no participants of their own.
SEMI_MODALS = {"have.02": "have to", "go.04": "going to", "use.03": "used to"}
NEGATING_WORDS_BEFORE = frozenset({"not", "n't", "n’t", "never", "without", "neither", "nor"})

_FULL_MODALS = {
    **dict.fromkeys(["wo", "won", "ll"], "will"),
    **dict.fromkeys(["ca", "cannot"], "can"),
    **{"d": "would", "sha": "shall"},
}
_CONTRACTED = re.compile(r"n't$|nt$|(?<=can)not$")
_NEGATIVE_ADVERB = re.compile(
    r"(?:no longer|no more|never(?: \w+)?|neither|nor|nowhere|at no time|(?:at|in|under|by|on) no "
    r"(?:point|stage|way|case|event|account|means|circumstances))$",
    re.IGNORECASE,
)
_NEGATIVE_PHRASE = re.compile(
    r"(?:(?:by|to) )?(?:no(?:body|thing|ne|where|-?one)\b(?! (?:but|other|less|short|except))"
    r"|neither\b|not (?:one|a single)\b|no (?!(?:\w+er|more|less) than\b)(?=\w))",
    re.IGNORECASE,
)
_NOT_A_DENIAL = re.compile(r"\s*(?:only|just|merely)\b[^.]*\bbut\b|\s*only\b", re.IGNORECASE)


def full_modal(text: str) -> tuple[str, bool]:
    """`will` for "wo" and "'ll", and whether a negation is written into it, as in "won't"."""
    word, negations = _CONTRACTED.subn("", text.lower().replace("’", "'"))
    word = word.strip("'- ")
    return _FULL_MODALS.get(word, word), negations > 0


def is_denial(negation: Argument, text: str, offset: int) -> bool:
    """False for "not only". `text` is the sentence's, and starts at `offset`."""
    return not (
        negation.text.lower().endswith(" only")
        or _NOT_A_DENIAL.match(text, negation.char_end - offset)
    )


def is_negative_adverb(modifier: Argument) -> bool:
    return bool(_NEGATIVE_ADVERB.match(modifier.text))


def is_negative_phrase(argument: Argument) -> bool:
    """As "nobody" and "no contract" are, but not "no fewer than ten" or "nothing but fog"."""
    return bool(_NEGATIVE_PHRASE.match(argument.text))
