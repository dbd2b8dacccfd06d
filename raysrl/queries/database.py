"""A corpus's events as the DuckDB view `events`. Users' words enter queries as parameters alone."""

import glob
import tempfile
from collections.abc import Callable, Iterable, Sequence
from contextlib import closing
from pathlib import Path
from typing import TypeVar

import duckdb
import pyarrow as pa
import pyarrow.parquet as pq

from raysrl.core.errors import RaysrlError, TryAgainError, first_line
from raysrl.inference.labeler import usable_cores
from raysrl.queries.aliases import Aliases
from raysrl.queries.cache import cached_files
from raysrl.queries.deriving import events_schema
from raysrl.queries.names import key_of
from raysrl.silver.executing import Executor
from raysrl.silver.output import Output
from raysrl.silver.reading import Silver

_Answer = TypeVar("_Answer")
_ATTEMPTS, _MOST_THREADS, _MEGABYTES_PER_THREAD = 5, 8, 192
_ROWS_AT_A_TIME, _BYTES_AT_A_TIME = 2**14, 2**24


class Database:
    """The events that an output served at one moment.

    In `events`, `id` and `document_id` are unique, and `id` gives the order of the text. The table
    `aliases` has the `key` and `name` that each `alias` counts under.
    """

    def __init__(
        self, silver: Silver, paths: Sequence[Path], aliases: Aliases, scratch: Path
    ) -> None:
        self.silver, self.aliases = silver, aliases
        if not paths:
            paths = [scratch / "empty"]
            pq.write_table(events_schema(len(silver.kept_columns)).empty_table(), paths[0])
        threads = min(usable_cores(), _MOST_THREADS)
        # Past its limit on memory, DuckDB spills to the scratch folder.
        self._connection = duckdb.connect(
            config={
                "threads": threads,
                "memory_limit": f"{_MEGABYTES_PER_THREAD * max(2, threads)}MB",
                "temp_directory": str(scratch / "spilled"),
                "autoinstall_known_extensions": False,
                "autoload_known_extensions": False,
            }
        )
        self.run("SET enable_progress_bar = false")
        files = joined(glob.escape(str(path)) for path in paths)
        self.run("SET VARIABLE files = string_split($files, chr(30))", files=files)
        self.run(
            """CREATE VIEW events AS SELECT *,
                 file_index::BIGINT * 4294967296 + file_row_number AS id,
                 file_index::BIGINT * 4294967296 + document AS document_id
               FROM read_parquet(getvariable('files'), hive_partitioning = false)"""
        )
        self.run(
            """CREATE TABLE aliases AS SELECT * FROM (SELECT
                 unnest(string_split($aliases, chr(30))) AS alias,
                 unnest(string_split($keys, chr(30))) AS key,
                 unnest(string_split($names, chr(30))) AS name) WHERE alias <> ''""",
            aliases=joined(aliases),
            keys=joined(map(key_of, aliases.values())),
            names=joined(aliases.values()),
        )

    def run(self, sql: str, **parameters: object) -> list[tuple]:
        return self._connection.execute(sql, _used(parameters, sql)).fetchall()

    def batches(self, sql: str, **parameters: object) -> pa.RecordBatchReader:
        size = self._rows_at_a_time() if "kept_" in sql else _ROWS_AT_A_TIME
        return self._connection.sql(sql, params=_used(parameters, sql)).to_arrow_reader(size)

    def close(self) -> None:
        self._connection.close()

    def _rows_at_a_time(self) -> int:
        """Fewer if the kept columns are wide."""
        widths = [f"max(strlen(kept_{number}))" for number in range(len(self.silver.kept_columns))]
        (widest,) = self.run(f"SELECT {', '.join(widths)} FROM events") if widths else [()]
        return max(1, min(_ROWS_AT_A_TIME, _BYTES_AT_A_TIME // (1 + sum(filter(None, widest)))))

    def kept_column(self, name: str) -> int | None:
        """The number of a kept column, by its name in the input or in the output, in any case."""
        for names in (self.silver.kept_columns, self.silver.contents.keep_columns):
            if name.casefold() in (folded := [kept.casefold() for kept in names]):
                return folded.index(name.casefold())
        return None


def joined(texts: Iterable[str]) -> str:
    """A list as one parameter, for `string_split($x, chr(30))`. DuckDB converts a list slowly."""
    return "\x1e".join(texts)


def is_listed(column: str, parameter: str) -> str:
    """SQL that is true where the column's value is in a parameter that `joined` made."""
    return f"{column} IN (SELECT unnest(string_split(${parameter}, chr(30))))"


def one_row_for_each(side: str, source: str) -> str:
    """SQL that splits the rows of `source` by their agents or patients, with aliases applied.

    `SIDE_keys` and `SIDE_names` then hold one each, or "".
    """
    return f"""
        SELECT split.* REPLACE (coalesce(aliases.key, {side}_keys) AS {side}_keys,
                                coalesce(aliases.name, {side}_names) AS {side}_names)
        FROM (SELECT * REPLACE (unnest(string_split({side}_keys, '|')) AS {side}_keys,
                                unnest(string_split({side}_names, '|')) AS {side}_names)
              FROM ({source})) AS split
        LEFT JOIN aliases ON aliases.alias = {side}_keys"""


def commonest_spellings(sides: Sequence[str], source: str, weight: str) -> str:
    """SQL for the `name` that each `key` has most often in rows that `one_row_for_each` made."""
    mentions = " UNION ALL ".join(
        f"SELECT {side}_keys AS key, {side}_names AS name, {weight} AS n FROM {source}"
        for side in sides
    )
    return f"""
        SELECT key, arg_max(name, (n, name)) AS name
        FROM (SELECT key, name, sum(n) AS n FROM ({mentions}) WHERE key <> '' GROUP BY ALL)
        GROUP BY key"""


def answered(
    question: Callable[[Database], _Answer],
    address: str,
    aliases: Aliases,
    execute: Executor,
    say: Callable[[str], None],
) -> _Answer:
    """Asks the question of the parts of one manifest, deriving the events that no cache has.

    If a run replaces a part meanwhile, or the cache is deleted, it is asked again from the start.
    """
    silver = Silver(Output(address))
    for _ in range(_ATTEMPTS):
        with tempfile.TemporaryDirectory(prefix="raysrl-") as folder:
            scratch, paths = Path(folder), list[Path]()
            try:
                paths = cached_files(silver, execute, scratch, say)
                with closing(Database(silver, paths, aliases, scratch)) as database:
                    return question(database)
            except (RaysrlError, duckdb.Error, OSError) as error:
                earlier, silver = silver, Silver(Output(address))
                if silver.contents.parts != earlier.contents.parts:
                    continue
                if not all(path.exists() for path in paths):
                    continue
                if isinstance(error, duckdb.Error):
                    raise RaysrlError(f"{address}: the query failed: {first_line(error)}") from None
                raise
    raise TryAgainError(f"{address}: keeps changing while it is being read")


def _used(parameters: dict[str, object], sql: str) -> dict[str, object]:
    return {name: value for name, value in parameters.items() if f"${name}" in sql}
