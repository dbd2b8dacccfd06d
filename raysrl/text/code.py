"""Tells a program's statements from prose, including prose about programs."""

import re

from raysrl.text.word_lists import ENGLISH_WORDS, LINKING_WORDS, word_set

_TABLE = r"""[\w."`\[\]]++"""
_AFTER_TABLE = (
    r"(?:\s+(?:as\s+)?\w+)??"
    r"(?:\s*;\s*(?:$|select|insert|update|delete|create|drop)|\s*\Z|,\s*\w+(?: \w+)?\s+where\b"
    r"|\s+(?:where|(?:\w+\s+){0,2}join|(?:group|order)\s+by|limit|union)\b)"
)
_SQL = re.compile(
    rf"(?:select\s.{{1,500}}?\sfrom|delete\s+from)\s+(?:\(\s*select|{_TABLE}{_AFTER_TABLE})"
    rf"|insert\s+into\s+{_TABLE}\s*(?:\([^()]*+\)\s*)?(?:values|select|set)\b"
    rf"|update\s+{_TABLE}\s+set\s+{_TABLE}\s*="
    rf"|(?:create|alter|drop)\s+(?:table|index|view|database)\s+(?:if (?:not )?exists\s+)?{_TABLE}"
    r"\s*(?:\(|;\s*$|\Z|(?:add|alter|as|drop|on|rename)\b)",
    re.IGNORECASE | re.DOTALL | re.MULTILINE,
)
# English instructions can follow SQL's grammar, so a query also needs one of these.
_SQL_SIGN = re.compile(
    r"[*=_]|\w\(|;\s*$|(?i:where \w+ ?[<>]|values ?\()|\b(?:FROM|INTO|SET|TABLE)\s+[a-z]"
)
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
# A bracket that opens after a word and a space, as in "rose 5% (p=0.03, n=120)", and is no call.
_ASIDE = re.compile(
    r"(?<=[\w%\"]) [(\[][^()\[\]{}\n]{0,200}+[)\]](?! ?(?:[{=]|:\s*$))", re.MULTILINE
)
# A statement that begins with a capitalised word and another ends with `;` or a brace.
_OPENS_AS_PROSE = re.compile(r"[A-Z][a-z]*+(?:'[a-z]++)?[:,]? [\w$£€]|[A-Z]{2,}+ [a-z]++ ")
_ENDS_AS_STATEMENT = re.compile(r"[;{}]\s*$", re.MULTILINE)
# Two bare words in a row, as in "levels rose, p=0.02". Only a declaration or command has them too.
_WORD_PAIR = re.compile(r"(?<!\S)([A-Za-z]{2,}+) (?=([A-Za-z]{2,}+)(?! ?=|[\w(\[]|\.\w))")
_CALL_BLOCK_OR_FLAG = re.compile(r"\w\((?!e?s\))|[{}]| --?[a-z]|\n")
_PLACEHOLDER = re.compile(r"(?<=[A-Za-z,] )\{\w++\}")
_KEYWORDS = word_set(
    "and as async await bool break case catch char class const continue def do double elif else "
    "end except export false final finally float fn for from func function if import in int is "
    "lambda let mut new none not null or pass print private pub public raise return self static "
    "string switch then throw true try var void while with yield"
)
_PROSE_WORDS = word_set("the an you your was were are that it to of we my be would than should")


def is_code(text: str) -> bool:
    """Whether a sentence is code. Callers ask only about those that do not end with a stop."""
    bare = _STRING_OR_COMMENT.sub('""', text)
    chunks = bare.split()
    prose = sum(chunk.lower() in _PROSE_WORDS for chunk in chunks)
    if _SQL.match(bare) and _SQL_SIGN.search(bare) and not prose:
        return True
    if _COMMAND.match(bare):
        return not prose and not any(map(_is_common_word, chunks[2:]))
    bare = _PLACEHOLDER.sub("", _ASIDE.sub(_unless_after_keyword, bare))
    if not _STATEMENT.search(bare) or _reads_as_prose(bare):
        return False
    signs = len(_SYNTAX.findall(bare))
    words = sum(
        len(chunk) > 1 and chunk.isalpha() and chunk.lower() not in _KEYWORDS for chunk in chunks
    )
    if signs == 1:
        return words <= 1 and not prose and not bare[0].isupper()
    return signs > 1 and signs >= words + 2 * prose


def _reads_as_prose(text: str) -> bool:
    if _OPENS_AS_PROSE.match(text) and not _ENDS_AS_STATEMENT.search(text):
        return True
    has_phrase = any(_KEYWORDS.isdisjoint(pair) for pair in _WORD_PAIR.findall(text))
    return has_phrase and not _CALL_BLOCK_OR_FLAG.search(text)


def _is_common_word(chunk: str) -> bool:
    """Whether a command's argument is rather a word of a remark, as in "git push failed again"."""
    is_common = chunk in ENGLISH_WORDS or chunk in LINKING_WORDS or chunk.endswith("ed")
    return is_common and chunk.isalpha() and chunk not in _KEYWORDS


def _unless_after_keyword(aside: re.Match[str]) -> str:
    """Drops an aside, but keeps the condition of an `if` or a loop."""
    before = aside.string[max(0, aside.start() - 12) : aside.start()].split()[-1]
    return aside[0] if before in _KEYWORDS else ""
