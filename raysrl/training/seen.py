"""Which sentences a model trained on, so that it is never judged on them.

Anyone who has a checksum can test a guessed sentence against it. A bundle may be shared, so it
holds the checksums of the public splits alone. The rest stay with the training run.
"""

from itertools import chain

from raysrl.annotations.corpus.overlap import SeenSentences
from raysrl.annotations.corpus.splits import is_split
from raysrl.training.checkpoint import History
from raysrl.training.data import TrainingData
from raysrl.training.lineage import bundled_checksums, has_only_public_checksums
from raysrl.training.recipe import Recipe
from raysrl.training.silver_stream import silver_seen


def public_checksums(data: TrainingData) -> SeenSentences:
    """Those that the bundle holds."""
    splits = [golds for name, golds in data.train.items() if is_split(name)]
    seen = SeenSentences.of(gold.sentence for gold in chain(*splits))
    if data.start and has_only_public_checksums(data.start):
        return seen | bundled_checksums(data.start)
    return seen


def run_checksums(recipe: Recipe, data: TrainingData, history: History) -> SeenSentences:
    """Those of all this run's gold and silver, and those in the bundle that it started from."""
    gold = (gold.sentence for gold in data.all_training())
    seen = SeenSentences.of(chain(gold, silver_seen(recipe, data, history)))
    return seen | bundled_checksums(data.start) if data.start else seen
