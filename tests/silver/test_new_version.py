"""A toy version of the table, added here alone, which every stored output must read as."""

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq
import pytest

from raysrl.core import arrow_types
from raysrl.silver import schema, versions
from raysrl.silver.output import Output
from raysrl.silver.parts import list_parts, read_part
from raysrl.silver.reading import Silver
from raysrl.silver.sentences import sentences_in
from raysrl.silver.upgrading import upgraded
from raysrl.silver.versions import Migration, latest_version, version_of
from tests.support.environment import ROOT


def add_toy_version(monkeypatch):
    """It has a column with a value, a column with none, and a further number in each frame."""

    def values(table, place):
        return {"key_length": pc.utf8_length(table["doc_key"])}

    migration = Migration(("key_length", "topic"), values)
    monkeypatch.setattr(versions, "MIGRATIONS", [*versions.MIGRATIONS, migration])
    monkeypatch.setitem(schema._ORIGIN, "key_length", pa.int32())
    monkeypatch.setitem(schema._ORIGIN, "topic", pa.string())
    monkeypatch.setattr(arrow_types, "FRAME_OUTPUTS", (*arrow_types.FRAME_OUTPUTS, "irony"))


@pytest.fixture(params=sorted(ROOT.glob("tests/stored/*/silver")), ids=lambda path: path.parts[-2])
def output(request):
    return request.param


def test_old_rows_pass_through_every_migration_and_what_they_lack_is_null(output, monkeypatch):
    (before,) = Silver(Output(str(output))).tables()
    add_toy_version(monkeypatch)
    silver = Silver(Output(str(output)))
    (after,) = silver.tables()
    assert after.schema == schema.silver_schema(silver.properties)
    assert version_of(after.schema) == latest_version() == version_of(before.schema) + 1
    assert after["key_length"].to_pylist() == list(map(len, before["doc_key"].to_pylist()))
    assert after["topic"].null_count == len(after) == 6
    assert {frame["irony"] for frames in after["frames"].to_pylist() for frame in frames} == {None}
    sentences = sentences_in(before)
    assert any(a.proto_roles for s in sentences for frame in s.frames for a in frame.arguments)
    assert sentences_in(after) == sentences


def test_training_and_selecting_read_old_rows_as_before(output, monkeypatch):
    (part,), _ = list_parts([str(output)])
    silver = Silver(Output(str(output)))
    readers = lambda: read_part(part), lambda: next(silver.tables(proto_roles=False))
    before = [sentences_in(read()) for read in readers]
    add_toy_version(monkeypatch)
    assert [sentences_in(read()) for read in readers] == before


def test_a_kept_column_gives_way_to_a_new_column_of_its_name(output, monkeypatch):
    table = pq.read_table(next(output.glob("*.parquet")))
    table = table.append_column("topic", [["farms"] * len(table)])
    add_toy_version(monkeypatch)
    table = upgraded(table, Silver(Output(str(output))).properties, "shard")
    assert schema.kept_names(["topic"]) == ["input_topic"]
    assert (table["topic"][0].as_py(), table["input_topic"][0].as_py()) == (None, "farms")
