"""What a recipe learns from: gold and silver data, the lexicon, and any earlier bundle."""

import hashlib
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any

from raysrl.annotation import GoldSentence, with_frames
from raysrl.corpus.overlap import HeldOutText
from raysrl.corpus.sampling import sample_predicates
from raysrl.corpus.splits import load_gold, load_lexicon
from raysrl.evaluation.evaluate import Given
from raysrl.formats.gold_json import gold_to_json
from raysrl.inference.bundle import Bundle, StoredBundle
from raysrl.lexicon import Lexicon, lexicon_to_json
from raysrl.models.contract import Abilities
from raysrl.silver.parts import Part, list_parts
from raysrl.storage.addresses import address_of
from raysrl.training.recipe import Recipe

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
    train: dict[str, list[GoldSentence]]
    dev: list[GoldSentence]
    digest: str
    silver: SilverData | None
    start: Bundle | None

    def all_training(self) -> list[GoldSentence]:
        return [gold for split in self.train.values() for gold in split]


def load_data(
    recipe: Recipe,
    read_gold: Callable[[str], list[GoldSentence]] = load_gold,
    read_lexicon: Callable[[tuple[str, ...]], Lexicon] = load_lexicon,
) -> tuple[TrainingData, Lexicon]:
    train = {name: list(map(_with_kinds, read_gold(name))) for name in sorted(recipe.train)}
    dev, lexicon = read_gold(recipe.dev), read_lexicon(recipe.lexicon_sources())
    silver = None
    if recipe.silver.data:
        splits = map(read_gold, recipe.held_out())
        held_out = HeldOutText(gold.sentence for golds in (dev, *splits) for gold in golds)
        silver = SilverData(*list_parts(recipe.silver.data), held_out)
    if recipe.sample:
        train = _sampled(train, recipe.sample, recipe.seed)
    if recipe.dev_sample:
        dev = sample_predicates(dev, recipe.dev_sample, _DEV_SEED)
    digest = hashlib.sha256(lexicon_to_json(lexicon).encode())
    for golds in (*train.values(), dev):
        digest.update("".join(map(gold_to_json, golds)).encode())
    for record in silver.records if silver else ():
        digest.update(record["digest"].encode())
    start = StoredBundle.at(address_of(recipe.start_from)).load() if recipe.start_from else None
    digest.update(start.digest.encode() if start else b"")
    return TrainingData(train, dev, digest.hexdigest(), silver, start), lexicon


def dev_given(data: TrainingData, abilities: Abilities) -> Given:
    """What dev scores may be told. A sample has no words known not to be predicates."""
    if not abilities.finds_predicates:
        return "senses"
    return "words" if any(g.marks_every_predicate for g in data.all_training()) else "predicates"


def _with_kinds(gold: GoldSentence) -> GoldSentence:
    """Running text whose file does not say which kind a predicate is counts it as a verb."""
    frames = gold.sentence.frames
    if not gold.marks_every_predicate or all(frame.kind for frame in frames):
        return gold
    kinded = [replace(frame, kind=frame.kind or "verb") for frame in frames]
    return replace(gold, sentence=with_frames(gold.sentence, kinded))


def _sampled(
    train: dict[str, list[GoldSentence]], count: int, seed: int
) -> dict[str, list[GoldSentence]]:
    """Each split gives its share of the predicates."""
    sampled, left = {}, sum(map(_predicates_in, train.values()))
    for name, golds in train.items():
        share = round(count * _predicates_in(golds) / max(1, left))
        sampled[name] = sample_predicates(golds, share, seed)
        count, left = count - share, left - _predicates_in(golds)
    return sampled


def _predicates_in(golds: Sequence[GoldSentence]) -> int:
    return sum(len(gold.sentence.frames) for gold in golds)
