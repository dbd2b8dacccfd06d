"""The report's section on the labels themselves: counts, rejects and sample frames."""

import heapq
from collections import Counter, defaultdict
from collections.abc import Iterator
from itertools import islice
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from raysrl.core.lexicon import Lexicon
from raysrl.events.pages.frames import LEGEND, frame_block, sentence_block
from raysrl.events.pages.markup import table
from raysrl.silver.executing import Executor
from raysrl.silver.reading import PartReader, Silver
from raysrl.silver.selection.selecting import sentences_at

_SAMPLED_FRAMES, _COMMONEST, _QUOTED_REJECTS = 10, 25, 100
_FIELDS = (
    *("frames.kind", "frames.sense", "frames.score"),
    *("frames.arguments.role", "frames.arguments.score"),
)


class _RankedFrame(NamedTuple):
    """The `frame`th frame in a `row` of the output. The lowest ranks are shown."""

    rank: float
    row: int
    frame: int


class _Summary(NamedTuple):
    counts: dict[str, Counter[str]]
    surest: list[_RankedFrame]
    least_sure: list[_RankedFrame]


def label_sections(
    silver: Silver, statuses: Counter[str], lexicon: Lexicon, execute: Executor
) -> dict[str, str]:
    """The HTML under each heading."""
    counts: dict[str, Counter[str]] = defaultdict(Counter)
    surest: list[_RankedFrame] = []
    least_sure: list[_RankedFrame] = []
    for summary in execute(_summaries, silver.parts, is_light=True):
        for name, counter in summary.counts.items():
            counts[name].update(counter)
        surest = heapq.nsmallest(_SAMPLED_FRAMES, surest + summary.surest)
        least_sure = heapq.nsmallest(_SAMPLED_FRAMES, least_sure + summary.least_sure)
    rows = sorted({ranked.row for ranked in surest + least_sure})
    sentences = dict(
        zip(rows, sentences_at(silver, np.array(rows, int), execute, True), strict=True)
    )

    def sample(frames: list[_RankedFrame]) -> str:
        blocks = (
            sentence_block(sentence, frame_block(sentence, sentence.frames[frame], lexicon), doc_id)
            for _, row, frame in frames
            for doc_id, sentence in [sentences[row]]
        )
        return f'<div class="sentences">{"".join(blocks)}</div>'

    totals = {n: silver.contents.totals[n] for n in ("documents", "sentences", "words", "rejects")}
    totals |= {"frames": counts["kinds"].total(), "arguments": counts["roles"].total()}
    totals["events"] = statuses.total()
    rejects = [
        (r["file"], r["line"], r["reason"]) for r in islice(silver.rejects(), _QUOTED_REJECTS)
    ]
    return {
        "Counts": table(["", "Count"], ((name.title(), count) for name, count in totals.items())),
        "Statuses of events": _shares("Status", statuses.most_common()),
        "Kinds of predicate": _shares("Kind", counts["kinds"].most_common()),
        "Commonest roles": _shares("Role", counts["roles"].most_common()),
        "Commonest senses": _shares("Sense", counts["senses"].most_common()),
        "Confidence of arguments": _shares("Score", sorted(counts["scores"].items())),
        "First rejects": table(["File", "Line", "Reason"], rejects) if rejects else "<p>None.</p>",
        "Most confident frames": LEGEND + sample(surest),
        "Least confident frames": sample(least_sure),
    }


def _summaries(part: PartReader) -> Iterator[_Summary]:
    """A summary of each batch of rows. A frame's confidence is the lowest of its scores."""
    first_row = part.first_row
    for rows in part.tables(proto_roles=False, only=_FIELDS):
        by_row = rows["frames"].combine_chunks()
        frames = by_row.flatten()
        by_frame = frames.field("arguments")
        arguments = by_frame.flatten()
        scores = arguments.field("score").to_numpy()
        tenths = np.bincount(np.minimum(9, (10 * scores.astype(float)).astype(int))).tolist()
        counts = {
            "kinds": _counted(frames.field("kind")),
            "senses": _counted(frames.field("sense")),
            "roles": _counted(arguments.field("role")),
            "scores": +Counter({f"{t / 10} to {(t + 1) / 10}": n for t, n in enumerate(tenths)}),
        }
        confidence = frames.field("score").to_numpy().copy()
        np.minimum.at(confidence, pc.list_parent_indices(by_frame).to_numpy(), scores)
        shown = np.flatnonzero(pc.list_value_length(by_frame).to_numpy())
        row_of, starts = pc.list_parent_indices(by_row).to_numpy(), by_row.offsets.to_numpy()
        surest, least_sure = (
            [
                _RankedFrame(float(rank[i]), first_row + int(row_of[i]), int(i - starts[row_of[i]]))
                for i in shown[np.argsort(rank[shown], kind="stable")[:_SAMPLED_FRAMES]]
            ]
            for rank in (-confidence, confidence)
        )
        yield _Summary(counts, surest, least_sure)
        first_row += len(rows)


def _counted(labels: pa.Array) -> Counter[str]:
    values, counts = pc.value_counts(labels.fill_null("none")).flatten()
    return Counter(dict(zip(values.to_pylist(), counts.to_pylist(), strict=True)))


def _shares(heading: str, counts: list[tuple[str, int]]) -> str:
    whole = sum(count for _, count in counts)
    return table([heading, "Count", "Share"], ((n, c, c / whole) for n, c in counts[:_COMMONEST]))
