"""Gold data by name, such as `ewt:dev`."""

from collections.abc import Iterable

from raysrl.annotation import GoldSentence
from raysrl.corpus import store, toy
from raysrl.errors import RaysrlError
from raysrl.lexicon import Lexicon, Roleset

SPLITS = (*store.SPLITS, *toy.SPLITS)
HELD_OUT = ("ewt:gate", "ewt:test")


def load_split(name: str) -> list[GoldSentence]:
    if name not in SPLITS:
        raise RaysrlError(f"{name}: no such split; choose from {', '.join(SPLITS)}")
    return toy.toy_split(name) if name in toy.SPLITS else store.read_split(name)


def load_lexicon(splits: Iterable[str]) -> Lexicon:
    """The rolesets that these splits were annotated against."""
    readers = dict.fromkeys(
        toy.toy_lexicon if name in toy.SPLITS else store.read_lexicon for name in splits
    )
    lexicon: dict[str, Roleset] = {}
    for read in readers:
        lexicon.update(read())
    return lexicon
