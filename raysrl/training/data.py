"""What a recipe learns from: gold and silver data, the lexicon, and any earlier bundle."""

import hashlib
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from itertools import chain
from typing import Any

from raysrl.annotations.corpus.overlap import HeldOutText
from raysrl.annotations.corpus.sampling import (
    held_out_share,
    sample_predicates,
    sample_words,
    words_in,
)
from raysrl.annotations.corpus.splits import is_split, load_gold, load_lexicon
from raysrl.annotations.formats.gold_json import gold_to_json
from raysrl.core.annotation import GoldSentence
from raysrl.core.errors import RaysrlError
from raysrl.core.lexicon import Lexicon, lexicon_to_json
from raysrl.evaluation.evaluate import Given
from raysrl.inference.bundle import Bundle, StoredBundle
from raysrl.inference.locating import locate_bundle
from raysrl.models.contract import Abilities
from raysrl.silver.parts import Part, list_parts
from raysrl.training.imputation import imputed, parsed
from raysrl.training.recipe import Recipe
from raysrl.training.silver_references import silver_documents

Splits = dict[str, list[GoldSentence]]

# Runs with different seeds are chosen on the same sample of dev.
_DEV_SEED = 0


@dataclass(frozen=True)
class SilverData:
    """Where the rows are, what made them, and the text that must not be learned from."""

    parts: list[Part]
    records: list[dict[str, Any]]
    held_out: HeldOutText


@dataclass(frozen=True)
class TrainingData:
    """A run's data. An epoch shows the `shares` of `train`. `general` is from `compare_on`."""

    train: Splits
    dev: list[GoldSentence]
    digest: str
    silver: SilverData | None
    start: Bundle | None
    shares: dict[str, float] = field(default_factory=dict)
    dev_name: str = "dev"
    general: Splits = field(default_factory=dict)

    def all_training(self) -> list[GoldSentence]:
        return list(chain(*self.train.values()))

    def calibration(self) -> list[GoldSentence]:
        """The gold that scores are calibrated on: dev, and general text, as dev may be small."""
        return list(chain(self.dev, *self.general.values()))


def load_data(
    recipe: Recipe,
    read_gold: Callable[[str], list[GoldSentence]] = load_gold,
    read_lexicon: Callable[[tuple[str, ...]], Lexicon] = load_lexicon,
    locate: Callable[[str], StoredBundle] = locate_bundle,
) -> tuple[TrainingData, Lexicon]:
    train, shares = {name: read_gold(name) for name in sorted(recipe.train)}, dict(recipe.train)
    train, dev = (train, read_gold(recipe.dev)) if recipe.dev else _held_out(train, recipe.hold_out)
    lexicon = read_lexicon(recipe.lexicon_sources())
    start = locate(recipe.start_from).load() if recipe.start_from else None
    general = {name: read_gold(name) for name in recipe.compare_on}
    excluded = list(chain(*map(read_gold, recipe.held_out())))
    scored = list(chain(dev, excluded, *general.values()))
    silver = None
    if recipe.silver.data:
        silver = SilverData(*list_parts(recipe.silver.data), _text_of(scored))
    if recipe.sample:
        train = _sampled(train, recipe.sample, recipe.seed)
    if recipe.dev_sample:
        dev = sample_predicates(dev, recipe.dev_sample, _DEV_SEED)
    shown = sum(shares[name] * words_in(golds) for name, golds in train.items())
    for name in sorted(recipe.rehearse.keys() - train.keys()):
        words = recipe.rehearse[name] * shown
        train[name] = _rehearsed(read_gold(name), words * recipe.epochs, scored, recipe.seed)
        shares[name] = min(1, words / max(1, words_in(train[name])))

    for location, share in recipe.silver.references.items():
        train[location], shares[location] = silver_documents(location, _text_of(scored)), share

    # Taken before any model labels the data, since its answers may differ a little between CPUs.
    digest = hashlib.sha256(lexicon_to_json(lexicon).encode())
    for golds in (*train.values(), dev):
        digest.update("".join(map(gold_to_json, golds)).encode())
    for record in silver.records if silver else ():
        digest.update(record["digest"].encode())
    for gold in scored if silver else ():
        digest.update(gold.sentence.text.encode(errors="replace"))
    digest.update(start.digest.encode() if start else b"")
    dev_name = recipe.dev or f"{len(dev):,} sentences held out of {', '.join(recipe.train)}"
    train = imputed(train)
    if _learns_references(recipe, start):
        train = parsed(train, start)
    data = TrainingData(train, dev, digest.hexdigest(), silver, start, shares, dev_name, general)
    return data, lexicon


def dev_given(data: TrainingData, abilities: Abilities) -> Given:
    """How much gold the model is shown on dev. One trained on a sample is given predicates."""
    if not abilities.finds_predicates:
        return "senses"
    return "words" if any(g.marks_every_predicate for g in data.all_training()) else "predicates"


def _learns_references(recipe: Recipe, start: Bundle | None) -> bool:
    if recipe.train_only:
        return "references" in recipe.train_only
    is_kept = start is not None and "references" in start.spec.abilities.layers
    return is_kept or getattr(recipe.model, "references", False)


def _rehearsed(
    golds: list[GoldSentence], words: float, scored: list[GoldSentence], seed: int
) -> list[GoldSentence]:
    """General gold that is shown beside the user's, so that a model does not forget it."""
    held_out = _text_of(scored)
    return sample_words(golds, words, seed, lambda gold: not held_out.overlaps(gold.sentence))


def _held_out(train: Splits, share: float) -> tuple[Splits, list[GoldSentence]]:
    """What is left to train on, and a dev set from the user's own files, if there are any."""
    names = [name for name in train if not is_split(name)] or list(train)
    dev = held_out_share([gold for name in names for gold in train[name]], share)
    held = {id(gold) for gold in dev}
    left = {name: [gold for gold in golds if id(gold) not in held] for name, golds in train.items()}
    if not all(any(g.sentence.frames for g in golds) for golds in (dev, chain(*left.values()))):
        cause = f"{', '.join(names)} has too few different sentences with frames to hold any out"
        raise RaysrlError(f"train: {cause}; add sentences, or give dev=FILE")
    return left, dev


def _text_of(golds: Sequence[GoldSentence]) -> HeldOutText:
    return HeldOutText(gold.sentence for gold in golds)


def _sampled(train: Splits, count: int, seed: int) -> Splits:
    """A sample of `count` predicates, drawn from each split in proportion to its size."""
    sampled, left = {}, sum(map(_predicates_in, train.values()))
    for name, golds in train.items():
        share = round(count * _predicates_in(golds) / max(1, left))
        sampled[name] = sample_predicates(golds, share, seed)
        count, left = count - share, left - _predicates_in(golds)
    return sampled


def _predicates_in(golds: Sequence[GoldSentence]) -> int:
    return sum(len(gold.sentence.frames) for gold in golds)
