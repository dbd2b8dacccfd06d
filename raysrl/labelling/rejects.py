"""Weighs rejects by the text that they hide, and says when they are too many."""

from collections import Counter
from collections.abc import Iterable

from raysrl.core.wording import counted

DEFAULT_REJECT_RATE, FORGIVEN_ROWS, FORGIVEN_BYTES = 0.05, 10, 2**16
# Where a file has no good row to compare with.
_USUAL_ROW_BYTES = 500
# A reject that is this many times a usual row is taken to hide several.
_SEVERAL_ROWS = 4


def hidden_rows(rejects: Iterable[tuple[int, int]], counts: Counter[str]) -> int:
    """How many rows some rejects stand for, given the size and the records of each.

    `counts` are those of the good rows beside them.
    """
    good = counts["documents"] + counts["empty"]
    usual = max(1, counts["bytes_read"] // good) if good else _USUAL_ROW_BYTES
    return sum(
        max(records, size // usual if size >= _SEVERAL_ROWS * usual else 1)
        for size, records in rejects
    )


def rejected_share(counts: Counter[str]) -> float:
    return max(_shares(counts).values())


def excess_losses(counts: Counter[str], whose: str, max_reject_rate: float | None) -> str | None:
    """Why the rejects are over the limit, or None if they are within it."""
    if max_reject_rate is None:
        # Nobody knows how much the rest of such a file held.
        if counts["files_cut"]:
            return f"{counted(counts['files_cut'], 'file')} could not be read to the end"
        is_little = counts["rows_lost"] <= FORGIVEN_ROWS and counts["bytes_lost"] <= FORGIVEN_BYTES
        if is_little and counts["documents"] and not counts["files_lost"]:
            return None
    limit = DEFAULT_REJECT_RATE if max_reject_rate is None else max_reject_rate
    unit, share = max(_shares(counts).items(), key=lambda item: item[1])
    if share <= limit:
        return None
    return (
        f"{share:.1%} of {whose} {unit} were rejected, over the limit of "
        f"{100 * limit:g}% (--max-reject-rate)"
    )


def _shares(counts: Counter[str]) -> dict[str, float]:
    read = counts["documents"] + counts["empty"]
    return {
        "rows": counts["rows_lost"] / (counts["rows_lost"] + read or 1),
        "bytes": counts["bytes_lost"] / (counts["bytes_lost"] + counts["bytes_read"] or 1),
    }
