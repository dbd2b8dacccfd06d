"""Tells a program's statements from prose, including prose about programs."""

import re

from raysrl.text.word_lists import word_set

_SQL = re.compile(
    r"(?:select\s.{1,500}?\sfrom|insert\s+into|update\s+\S+\s+set|delete\s+from"
    r"|(?:create|alter|drop)\s+(?:table|index|view|database))\s",
    re.IGNORECASE | re.DOTALL,
)
_SQL_SIGN = re.compile(r"[*=;<>_]|\w\(|\b(?:FROM|INTO|SET|TABLE)\s+[a-z]")
_COMMAND = re.compile(
    r"(?:\$ )?(?:sudo|apt(?:-get)? (?:install|update)|(?:pip|npm) install"
    r"|git (?:clone|commit|push|pull|checkout))\b"
    r"|import [a-z_][\w.]*(?: as \w+)?;?$|from [a-z_][\w.]* import [\w*]|#include\s*[<\"]",
    re.MULTILINE,
)
# A call, an assignment, a brace, an operator, or a semicolon that ends a line.
_SYNTAX = re.compile(
    r"\w\((?!e?s\))|\)\s?[:;{]\s*$|[\w\])] ?(?:[-+*/:!<>=]?=|=>|->) ?[\w\"'\[({$-]|[{}]|;\s*$"
    r"|&&|\|\||::|\+\+|\b[a-z]+_[a-z]|[a-z]\.[a-z_]{2}|</?\w+ \w+=",
    re.MULTILINE,
)
_STATEMENT = re.compile(r"\w\((?!e?s\))|=|[{}]|\w\.\w.{0,200};$")
_STRING_OR_COMMENT = re.compile(r"\"[^\"\n]{0,200}\"|(?<!\w)'[^'\n]{0,200}'|(?:#|(?<!:)//) .*")
_KEYWORDS = word_set(
    "and as async await bool break case catch char class const continue def do double elif else "
    "end except export false final finally float fn for from func function if import in int is "
    "lambda let mut new none not null or pass print private pub public raise return self static "
    "string then throw true try var void while with yield"
)
_PROSE_WORDS = word_set("the an you your was were are that it to of we my be would than should")


def is_code(text: str) -> bool:
    """`text` does not end as a sentence does, with a stop."""
    bare = _STRING_OR_COMMENT.sub('""', text)
    chunks = bare.split()
    prose = sum(chunk.lower() in _PROSE_WORDS for chunk in chunks)
    if _SQL.match(bare) and _SQL_SIGN.search(bare) and not prose:
        return True
    if _COMMAND.match(bare):
        return not prose
    if not _STATEMENT.search(bare):
        return False
    signs = len(_SYNTAX.findall(bare))
    words = sum(
        len(each) > 1 and each.isalpha() and each.lower() not in _KEYWORDS for each in chunks
    )
    if signs == 1:
        return words <= 1 and not prose and not bare[0].isupper()
    return signs > 1 and signs >= words + 2 * prose
