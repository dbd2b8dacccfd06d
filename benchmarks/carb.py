"""CaRB's scorer for open information extraction (Bhardwaj, Aggarwal and Mausam, 2019)."""

import re
import string
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

_FORMS_OF_BE = frozenset("be is am are was were been being".split())
# Under these, the order of the speaker and what was said does not count.
_SAYING = ("said", "told", "added", "adds", "says")
_BRACKETS = {"-LRB-": "(", "-RRB-": ")", "-LSB-": "[", "-RSB-": "]", "-LCB-": "{", "-RCB-": "}"}
_NOT_COMPARED = re.compile(f"[ {re.escape(string.punctuation)}]")


class Extraction(NamedTuple):
    relation: str
    arguments: Sequence[str]
    confidence: float = 1.0


class CarbScores(NamedTuple):
    """Percentages, at the threshold of confidence that gives the best F1."""

    precision: float
    recall: float
    f1: float
    threshold: float


Extractions = Mapping[str, Sequence[Extraction]]


def read_gold(lines: Iterable[str]) -> dict[str, list[Extraction]]:
    """The tuples of each sentence, from lines of a sentence, a relation and arguments."""
    gold: dict[str, list[Extraction]] = {}
    for line in lines:
        sentence, relation, *arguments = line.strip().split("\t")
        kept = [argument.strip() for argument in arguments if "C: " not in argument]
        gold.setdefault(sentence.strip(), []).append(Extraction(relation.strip(), kept))
    return gold


def carb_scores(gold: Extractions, system: Extractions) -> CarbScores:
    """Both map a sentence's text to its tuples."""
    gold, system = ({_key(s): found for s, found in side.items()} for side in (gold, system))
    # What each threshold adds to precision's sum, to the count of tuples, and to recall's sum.
    gains: dict[float, list[float]] = {}
    for sentence, expected in gold.items():
        found = sorted(system.get(sentence, ()), key=lambda tuple_: -tuple_.confidence)
        matches = [[_match(wanted, given) for given in found] for wanted in expected]
        before = (0.0, 0, 0.0)
        for count, extraction in enumerate(found, 1):
            if count < len(found) and found[count].confidence == extraction.confidence:
                continue
            recall = sum(max(pair[1] for pair in row[:count]) for row in matches)
            sums = (_one_to_one(matches, count), count, recall)
            gain = gains.setdefault(extraction.confidence, [0, 0, 0])
            gain[:] = (
                total + new - old for total, new, old in zip(gain, sums, before, strict=True)
            )
            before = sums
    best, totals = CarbScores(0, 0, 0, 1), [0.0, 0.0, 0.0]
    gold_count = sum(map(len, gold.values()))
    for threshold in sorted(gains, reverse=True):
        totals = [total + gain for total, gain in zip(totals, gains[threshold], strict=True)]
        precision, recall = 100 * totals[0] / totals[1], 100 * totals[2] / gold_count
        f1 = 2 * precision * recall / (precision + recall or 1)
        if f1 > best.f1:
            best = CarbScores(precision, recall, f1, threshold)
    return best


def _key(sentence: str) -> str:
    for name, bracket in _BRACKETS.items():
        sentence = sentence.replace(name, bracket)
    return _NOT_COMPARED.sub("", sentence)


def _one_to_one(matches: list[list[tuple[float, float]]], count: int) -> float:
    """The sum of precisions when the best remaining pair is matched, again and again."""
    pairs = [(-row[j][0], i, j) for i, row in enumerate(matches) for j in range(count)]
    total, rows, columns = 0.0, set(), set()
    for negated_precision, row, column in sorted(pairs):
        if row not in rows and column not in columns:
            total -= negated_precision
            rows.add(row)
            columns.add(column)
    return total


def _match(gold: Extraction, system: Extraction) -> tuple[float, float]:
    """The precision and recall of one tuple's words against another's."""
    wanted, given = _binary(gold.arguments), _binary(system.arguments)
    straight = _overlap(gold.relation, wanted, system.relation, given)
    if len(given) == 2 and any(verb in gold.relation for verb in _SAYING):
        return max(straight, _overlap(gold.relation, wanted, system.relation, given[::-1]))
    return straight


def _binary(arguments: Sequence[str]) -> list[str]:
    return [arguments[0], " ".join(arguments[1:])] if len(arguments) > 1 else list(arguments)


def _overlap(
    gold_relation: str, gold_arguments: list[str], relation: str, arguments: list[str]
) -> tuple[float, float]:
    wanted, given = Counter(gold_relation.split()), Counter(relation.split())
    shared = (wanted & given).total()
    shared += "be" in given - wanted and not _FORMS_OF_BE.isdisjoint(wanted)
    if not shared or len(arguments) < len(gold_arguments):
        return 0, 0
    gold_size, size = wanted.total(), given.total()
    for gold_argument, argument in zip(gold_arguments, arguments, strict=False):
        wanted, given = Counter(gold_argument.split()), Counter(argument.split())
        shared += (wanted & given).total()
        gold_size, size = gold_size + wanted.total(), size + given.total()
    return shared / size, shared / gold_size
