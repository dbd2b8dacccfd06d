import math
import random

import pytest
from ray.tune.search import Searcher

from raysrl.cluster.searcher import SCORE, BinarySearcher
from raysrl.training.sweeps.space import Range


def line_of(size, **settings):
    return {"x": Range(low=0, high=size - 1, integer=True, **settings)}


def search(ranges, score, seeds=1, start=None, restore_at=None):
    """The winners, and each round's points. A score of None is a failure."""
    start = start or dict.fromkeys(ranges, 0)
    searcher, rounds = BinarySearcher(ranges, start, seeds), []
    while True:
        if restore_at:
            searcher.suggest("lost in the restart")
            searcher.save(restore_at)
            (searcher := BinarySearcher(ranges, start, seeds)).restore(restore_at)
        running = []
        while isinstance(config := searcher.suggest(str(len(running))), dict):
            running.append(config)
        if not running:
            assert config == Searcher.FINISHED
            tried = [str(config) for each in rounds for config in each]
            assert len(set(tried)) == len(tried)
            return searcher.progress().values, rounds
        for name, config in reversed(list(enumerate(running))):
            found = score(**config["values"], **({"repeat": config["repeat"]} if seeds > 1 else {}))
            searcher.on_trial_complete(str(name), {SCORE: found}, error=found is None)
        rounds.append(running)


def one_peaked(generator, size):
    """Heights that rise to a peak, at an edge or not and flat or not, and then fall."""
    first = generator.choice([0, size - 1, generator.randrange(size)])
    last = generator.choice([first, generator.randrange(first, size)])
    heights = [0.0] * size
    for place in [*range(first - 1, -1, -1), *range(last + 1, size)]:
        heights[place] = heights[place + (1 if place < first else -1)] - generator.uniform(0.01, 1)
    return heights


@pytest.mark.parametrize("seed", range(40))
def test_it_finds_the_first_of_the_best_in_logarithmic_trials_and_after_a_restore(seed):
    generator = random.Random(seed)
    size = generator.choice([2, 3, generator.randint(4, 40), 1000])
    heights, tolerance = one_peaked(generator, size), generator.choice([0, 2])
    ranges = line_of(size, tolerance=tolerance)
    winners, rounds = search(ranges, lambda x: heights[x])
    assert winners["x"] == next(x for x, height in enumerate(heights) if height >= -tolerance)
    assert sum(map(len, rounds)) <= (3 if tolerance else 2) * math.log2(size) + 3
    assert len(rounds[0]) == 2
    assert search(ranges, lambda x: heights[x], restore_at="state") == (winners, rounds)


@pytest.mark.parametrize(
    ("score", "best"),
    [
        (lambda x: max(0, x - 900), 999),
        (lambda x: max(0, 50 - x), 0),
        (lambda x: min(x, 100), 100),
        (lambda x: 7, 0),
        (lambda x: -abs(x - 499.5), 499),
        (lambda x: -(abs(x - 870) // 50), 821),
        (lambda x: max(0, 150 - abs(x - 800)), 800),
    ],
    ids=["floor, rise", "fall, floor", "level top", "flat", "even", "stairs", "floors both sides"],
)
def test_flat_stretches_do_not_mislead_it(score, best):
    winners, rounds = search(line_of(1000), score)
    assert winners["x"] == best
    assert sum(map(len, rounds)) <= 25


def test_scales_and_resolutions_give_the_stated_values():
    widths = Range(low=2, high=768, scale="log", integer=True)
    assert widths.grid == [2, 4, 8, 16, 32, 64, 128, 256, 512, 768]
    assert Range(low=0.2, high=0.3, resolution=0.02).grid == [0.2, 0.22, 0.24, 0.26, 0.28, 0.3]
    rates = {"x": Range(low=1e-5, high=1, scale="log", resolution=1.1)}
    assert search(rates, lambda x: -abs(math.log(x / 3e-3)))[0]["x"] == pytest.approx(
        3e-3, rel=0.05
    )


def test_a_later_field_keeps_the_winner_before_it():
    ranges = {"x": line_of(30)["x"], "y": line_of(30)["x"]}
    winners, rounds = search(
        ranges, lambda x, y: -abs(x - 7) - abs(y - 2 * x) / 9, start={"x": 0, "y": 9}
    )
    assert winners == {"x": 7, "y": 14}
    assert all(each["values"]["y"] == 9 or each["values"]["x"] == 7 for r in rounds for each in r)


def test_seeds_are_averaged():
    def score(x, repeat):
        return -((x - (10, 30)[repeat]) ** 2)

    assert search(line_of(50), score, seeds=2)[0] == {"x": 20}


def test_failures_neither_stall_nor_mislead_it():
    for broken in range(0, 100, 3):
        winners, _ = search(
            line_of(100), lambda x, broken=broken: None if x == broken else -abs(x - 70)
        )
        assert winners == {"x": 70}
    winners, rounds = search(line_of(1000), lambda x: x if x <= 600 else None)
    assert (winners, sum(map(len, rounds)) < 40) == ({"x": 600}, True)
    assert sum(map(len, search(line_of(1000), lambda x: None)[1])) < 30
