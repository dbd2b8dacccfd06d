"""The form of a token that a model reads."""

import html
import re
import unicodedata
from functools import lru_cache

from raysrl.text.mojibake import find_repairs, repaired, restore_apostrophes

# No word is this long, and the time to normalise or encode a form grows faster than its length.
MAX_FORM_CHARACTERS = 256

# Text that was escaped twice has `&amp;amp;`.
ENTITY = r"&(?:amp;){0,3}(?:[A-Za-z][A-Za-z0-9]{1,31}|#[0-9]{1,7}|#[xX][0-9A-Fa-f]{1,6});"
_UNITS = re.compile(rf"{ENTITY}|.", re.DOTALL)
# Their compatibility forms would be other numbers: 11/2 for 1½, and 102 for 10².
_FRACTION_OR_POWER = re.compile(r"\d[¼-¾⅐-⅞¹²³⁰-⁹]")
_PLAIN = {"’": "'", "ʼ": "'", "´": "'", "\u2010": "-", "\u2011": "-"}
# Invisible, though Unicode does not class them as format characters.
_FILLERS = "\u034f\u115f\u1160\u3164\uffa0"


def cleaned(word: str) -> str:
    """The word with mojibake repaired, entities decoded and invisible characters dropped, in NFKC.

    Never empty, unless the word is.
    """
    if is_plain(word):
        return word[:MAX_FORM_CHARACTERS]
    word = word[: 4 * MAX_FORM_CHARACTERS]
    units = _UNITS.findall(restore_apostrophes(repaired(word, find_repairs(word))))
    form = "".join(map(visible, units))[:MAX_FORM_CHARACTERS]
    if _FRACTION_OR_POWER.search(form):
        return form
    return unicodedata.normalize("NFKC", form).strip() or word[:MAX_FORM_CHARACTERS]


def is_plain(text: str) -> bool:
    return text.isascii() and text.isprintable() and "&" not in text


@lru_cache(maxsize=4096)
def visible(unit: str) -> str:
    """What a reader sees of one character or entity.

    A symbol stays a symbol here, so that `™` and `½` do not become part of the word before them.
    """
    if len(unit) > 1:
        name = unit[1:].replace("amp;", "") or "amp;"
        decoded = html.unescape(f"&{name}")
        # `unescape` also decodes a known name at the start of an unknown one.
        return unit if len(decoded) > 2 else "".join(map(visible, decoded))
    category = unicodedata.category(unit)
    if unit.isspace():
        return " "
    if category in ("Cf", "Cc") or unit in _FILLERS:
        return ""
    if category == "Cs":
        return "\ufffd"
    plain = _PLAIN.get(unit) or unicodedata.normalize("NFKC", unit)
    if category[0] == "L" or category == "Nd":
        return plain if " " not in plain else unit
    is_same_class = unit in _PLAIN or "\uff01" <= unit <= "\uff5e" or unit == "…"
    return plain if is_same_class else unit
