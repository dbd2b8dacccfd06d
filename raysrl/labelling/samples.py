"""A few of a night's sentences with their events, for a person to glance at."""

from collections.abc import Collection
from contextlib import suppress
from itertools import islice
from typing import NamedTuple

from raysrl.core.errors import RaysrlError
from raysrl.events.event import Event, events_in
from raysrl.silver.output import Output
from raysrl.silver.reading import Silver
from raysrl.silver.sentences import sentences_in

_SENTENCES, _PARTS, _LONGEST_CELL = 20, 2, 1000


class Sample(NamedTuple):
    doc_id: str
    sentence: str
    events: str


def sample_sentences(output: Output, shard_names: Collection[str]) -> list[Sample]:
    """Sentences at even steps through the first rows of those shards, if they are served."""
    samples: list[Sample] = []
    # The next job may be replacing the parts already, and that must not cost this one its record.
    with suppress(RaysrlError):
        served = Silver(output).parts if shard_names else []
        parts = [part for part in served if part.shard.name in shard_names and part.words][:_PARTS]
        for part in parts:
            for table in islice(part.tables(), 1):
                wanted = min(len(table), _SENTENCES // len(parts))
                rows = table.take([step * len(table) // wanted for step in range(wanted)])
                for doc_id, sentence in zip(
                    rows["doc_id"].to_pylist(), sentences_in(rows), strict=True
                ):
                    cells = doc_id, sentence.text, "; ".join(map(_in_words, events_in(sentence)))
                    samples.append(Sample(*(cell[:_LONGEST_CELL] for cell in cells)))
    return samples


def _in_words(event: Event) -> str:
    roles = ", ".join(f"{member.role}: {member.text}" for member in event.participants)
    return f"{'not ' * event.negated}{event.sense or event.predicate}({roles})"
