"""Asks a labelled corpus who did what to whom."""

import json
import logging
import os
from collections.abc import Iterable
from typing import TYPE_CHECKING

from raysrl.core.errors import naming_missing_packages
from raysrl.files.storage.addresses import address_of

if TYPE_CHECKING:
    import pyarrow as pa


@naming_missing_packages()
def search(
    silver: str | os.PathLike[str],
    *,
    agent: str | None = None,
    verb: str | None = None,
    like: str | None = None,
    patient: str | None = None,
    status: str | Iterable[str] = "asserted",
    count: str | Iterable[str] = (),
    aliases: str | os.PathLike[str] | None = None,
    limit: int | None = None,
) -> "pa.Table":
    """The events in what `raysrl label` wrote that match, or with `count`, how many there are.

    The arguments are the options of `raysrl search`. Events that are left out for their status are
    counted in a logged warning, and as JSON in the table's metadata, under `left_out`.
    """
    from raysrl.cluster.executor import PartExecutor
    from raysrl.queries.aliases import read_aliases
    from raysrl.queries.database import Database, answered
    from raysrl.queries.searching import Query, Search, listed

    log, address = logging.getLogger("raysrl"), address_of(os.fspath(silver))
    query = Query(agent, verb, like, patient, listed(status, str.lower), listed(count), limit)
    groups = read_aliases(os.fspath(aliases)) if aliases else {}

    def read(database: Database) -> tuple[Search, "pa.Table"]:
        found = Search(database, query)
        return found, found.batches().read_all()

    with PartExecutor([address], log.warning) as execute:
        found, table = answered(read, address, groups, execute, log.info)
    for note in found.notes():
        log.warning("%s", note)
    return table.replace_schema_metadata({"left_out": json.dumps(found.left_out)})
