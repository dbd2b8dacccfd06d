"""What a folder's other files, and its name, say about the data files in it."""

import re
from collections.abc import Iterable
from itertools import islice
from urllib.parse import unquote

from raysrl.core.errors import RaysrlError, TryAgainError
from raysrl.files.storage.addresses import store_of
from raysrl.files.storage.compression import split_codec
from raysrl.files.storage.store import in_parallel

_SIDE_FILE = re.compile(
    r"""
    (?: (?i: readme | licen[cs]e ) | LICEN[CS]E-[A-Z][-A-Z0-9.]* | COPYING | NOTICE | CITATION )
    (?i: \.(?: txt | md | markdown | rst | html | pdf | cff ) )?
    | (?i: (?: md5 | sha\d+ | check ) sums? (?: \.txt )? | .*\.(?: crc | md5 | sha\d+ ) )
    | (?i: thumbs\.db | desktop\.ini ) | ~\$.* | .*_\$folder\$ | [_.].*
    | dataset_(?: infos? | dict )\.json
    """,
    re.VERBOSE,
)
# What Hugging Face `datasets` keeps beside a saved dataset. The caches repeat its rows.
_BESIDE_A_DATASET = re.compile(r"state\.json|cache-[0-9a-f]+(_\d+_of_\d+)?\.arrow")
_HIVE_NULL = "__HIVE_DEFAULT_PARTITION__"
_MOST_METADATA_FILES = 100_000
_HOW_TO_READ = {
    "a Delta": "deltalake.DeltaTable(TABLE).to_pyarrow_dataset() gives them",
    "an Iceberg": "PyIceberg's table.scan(), Spark or Athena's UNLOAD gives them",
    "a Hudi": 'spark.read.format("hudi") or Athena\'s UNLOAD gives them',
}


def side_files(addresses: Iterable[str]) -> set[str]:
    """The files that describe a corpus, or are some tool's bookkeeping, and are not its text."""
    listed, found = set(addresses), set()
    for address in listed:
        folder, _, name = address.rpartition("/")
        if _SIDE_FILE.fullmatch(name) or (
            _BESIDE_A_DATASET.fullmatch(name) and f"{folder}/dataset_info.json" in listed
        ):
            found.add(address)
    return found


def partitions_of(address: str) -> dict[str, str | None]:
    """Hive's partition columns: `lang` is `en` for a file under `lang=en/`."""
    folders = (folder.partition("=") for folder in address.split("/")[:-1])
    return {
        unquote(name): None if value == _HIVE_NULL else unquote(value)
        for name, equals, value in folders
        if name and equals
    }


def refuse_versioned_tables(addresses: Iterable[str]) -> None:
    """Raise for a file of a Delta, Iceberg or Hudi table, since it may hold deleted rows.

    Every folder above each file is checked, so that a glob or one partition is refused too.
    """
    folders: set[str] = set()
    for address in addresses:
        if split_codec(address)[0].lower().endswith((".parquet", ".orc", ".avro")):
            while (address := address.rpartition("/")[0]) not in ("", "s3:/"):
                if address in folders:
                    break
                folders.add(address)
    # A table's root is seldom a partition, and S3 would be asked about each of thousands.
    roots = sorted(
        folder
        for folder in folders
        if folder.startswith("/") or not partitions_of(f"{folder.rpartition('/')[2]}/")
    )
    kinds = in_parallel(lambda root: _table_kind(root, f"{root}/data" in folders), roots)
    for root, kind in zip(roots, kinds, strict=True):
        if kind:
            raise RaysrlError(
                f"{root}: is {kind} table, whose files also hold deleted and replaced rows; "
                f"write its live rows to plain Parquet, and label that: {_HOW_TO_READ[kind]}"
            )


def _table_kind(folder: str, has_data_folder: bool) -> str | None:
    store = store_of(folder)
    try:
        if any(store.walk(f"{folder}/_delta_log")):
            return "a Delta"
        if any(store.walk(f"{folder}/.hoodie")):
            return "a Hudi"
        if has_data_folder:
            files = islice(store.walk(f"{folder}/metadata"), _MOST_METADATA_FILES)
            if any(".metadata.json" in file.address.rpartition("/")[2] for file in files):
                return "an Iceberg"
    except TryAgainError:
        raise
    except RaysrlError:
        pass  # Permission to read an input need not reach the folders above it.
    return None
