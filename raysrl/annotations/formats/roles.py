"""The two spellings of a role: PropBank's `ARG0`, which we use, and CoNLL's `A0`."""

import re

_ROLE = re.compile(r"((?:[RC]-)*)A(?:RG)?([0-9AM](?:-[A-Z0-9]+)*)")
PREDICATE_SPANS = ("V", "C-V")


def is_role(label: str) -> bool:
    return bool(_ROLE.fullmatch(label))


def long_role(label: str) -> str:
    """A role in PropBank's spelling. Another label, like NomBank's `SU`, is only upper-cased."""
    label = label.strip().upper()
    return f"{match[1]}ARG{match[2]}" if (match := _ROLE.fullmatch(label)) else label


def short_role(role: str) -> str:
    return f"{match[1]}A{match[2]}" if (match := _ROLE.fullmatch(role)) else role
