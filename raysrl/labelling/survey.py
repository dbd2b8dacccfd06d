"""What an output already holds, set against the inputs as they are now."""

from dataclasses import dataclass

from raysrl.labelling.inputs import Listing
from raysrl.readers.rows import ReadOptions
from raysrl.silver.output import Record
from raysrl.silver.shards import Piece, pending_pieces


@dataclass(frozen=True)
class Survey:
    """`outdated` maps each shard with rows that must go to the part of it that stays.

    `elsewhere` are earlier inputs that this run does not name. Their rows stay.
    """

    pending: list[Piece]
    outdated: dict[str, Record]
    changed: set[str]
    removed: set[str]
    elsewhere: set[str]


def survey(
    records: dict[str, Record], listing: Listing, options: ReadOptions, keep_removed: bool
) -> Survey:
    recorded = {piece.file for record in records.values() for piece in record}
    scope = listing.scope()
    unlisted = {file.address for file in recorded} - listing.files.keys()
    removed = {address for address in unlisted if not keep_removed and scope.fullmatch(address)}
    changed = {file for file in recorded if listing.files.get(file.address, file) != file}

    outdated: dict[str, Record] = {}
    done: dict[str, list[Piece]] = {}
    for name, record in records.items():
        staying = {
            piece: counts
            for piece, counts in record.items()
            if piece.file not in changed and piece.file.address not in removed
        }
        if len(staying) < len(record):
            outdated[name] = staying
        for piece in staying:
            done.setdefault(piece.file.address, []).append(piece)
    pending = pending_pieces(listing.files.values(), done, options)
    return Survey(pending, outdated, {f.address for f in changed}, removed, unlisted - removed)
