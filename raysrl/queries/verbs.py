"""The verbs and senses that users name: whether they exist, and which are alike."""

import difflib
import json
import re
from collections.abc import Collection, Iterable
from functools import cache
from typing import Any

from raysrl.annotations.corpus.store import is_lexicon_fetched, lexicon_if_fetched
from raysrl.core.errors import RaysrlError
from raysrl.core.lexicon import Lexicon, Roleset
from raysrl.inference.bundle import STARTER
from raysrl.text.inflection import base_forms
from raysrl.text.spelling import spelling_key

_SENSE = re.compile(r".+\.(?:\d+|lv)")
_MOST_SUGGESTIONS = 3


def lemmas_of(word: str) -> tuple[set[str], set[str]]:
    """The lemmas, with spaces, and the senses that a user means by `take over` or `buy.01`."""
    word = "_".join(word.lower().split())
    if _SENSE.fullmatch(word):
        return set(), {word, word.replace(".lv", ".LV")}
    return {spelled.replace("_", " ") for spelled in (word, spelling_key(word))}, set()


def check_verb(word: str, option: str) -> None:
    """Refuses a lemma or sense that the lexicon lacks."""
    lexicon, (lemmas, senses) = _lexicon(), lemmas_of(word)
    known = _names(_senses(lexicon)) | _packaged()["entries"].keys()
    known |= {alias.words.lower() for roleset in lexicon.values() for alias in roleset.aliases}
    if known.isdisjoint(name.replace(" ", "_") for name in lemmas | senses):
        raise _unknown(word, option, known)


def unknown_senses(senses: Collection[str], used: Iterable[str] = ()) -> set[str]:
    """Those of `--sense` that neither the lexicon nor the senses and lemmas in `used` have."""
    unknown = set(senses) - _names(used)
    if unknown:
        unknown -= _names(_senses({}))
    return unknown and unknown - _names(_lexicon())


def check_senses(senses: Collection[str], used: Iterable[str] = ()) -> None:
    if unknown := unknown_senses(senses, used):
        word, lexicon = min(unknown), _lexicon()
        # "Acquisition" has no sense of its own, but leads to "acquire".
        evoked = sorted(_names(r.id for r in _rolesets_of(word, lexicon)), key=len)[:1]
        raise _unknown(word, "--sense", _names(_senses(lexicon)), evoked)


def senses_like(word: str) -> set[str]:
    """The senses that share a VerbNet class or a FrameNet frame with one of the word's."""
    lexicon = _lexicon()
    if not any(roleset.classes for roleset in lexicon.values()):
        cause = "needs the frames' links to VerbNet and FrameNet"
        raise RaysrlError(f"--like: {cause}; run `raysrl data fetch --frames-only` to get them")
    check_verb(word, "--like")
    rolesets = _rolesets_of(word, lexicon)
    classes = {name for roleset in rolesets for name in roleset.classes}
    linked = (roleset for roleset in lexicon.values() if not classes.isdisjoint(roleset.classes))
    return {roleset.id for roleset in (*rolesets, *linked)}


def _rolesets_of(word: str, lexicon: Lexicon) -> list[Roleset]:
    lemmas, senses = lemmas_of(word)
    names = {lemma.replace(" ", "_") for lemma in lemmas}
    return [
        roleset
        for roleset in lexicon.values()
        if roleset.id in senses or any(alias.words.lower() in names for alias in roleset.aliases)
    ]


def _lexicon() -> Lexicon:
    return (is_lexicon_fetched() and lexicon_if_fetched()) or {}


def _senses(lexicon: Lexicon) -> list[str]:
    """The lexicon's senses, and the starter's, which need no download."""
    return [*lexicon, *filter(None, _packaged()["senses"])]


@cache
def _packaged() -> dict[str, Any]:
    """The starter's inventory: its `senses`, and the `entries` of the words that evoke them."""
    return json.loads((STARTER / "senses.json").read_bytes())


def _names(senses: Iterable[str]) -> set[str]:
    """Each sense in lower case, with its number and without."""
    lowered = set(map(str.lower, senses))
    return lowered | {sense.rpartition(".")[0] or sense for sense in lowered}


def _unknown(word: str, option: str, known: set[str], likely: Iterable[str] = ()) -> RaysrlError:
    typed = "_".join(word.lower().split())
    is_sense = bool(_SENSE.fullmatch(typed))
    choices = sorted(name for name in known if bool(_SENSE.fullmatch(name)) == is_sense)
    bases = [base for base, _ in base_forms(typed)] + [spelling_key(typed)]
    nearest = [*likely, *(base for base in bases if base in known)]
    nearest += difflib.get_close_matches(typed[:100], choices, _MOST_SUGGESTIONS)
    suggestions = list(dict.fromkeys(nearest))[:_MOST_SUGGESTIONS]
    advice = f"; did you mean {' or '.join(suggestions)}?" if suggestions else ""
    return RaysrlError(
        f"{option} {word}: the lexicon has no such {'sense' if is_sense else 'word'}{advice}"
    )
