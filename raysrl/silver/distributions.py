"""How often each role, sense and level of confidence occurs."""

from collections import Counter

import numpy as np

from raysrl.core.columns import Coded, Frames

Distributions = dict[str, Counter[str]]


def empty_distributions() -> Distributions:
    return {name: Counter() for name in ("roles", "senses", "confidence")}


def distributions_of(frames: Frames) -> Distributions:
    tenths = np.minimum(9, (10 * frames.arguments.scores).astype(int))
    confidence = Coded([f"0.{tenth}" for tenth in range(10)], tenths)
    counted = empty_distributions()
    for name, (values, codes) in zip(
        counted, (frames.arguments.roles, frames.senses, confidence), strict=True
    ):
        for code, count in zip(*np.unique(codes, return_counts=True), strict=True):
            counted[name][values[code] or "none"] += int(count)
    return counted
