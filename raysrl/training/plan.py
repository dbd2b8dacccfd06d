"""The order in which training shows its data, and where it stops to score on dev."""

import math
import random
from collections.abc import Callable
from itertools import accumulate, chain, islice
from typing import Any, NamedTuple

from raysrl.core.errors import RaysrlError
from raysrl.models.contract import Batcher
from raysrl.training.data import TrainingData
from raysrl.training.recipe import Recipe

Batch = list[Any]


class Round(NamedTuple):
    """The global batches between two scores on dev, and the epochs that are done after them.

    An empty batch stands for the next one of silver data.
    """

    batches: list[Batch]
    epoch: float


def plan_rounds(recipe: Recipe, data: TrainingData, batcher: Batcher) -> list[Round]:
    epochs = _plan_epochs(recipe, data, batcher)
    if data.silver:
        epochs = _with_silver(epochs, recipe)
    if recipe.max_steps is not None:
        starts = accumulate(map(len, epochs), initial=0)
        room = [recipe.max_steps - start for start in starts]
        epochs = [epoch[:left] for epoch, left in zip(epochs, room, strict=False) if left > 0]
    if recipe.eval_steps is None:
        return [Round(batches, number) for number, batches in enumerate(epochs, 1)]
    batches, size = [batch for epoch in epochs for batch in epoch], recipe.eval_steps
    return [
        Round(batches[start : start + size], min(start + size, len(batches)) / len(epochs[0]))
        for start in range(0, len(batches), size)
    ]


def _plan_epochs(recipe: Recipe, data: TrainingData, batcher: Batcher) -> list[list[Batch]]:
    """Each epoch's batches. They depend on the seed, and not on the number of workers."""
    generator = random.Random(recipe.seed)
    shuffled = {
        split: [(batcher.pieces_in(item), item) for item in generator.sample(items, len(items))]
        for split, golds in data.train.items()
        if (items := batcher.items(golds))
    }
    if not shuffled:
        raise RaysrlError("train: holds nothing that this model can learn from")
    epochs: list[list[Batch]] = []
    for epoch in range(recipe.epochs):
        shown = []
        for split, sized in shuffled.items():
            # A split shown in part goes on where the last epoch stopped, so all of it is seen.
            count = max(1, round(data.shares[split] * len(sized)))
            shown += [sized[(epoch * count + index) % len(sized)] for index in range(count)]
        epochs.append(shuffled_batches(shown, recipe, batcher.words_in, generator))
        if sum(map(len, epochs)) >= (recipe.max_steps or math.inf):
            break
    return epochs


def shuffled_batches(
    sized: list[tuple[int, Any]],
    recipe: Recipe,
    words_in: Callable[[Any], int],
    generator: random.Random,
) -> list[Batch]:
    """Batches of items of like size, in random order. `sized` has (word pieces, item) pairs."""
    # Like sizes waste little on padding; jitter varies the batches from epoch to epoch.
    items = [item for _, item in sorted(sized, key=lambda e: e[0] * generator.uniform(1, 1.05))]
    if recipe.batch_examples:
        batches = _batches(items, recipe.batch_examples, lambda _: 1)
    else:
        batches = _batches(items, recipe.batch_words, words_in)
    generator.shuffle(batches)
    return batches


def _with_silver(epochs: list[list[Batch]], recipe: Recipe) -> list[list[Batch]]:
    """The epochs with silver batches added. The schedule changes only their order."""
    silver: list[list[Batch]] = [[[]] * math.ceil(recipe.silver.weight * len(e)) for e in epochs]
    joined = [first + second for first, second in zip(silver, epochs, strict=True)]
    if recipe.silver.schedule == "mixed":
        generator = random.Random(recipe.seed)
        return [generator.sample(epoch, len(epoch)) for epoch in joined]
    in_order = chain(*silver, *epochs)
    return [list(islice(in_order, len(epoch))) for epoch in joined]


def _batches(items: list[Any], enough: int, size_of: Callable[[Any], int]) -> list[Batch]:
    batches: list[Batch] = []
    size = enough
    for item in items:
        if size >= enough:
            batches.append([])
            size = 0
        batches[-1].append(item)
        size += size_of(item)
    return batches
