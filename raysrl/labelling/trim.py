"""Takes outdated inputs' rows out of a shard, so that its other inputs need no new labels."""

import json
import tempfile
from pathlib import Path

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from raysrl.errors import RaysrlError, TryAgainError, first_line
from raysrl.silver.output import Output, Record, Staged, total
from raysrl.silver.schema import silver_writer
from raysrl.storage.addresses import uri_of


def stage_trimmed(output: Output, old_name: str, new_name: str, staying: Record) -> Staged:
    sources = {uri_of(piece.file.address) for piece in staying}
    part = output.store.find(output.part(old_name))
    if part is None:
        raise TryAgainError(f"{output.part(old_name)}: deleted while this job was running")
    with tempfile.TemporaryDirectory() as folder, output.store.open(part) as stream:
        rows, rejects = Path(folder, "rows"), Path(folder, "rejects")
        try:
            old = pq.ParquetFile(stream)
            with silver_writer(rows, old.schema_arrow) as writer:
                for group in range(old.num_row_groups):
                    table = old.read_row_group(group)
                    writer.write_table(table.filter(pc.field("source").isin(sorted(sources))))
        except (OSError, pa.ArrowException) as error:
            remedy = "delete it, and its inputs are labelled again"
            raise RaysrlError(f"{part.address}: damaged ({first_line(error)}); {remedy}") from None
        if total(staying.values())["rejects"]:
            content, _ = output.store.read(output.rejects(old_name)) or (b"", "")
            lines = content.splitlines(keepends=True)
            rejects.write_bytes(b"".join(x for x in lines if json.loads(x)["file"] in sources))
        return output.stage(new_name, rows, rejects, staying)
