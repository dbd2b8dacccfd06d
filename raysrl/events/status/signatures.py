"""Reads signatures.tsv: what each embedding word commits the writer to."""

from collections.abc import Iterator
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

from raysrl.core.annotation import Frame
from raysrl.events.status.stance import STATUSES, Effect

_PRESUPPOSING = frozenset(STATUSES) - {"reported"}
_EFFECTS = {status: Effect(status) for status in STATUSES} | {
    "true": Effect("asserted"),
    "false": Effect("asserted", negated=True),
    "fact": Effect("asserted", survives=_PRESUPPOSING),
    "known": Effect("asserted", survives=frozenset({"uncertain"})),
    "reported": Effect("reported", subject_speaks=True),
    "hearsay": Effect("reported"),
}


class Signature(NamedTuple):
    """A word's effect on its complement. Indexing it by `negated` picks the one that applies."""

    affirmed: Effect
    negated: Effect


# For an embedding word that the table lacks.
UNKNOWN = Signature(Effect("uncertain", weight=0.6), Effect("uncertain", weight=0.45))


def table_entries() -> Iterator[tuple[str, str, Signature]]:
    """Each complement and word of the table, with its signature."""
    for line in Path(__file__).with_name("signatures.tsv").read_text("utf-8").splitlines():
        if line and not line.startswith("#"):
            complements, affirmed, negated, words = line.split("\t")
            signature = Signature(_effect(affirmed), _effect(negated))
            for complement in complements.split():
                for word in words.split():
                    yield complement, word, signature


def _effect(cell: str) -> Effect:
    name, *negation, weight = cell.split()
    effect = _EFFECTS[name]
    return effect._replace(negated=effect.negated or negation == ["not"], weight=float(weight))


# By complement, and then by word.
SIGNATURES: dict[str, dict[str, Signature]] = {}
for _complement, _word, _signature in table_entries():
    SIGNATURES.setdefault(_complement, {})[_word] = _signature


def signature_of(complement: str, word: str, frame: Frame | None = None) -> Signature | None:
    """The table's entry for a word in lower case, which may have a frame."""
    if frame is None:
        return _look_up(complement, word, "", "")
    return _look_up(complement, word, frame.sense or "", frame.lemma)


@lru_cache(maxsize=2**15)
def _look_up(complement: str, word: str, sense: str, lemma: str) -> Signature | None:
    by_word, verb = SIGNATURES.get(complement, {}), sense.partition(".")[0]
    # "Make up" is not "make", and "unhappy" is not "happy" even if it has that roleset.
    if "_" in verb and verb in by_word:
        return by_word[verb]
    if word.startswith(("un", "dis", "non")) and word[:2] != verb[:2]:
        sense = verb = ""
    # A form that is also the lemma must not hide the roleset.
    keys = [sense, word, verb] if word == lemma else [word, sense, lemma, verb]
    if not lemma:
        keys += [word.removesuffix(ending) for ending in ("s", "es", "d", "ed", "ing")]
        keys += [
            word[:-3] + ending for ending in ("y", "e") if word.endswith(("ies", "ied", "ing"))
        ]
    return next((by_word[key] for key in keys if key in by_word), None)
