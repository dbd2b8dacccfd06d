"""Labelled outputs as row groups, which training reads in any order and a few at a time."""

import hashlib
import json
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Any, NamedTuple

import pyarrow as pa

from raysrl.annotation import sentence_from_words
from raysrl.corpus.overlap import HeldOutText
from raysrl.errors import RaysrlError
from raysrl.silver.output import Output, total
from raysrl.silver.reading import Silver, opened_shard
from raysrl.silver.schema import SENTENCE_FIELDS
from raysrl.silver.shards import IO_THREADS, Settings
from raysrl.storage.addresses import address_of
from raysrl.storage.store import StoredFile


class Part(NamedTuple):
    file: StoredFile
    row_group: int
    rating_threshold: float | None


class PartRows(NamedTuple):
    """A part's usable rows with their words, and how many overlapped held-out text."""

    part: Part
    rows: pa.Table
    words: list[list[str]]
    dropped: int


def list_parts(locations: Sequence[str]) -> tuple[list[Part], list[dict[str, Any]]]:
    """Their parts, and a record of what each output holds and which model labelled it."""
    parts, records = [], []
    for address, location in {address_of(each): each for each in locations}.items():
        silver = Silver(Output(address))
        manifest, counts = silver.manifest, total(silver.manifest.shards.values())
        if not counts["sentences"] or not manifest.settings:
            raise RaysrlError(f"silver.data: {address} holds no sentences")
        names = sorted(manifest.shards)
        with ThreadPoolExecutor(IO_THREADS) as pool:
            files = list(pool.map(silver.shard, names))
            for file, groups in zip(files, pool.map(_row_groups_in, files), strict=True):
                parts += [Part(file, group, manifest.rating_threshold) for group in range(groups)]
        records.append(
            {
                "data": location,
                "address": address,
                # A shard's name holds a digest of its model and of its inputs' versions.
                "digest": hashlib.sha256(json.dumps(names).encode()).hexdigest(),
                "teacher": manifest.model_address,
                "teacher_digest": Settings.from_dict(manifest.settings).model,
                "sentences": counts["sentences"],
                "words": counts["words"],
            }
        )
    return parts, records


def read_part(part: Part, held_out: HeldOutText) -> PartRows:
    with opened_shard(part.file) as shard:
        rows = shard.read_row_group(part.row_group, columns=SENTENCE_FIELDS)
    words = [[token["text"] for token in tokens] for tokens in rows["tokens"].to_pylist()]
    kept = [i for i, each in enumerate(words) if not held_out.overlaps(sentence_from_words(each))]
    usable = rows.take(pa.array(kept, pa.int64()))
    return PartRows(part, usable, [words[index] for index in kept], len(words) - len(kept))


def _row_groups_in(file: StoredFile) -> int:
    with opened_shard(file) as shard:
        return int(shard.num_row_groups)
