"""The proto-role properties that the training data rates."""

from collections import Counter
from collections.abc import Sequence

from raysrl.core.annotation import GoldSentence


def rated_properties(
    training: Sequence[GoldSentence], threshold: float
) -> tuple[list[str], list[str]]:
    """Every property, and those that most pairs have, which are the majority baseline's answer."""
    votes: Counter[str] = Counter()
    for gold in training:
        for pair in gold.rated_pairs:
            votes.update({p: 1 if r >= threshold else -1 for p, r in pair.ratings.items()})
    return sorted(votes), sorted(name for name, lead in votes.items() if lead > 0)
