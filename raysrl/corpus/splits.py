"""Gold data by name, such as `ewt:dev`."""

from collections.abc import Iterable

from raysrl.annotation import GoldSentence
from raysrl.corpus import store, toy
from raysrl.errors import RaysrlError
from raysrl.formats.jsonl import read_gold_jsonl
from raysrl.lexicon import Lexicon, Roleset
from raysrl.storage.addresses import address_of, store_of

SPLITS = (*store.SPLITS, *toy.SPLITS)
HELD_OUT = ("ewt:gate", "ewt:test", "toy:gate")


def load_split(name: str) -> list[GoldSentence]:
    if name not in SPLITS:
        raise RaysrlError(f"{name}: no such split; choose from {', '.join(SPLITS)}")
    return toy.toy_split(name) if name in toy.SPLITS else store.read_split(name)


def load_gold(name: str) -> list[GoldSentence]:
    """A split, or the user's own JSONL file."""
    if name in SPLITS:
        return load_split(name)
    address = address_of(name)
    file = store_of(address).find(address)
    if file is None:
        raise RaysrlError(f"{name}: no such file, and not a split ({', '.join(SPLITS)})")
    with store_of(address).open(file) as stream:
        golds = list(read_gold_jsonl(stream, name))
    if not golds:
        raise RaysrlError(f"{name}: holds no sentences")
    return golds


def needs_corpus(splits: Iterable[str]) -> bool:
    return any(name in store.SPLITS for name in splits)


def load_lexicon(splits: Iterable[str]) -> Lexicon:
    """The rolesets that these splits were annotated against."""
    readers = dict.fromkeys(
        toy.toy_lexicon if name in toy.SPLITS else store.read_lexicon for name in splits
    )
    lexicon: dict[str, Roleset] = {}
    for read in readers:
        lexicon.update(read())
    return lexicon
