"""Gold data by name, such as `ewt:dev`."""

from collections.abc import Collection, Iterable
from itertools import chain

from raysrl.annotations.corpus import sense_examples, store, toy
from raysrl.annotations.corpus.own_files import read_gold_files
from raysrl.annotations.corpus.own_frames import read_frames
from raysrl.annotations.corpus.sampling import rated_predicates
from raysrl.core.annotation import GoldSentence
from raysrl.core.errors import RaysrlError
from raysrl.core.lexicon import Lexicon, merged

SPLITS = (*store.SPLITS, *store.PRONOUN_SPLITS, *sense_examples.SPLITS, *toy.SPLITS)
HELD_OUT = ("ewt:gate", "ewt:test", "gum:test", "gap:test", "toy:gate")
OPEN_LEXICON = "frames:lexicon"

_CORPORA = tuple({f"{name.partition(':')[0]}:" for name in SPLITS})


def is_split(name: str) -> bool:
    """Whether it is meant as one of our names, and not as a path."""
    return name.startswith(_CORPORA)


def check_trainable(name: str) -> None:
    split = _parts(name)[0]
    if split in HELD_OUT:
        raise ValueError(f"{split} is held out: nothing trains or tunes on it")
    if is_split(name) and split not in SPLITS:
        usable = ", ".join(known for known in SPLITS if known not in HELD_OUT)
        raise ValueError(f"no split is called {split}; choose from {usable}")


def load_split(name: str) -> list[GoldSentence]:
    """`ewt:test:email` keeps one genre, and `ewt:train:-email` all but that one.

    `ewt:train:rated` keeps the predicates that have proto-role ratings.
    """
    split, genre = _parts(name)
    if split not in SPLITS:
        raise RaysrlError(f"{name}: no such split; choose from {', '.join(SPLITS)}")
    if split in sense_examples.SPLITS:
        golds = sense_examples.sense_split(split)
    else:
        golds = toy.toy_split(split) if split in toy.SPLITS else store.read_split(split)
    if not genre:
        return golds
    if genre == "rated":
        return rated_predicates(golds)
    named, keep = genre.removeprefix("-"), not genre.startswith("-")
    genres = sorted({gold.document.partition("/")[0] for gold in golds if "/" in gold.document})
    if named not in genres:
        raise RaysrlError(f"{name}: no such genre; choose from {', '.join(genres) or 'none'}")
    return [gold for gold in golds if gold.document.startswith(f"{named}/") == keep]


def load_gold(name: str) -> list[GoldSentence]:
    """A split, or the user's own file or folder."""
    return load_split(name) if is_split(name) else read_gold_files(name)


def needs_corpus(names: Iterable[str]) -> bool:
    users = (*store.SPLITS, *sense_examples.SPLITS, OPEN_LEXICON)
    return any(_parts(name)[0] in users for name in names)


def pronoun_corpora(names: Iterable[str]) -> list[str]:
    """Which of `gum`, `litbank` and `gap` these sources draw on."""
    splits = {_parts(name)[0] for name in names}.intersection(store.PRONOUN_SPLITS)
    return sorted({split.partition(":")[0] for split in splits})


def held_out_beside(names: Collection[str]) -> list[str]:
    """The splits that are scored on, in each of our corpora that these sources draw on."""
    corpora = ("ewt:",) * needs_corpus(names) + ("toy:",) * any(n.startswith("toy:") for n in names)
    corpora += tuple(f"{corpus}:" for corpus in pronoun_corpora(names))
    return [s for s in SPLITS if s.startswith(corpora) and (s in HELD_OUT or s.endswith(":dev"))]


def load_lexicon(sources: Iterable[str]) -> Lexicon:
    """Each source is the user's frames, or a split that stands for those it was annotated with.

    A sense is looked up in each in turn.
    """
    lexicons = []
    for source in dict.fromkeys(OPEN_LEXICON if needs_corpus([s]) else s for s in sources):
        if source == OPEN_LEXICON:
            lexicons.append(store.read_lexicon())
        elif not pronoun_corpora([source]):
            lexicons.append(toy.toy_lexicon() if is_split(source) else read_frames(source))
    return merged(chain.from_iterable(lexicon.values() for lexicon in lexicons))


def _parts(name: str) -> tuple[str, str]:
    corpus, _, rest = name.partition(":")
    split, _, genre = rest.partition(":")
    return f"{corpus}:{split}", genre
