"""A recipe's gold data, and the order in which it is shown."""

import hashlib
import random
from collections.abc import Callable
from dataclasses import dataclass

from raysrl.annotation import GoldSentence
from raysrl.corpus.splits import load_lexicon, load_split
from raysrl.formats.gold_json import gold_to_json
from raysrl.lexicon import Lexicon, lexicon_to_json
from raysrl.training.recipe import Recipe


@dataclass(frozen=True)
class TrainingData:
    train: dict[str, list[GoldSentence]]
    dev: list[GoldSentence]
    digest: str

    def all_training(self) -> list[GoldSentence]:
        return [gold for split in self.train.values() for gold in split]


def load_data(recipe: Recipe) -> tuple[TrainingData, Lexicon]:
    train = {split: load_split(split) for split in sorted(recipe.train)}
    dev, lexicon = load_split(recipe.dev), load_lexicon(train)
    digest = hashlib.sha256(lexicon_to_json(lexicon).encode())
    for golds in (*train.values(), dev):
        digest.update("".join(map(gold_to_json, golds)).encode())
    return TrainingData(train, dev, digest.hexdigest()), lexicon


def plan_epochs(
    recipe: Recipe, data: TrainingData, size: Callable[[GoldSentence], int]
) -> list[list[list[GoldSentence]]]:
    """Every epoch's global batches. They depend on the seed, and not on the number of workers."""
    generator = random.Random(recipe.seed)
    shuffled = {split: generator.sample(golds, len(golds)) for split, golds in data.train.items()}
    epochs: list[list[list[GoldSentence]]] = []
    for epoch in range(recipe.epochs):
        shown = []
        for split, golds in shuffled.items():
            # A split shown in part goes on where the last epoch stopped, so all of it is seen.
            count = max(1, round(recipe.train[split] * len(golds)))
            shown += [golds[(epoch * count + index) % len(golds)] for index in range(count)]
        # Like sizes waste little on padding; the noise changes a sentence's company each epoch.
        shown.sort(key=lambda gold: size(gold) * generator.uniform(1, 1.05))
        batches = _batches(shown, recipe.batch_words)
        generator.shuffle(batches)
        if recipe.max_steps is not None:
            batches = batches[: recipe.max_steps - sum(map(len, epochs))]
        if not batches:
            break
        epochs.append(batches)
    return epochs


def _batches(golds: list[GoldSentence], batch_words: int) -> list[list[GoldSentence]]:
    batches: list[list[GoldSentence]] = []
    words = batch_words
    for gold in golds:
        if words >= batch_words:
            batches.append([])
            words = 0
        batches[-1].append(gold)
        words += len(gold.sentence.tokens)
    return batches
