"""How `.frames` spells words and roles, so that any text survives any editor."""

import difflib
import re
import sys

from raysrl.annotations.formats.columns import FormatError
from raysrl.annotations.formats.roles import PREDICATE_SPANS, long_role

HEAD_MARK = "*"
# Anything up to white space or a bracket, unless a backslash protects it.
WORD = r"(?:\\\S|[^\s\[\]])+"

_ESCAPE = re.compile(r"\\(?:u\{([0-9a-fA-F]{0,6})\}|([\\\[\]*]))")
_MODIFIERS = (
    "ADJ ADV CAU COM CXN DIR DIS DSP EXT GOL LOC LVB MNR MOD NEG PNC PRD PRP PRR PRX REC TMP"
)
_BASE_ROLES = (
    *(f"ARG{number}" for number in "0123456A"),
    *(f"ARGM-{name}" for name in _MODIFIERS.split()),
    "ARG1-DSP",
)
_ROLES = {*PREDICATE_SPANS, *(mark + role for role in _BASE_ROLES for mark in ("", "C-", "R-"))}


def escaped(word: str, reserved: str = "") -> str:
    """Escapes brackets, and writes white space and invisible characters as their code points."""
    spelled = "".join(
        f"\\u{{{ord(character):x}}}"
        if character == " " or character in reserved or not character.isprintable()
        else "\\" * (character in "\\[]") + character
        for character in word
    )
    return "\\" * spelled.startswith(HEAD_MARK) + spelled or "\\u{}"


def unescaped(word: str, line: int) -> str:
    """Undoes `escaped`. A backslash that starts no escape stands for itself."""

    def character(match: re.Match[str]) -> str:
        if not match[1]:
            return match[2] or ""
        if (code := int(match[1], 16)) > sys.maxunicode:
            raise FormatError(line, f"{match[0]} is no character")
        return chr(code)

    return _ESCAPE.sub(character, word)


def role_label(role: str) -> str:
    return role if role in _ROLES else f'"{escaped(role)}"'


def role_named(label: str, line: int) -> str:
    """The role that a label names. It must be PropBank's, to catch typos, unless it is quoted."""
    if len(label) > 2 and label[0] == label[-1] == '"':
        return unescaped(label[1:-1], line)
    if (role := long_role(label)) in _ROLES:
        return role
    close = difflib.get_close_matches(role[:40], sorted(_ROLES), n=1)
    hint = f"did you mean {close[0]}?" if close else "a span is like [ARG0 The cook] or [V stirred]"
    raise FormatError(line, f"{label[:40]!r} is not a role; {hint}")
