"""What the rules need to know about a token, as bits that NumPy can test for a whole batch."""

import re

from raysrl.text.word_lists import (
    ABBREVIATIONS,
    ENGLISH_WORDS,
    FOREIGN_WORDS,
    LINKING_WORDS,
    LOANWORDS,
    NAME_PARTICLES,
    SURE_OPENING_WORDS,
)

(
    LOWER,  # Begins with a lower-case letter.
    CAPITAL,
    UNCASED,  # Begins with a letter of a script that has no case.
    NUMBER,
    PUNCTUATION,
    STOP,  # May end a sentence.
    PERIOD,
    HYPHEN,
    EMOTICON,
    SHORTENED,  # May be an abbreviation, if a period follows.
    LINKING,
    SURE_OPENER,
    ENGLISH,
    FOREIGN,
    NAME_PARTICLE,
    ACCENTED,  # Has a letter that English lacks.
    CODE_HINT,  # Most statements in a programming language have such a token.
    CODE,  # Markup says that it is code.
    OPENING_MARK,  # Markup that belongs with what follows it.
    SPACING_MARK,  # Markup that parts words as a space does.
    BLOCK_MARK,  # Markup that ends a sentence.
) = (1 << bit for bit in range(21))
LETTERS = LOWER | CAPITAL | UNCASED

STOPS = ".!?。؟।"
EMOTICON_PATTERN = r"[:;=]-?[()DPp]|\^_\^|<3"
_EMOTICON = re.compile(rf"(?:{EMOTICON_PATTERN})\Z|[\u2600-\u27bf\U0001f300-\U0001faff]")
_SHORTENED = re.compile(r"[^\W\d]|[^\W\d_aeiouyAEIOUY]{2,4}|(?:[A-Za-z]{1,2}\.)+[A-Za-z]{1,2}")
_MAY_BE_LOANWORD = re.compile("[A-Za-zàâçèéêëîïñôû-]+")
_CODE_HINTS = (
    "( { } ; = == += sudo select insert update delete create alter drop import include npm pip git "
    "apt"
).split()


def _by_word() -> dict[str, int]:
    traits: dict[str, int] = {".": PERIOD, "-": HYPHEN}
    for trait, words in (
        (SHORTENED, ABBREVIATIONS),
        (LINKING, LINKING_WORDS),
        (SURE_OPENER, SURE_OPENING_WORDS),
        (ENGLISH, ENGLISH_WORDS),
        (FOREIGN, FOREIGN_WORDS),
        (NAME_PARTICLE, NAME_PARTICLES),
        (CODE_HINT, _CODE_HINTS),
    ):
        for word in words:
            traits[word] = traits.get(word, 0) | trait
    return traits


_BY_WORD = _by_word()


def traits_of(form: str) -> int:
    first, traits = form[0], _BY_WORD.get(form.lower(), 0)
    if first.isalpha():
        if (len(form) < 5 or "." in form) and _SHORTENED.fullmatch(form):
            traits |= SHORTENED
        is_english_spelling = form.isascii() or _MAY_BE_LOANWORD.fullmatch(form)
        if is_english_spelling and form.endswith(("ed", "ing", "ly")) and len(form) > 5:
            traits |= ENGLISH * first.islower()
        elif not form.isascii() and form.lower().removesuffix("s") not in LOANWORDS:
            # One Greek letter is a symbol.
            traits |= ACCENTED * (len(form) > 1 or first < "\u0370" or first > "\u03ff")
        if first.islower():
            return traits & ~SURE_OPENER | LOWER
        if form.isupper():
            traits &= ~SURE_OPENER
        return traits | (CAPITAL if first.isupper() else UNCASED)
    if first.isdigit() or (form[-1].isdigit() and first == "."):
        return traits | NUMBER
    if _EMOTICON.match(form):
        return traits | EMOTICON
    if first in STOPS and form[-1] in STOPS:
        return traits | STOP | PUNCTUATION
    return traits | (PUNCTUATION if first in ',;:()"“”—' else 0)
