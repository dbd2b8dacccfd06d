"""When two names count as one."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Mapping
from functools import lru_cache

from raysrl.text.word_lists import TITLES, word_set

# A word, or a symbol such as the "$" of "$12" or the "+" of "C++". Punctuation only parts words.
_WORD = re.compile(r"""(?:[^\W_]|[\u0300-\u036f\u0900-\u0dff])+|[^\w\s.,;:!?'"‘’“”()\[\]/|‐-―-]""")
_ARTICLE = re.compile(r"(?:[Tt]he|THE|[Aa]n|a) (?=\S)")
_POSSESSIVE = re.compile(r"(?<=[\w.])['’]s\b", re.IGNORECASE)
# In capitals these are no pronouns. Spelled out, they join "U.S." and its like.
_ACRONYMS = {"US": "u s", "IT": "i t", "WHO": "w h o"}
_TITLES = TITLES | word_set(
    "admiral ambassador captain chairman chancellor dame director doctor general governor judge "
    "justice king lady lord madam mayor minister miss pope premier president prime professor queen "
    "representative secretary senator sir speaker vice"
)
_COMPANY_ENDINGS = word_set("ag co corp corporation gmbh inc incorporated llc ltd plc")
# "Latin America" is not America, and "New Mexico" is not Mexico.
_QUALIFIERS = word_set(
    "ancient central communist corporate east eastern equatorial far federal fort free great "
    "greater inner lake latin lower middle modern mount native nazi near new north northeast "
    "northern northwest old outer papua port red saint san santa south southeast southern "
    "southwest soviet st sub united upper west western young"
)
# Nor is "Social Security" security, nor are "African Americans" all Americans.
_ADJECTIVE = re.compile(r"\w{4,}(?:al|ic|ish|ese|ican)")
_NO_SURNAME = re.compile(r"\w*(?:ic|i|e)ans|[ivx]+|\d.*")


@lru_cache(maxsize=2**16)
def spelling_of(name: str) -> str:
    """The name on one line, without its article or the `|` that parts names in the cache."""
    name = " ".join(name.replace("|", " ").split())
    return name[article.end() :] if (article := _ARTICLE.match(name)) else name


@lru_cache(maxsize=2**16)
def key_of(name: str) -> str:
    """The name's words in lower case, with a space around each; or "" if it has none."""
    name = _POSSESSIVE.sub("", unicodedata.normalize("NFKC", spelling_of(name)))
    words = _WORD.findall(_ACRONYMS.get(name, name).casefold())
    return f" {' '.join(words)} " if words else ""


def keys_to_find(name: str) -> set[str]:
    """The keys that a user may mean, who need not type an acronym in capitals."""
    return {key_of(name), key_of(name.upper() if name.upper() in _ACRONYMS else name)}


def full_names(names: Mapping[str, bool]) -> dict[str, str]:
    """For each short name in one document, such as "Curie", the one full name that it is short for.

    `names` says of each spelling whether it is ever a proper name with no article before it. That
    keeps "the Union" apart from "the Soviet Union". A word that is there in lower case too is no
    surname.
    """
    proper = sorted(name for name, is_proper in names.items() if is_proper)
    untitled: dict[str, dict[str, str]] = defaultdict(dict)
    titled: dict[str, dict[str, str]] = defaultdict(dict)
    for name in proper:
        words = name.split()
        if len(words) < 2 or "of" in words or "and" in words or "&" in words:
            continue
        plain = [word.casefold().strip(".,") for word in words]
        if plain[-1] in _COMPANY_ENDINGS:
            untitled[key_of(" ".join(words[:-1]))][key_of(name)] = name
        elif plain[-1] not in names and _may_be_a_person(plain):
            own = [word for word, low in zip(words, plain, strict=True) if low not in _TITLES]
            if own and own[-1] == words[-1]:
                # "Dr. Marie Curie" and "Marie Curie" are one person, and the shorter names her.
                found = (untitled if len(own) > 1 else titled)[key_of(words[-1])]
                person = key_of(" ".join(own) if len(own) > 1 else name)
                found[person] = min(found.get(person, name), name, key=len)
    choices = {name: untitled.get(key_of(name)) or titled.get(key_of(name), {}) for name in proper}
    return {name: next(iter(full.values())) for name, full in choices.items() if len(full) == 1}


def _may_be_a_person(words: list[str]) -> bool:
    first = words[0].partition("-")[0]
    is_qualified = first in _QUALIFIERS or (first not in _TITLES and _ADJECTIVE.fullmatch(first))
    return not is_qualified and not _NO_SURNAME.fullmatch(words[-1])
