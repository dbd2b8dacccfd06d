"""Outputs that the first release wrote go on with their own model, and are not labelled again."""

import json
import shutil
from pathlib import Path

import pyarrow.parquet as pq
import pytest

from raysrl.core.errors import RaysrlError
from raysrl.files.storage.addresses import store_of, uri_of
from raysrl.labelling import lease, migration
from raysrl.labelling.status import status_of
from raysrl.silver.manifest import read_manifest
from raysrl.silver.output import Output
from raysrl.silver.reading import Silver
from tests.support.environment import ROOT
from tests.support.killing import Killed, Killer
from tests.support.silver import inputs_read, jsonl, label, names_in, put, rejects, rows

STORED = ROOT / "tests/stored/1"
BUNDLE, ITS_INPUT = STORED / "bundle", "s3://tests/stored-1/input.jsonl"


def released_output(folder, copies=2):
    """The stored output, with its one shard repeated for inputs in this folder."""
    out, store = f"{folder}/out", store_of(folder)
    manifest = json.loads((STORED / "silver/_manifest.json").read_text())
    ((name, counts),) = manifest["shards"].items()
    manifest["shards"], manifest["last_run"]["inputs"] = {}, [f"{folder}/in"]
    for copy in range(copies):
        address, new = f"{folder}/in/{copy}.jsonl", f"{copy}{name[1:]}"
        put(address, (STORED / "input.jsonl").read_bytes())
        (piece,) = json.loads((STORED / f"silver/_shards/{name}.json").read_text())
        put(f"{out}/_shards/{new}.json", json.dumps([piece | store.find(address)._asdict()]))
        reject = (STORED / f"silver/_rejects/{name}.jsonl").read_text()
        put(f"{out}/_rejects/{new}.jsonl", reject.replace(ITS_INPUT, uri_of(address)))
        table = pq.read_table(STORED / f"silver/part-{name}.parquet")
        table = table.set_column(2, "source", [[uri_of(address)] * len(table)])
        pq.write_table(table, "part")
        store.upload(Path("part"), f"{out}/part-{new}.parquet")
        manifest["shards"][new] = counts
    put(f"{out}/_manifest.json", json.dumps(manifest))
    return f"{folder}/in", out


def versions(out):
    parts = [name for name in names_in(out) if name.endswith(".parquet")]
    return [pq.read_schema(f"{out}/{x}").metadata[b"raysrl.format_version"] for x in parts]


def sentences(out):
    return sorted(Silver(Output(out)).rows(), key=lambda row: row.origin["doc_key"])


def test_a_released_output_migrates_whole_and_goes_on(folder):
    inputs, out = released_output(folder)
    before = rows(out), rejects(out), sentences(out)
    assert status_of(Output(out))["state"] == "finished"
    assert not label(inputs, out, BUNDLE).counts
    assert (rows(out), rejects(out), sentences(out)) == before
    assert versions(out) == [b"3"] * 2
    assert len(set(pq.read_table(out)["doc_key"].to_pylist())) == 6

    put(f"{inputs}/new.jsonl", jsonl("new", 2))
    report = label(inputs, out, BUNDLE)
    assert (report.counts["sentences"], report.totals["sentences"]) == (4, 16)
    found = status_of(Output(out))
    assert (found["state"], found["segmentation"]) == ("finished", [1, 3])
    label(inputs, out, f"{out}/_model/{found['model']}")


@pytest.mark.integration
def test_a_migration_that_is_killed_anywhere_never_shows_two_schemas(tmp_path, monkeypatch):
    monkeypatch.setattr(lease, "_has_died_here", lambda holder: True)
    monkeypatch.setattr(migration, "IO_THREADS", 1)
    monkeypatch.setattr("os.fsync", lambda descriptor: None)
    inputs, out = released_output(str(tmp_path))
    before, killer = (rows(out), rejects(out)), Killer(monkeypatch)
    shutil.copytree(out, "released")
    for calls in range(0, 1000, 3):
        killer.calls_left = calls
        try:
            label(inputs, out, BUNDLE)
            break
        except Killed:
            killer.calls_left = None
        assert len(set(versions(out))) <= 1
        assert len(versions(out)) <= 2
        assert not label(inputs, out, BUNDLE).counts
        assert (rows(out), rejects(out), versions(out)) == (*before, [b"3"] * 2)
        shutil.rmtree(out)
        shutil.copytree("released", out)
    assert 40 < calls < 999


def output_of_format_2(folder):
    """The stored output, as if its input lay in this folder."""
    stored, out, address = ROOT / "tests/stored/2", f"{folder}/out", f"{folder}/in/input.jsonl"
    put(address, (stored / "input.jsonl").read_bytes())
    shutil.copytree(stored / "silver", out)
    (record,), (part,) = Path(out).glob("_shards/*"), Path(out).glob("part-*")
    (extent,), status = json.loads(record.read_text()), Path(address).stat()
    listed = {"address": address, "version": f"{status.st_size}-{status.st_mtime_ns}"}
    record.write_text(json.dumps([extent | listed]))
    table = pq.read_table(part)
    place = table.column_names.index("source")
    pq.write_table(table.set_column(place, "source", [[uri_of(address)] * len(table)]), part)
    manifest = json.loads(Path(out, "_manifest.json").read_text()) | {"inputs": {}}
    manifest["served"]["shards"][record.stem]["size"] = part.stat().st_size
    put(f"{out}/_manifest.json", json.dumps(manifest))
    settings = read_manifest(out)[0].served.settings
    options = {name: getattr(settings, name) for name in ("options", "split", "distributions")}
    return lambda inputs: label(inputs, out, stored / "bundle", **options)


@pytest.mark.parametrize("named_first", ["in", "other"])
def test_an_output_of_format_2_learns_its_digests_in_one_pass(tmp_path, monkeypatch, named_first):
    night = output_of_format_2(tmp_path)
    put("other/a.txt", "")
    keys = sorted(row.origin["doc_key"] for row in sentences(f"{tmp_path}/out"))
    with inputs_read(monkeypatch, tmp_path / "in") as read:
        assert [night(named_first).counts["sentences"] for _ in range(2)] == [0, 0]
    assert read == [f"{tmp_path}/in/input.jsonl"]

    put("new/renamed.jsonl", Path("in/input.jsonl").read_bytes())
    shutil.rmtree("in")
    assert not night("new").counts
    assert sorted(pq.read_table("out")["doc_key"].to_pylist()) == keys
    assert {row[2] for row in rows("out")} == {uri_of(f"{tmp_path}/new/renamed.jsonl")}


def test_a_released_output_with_no_records_keeps_its_rows(tmp_path):
    inputs, out = released_output(str(tmp_path))
    before = rows(out)
    shutil.rmtree(f"{out}/_shards")
    Path(inputs, "0.jsonl").unlink()
    assert label(inputs, out, BUNDLE, keep_removed=True).counts["documents"] == 3
    assert [row[:5] for row in rows(out)] == [row[:5] for row in before]


def test_a_part_that_the_release_left_unrecorded_is_not_served(tmp_path):
    inputs, out = released_output(str(tmp_path))
    part = next(Path(out).glob("part-0*"))
    shutil.copy(part, part.with_name(f"part-e{part.name[6:]}"))
    assert label(inputs, out, BUNDLE).verdict(out, None) is None
    assert len(rows(out)) == 12


def test_after_an_upgrade_a_released_output_stops_untouched_and_says_how_to_go_on(
    tmp_path, toy_model
):
    inputs, out = released_output(str(tmp_path))
    manifest, packaged = Path(out, "_manifest.json"), tmp_path / "new/raysrl/starter"
    manifest.write_text(
        manifest.read_text().replace("s3://tests/stored-1/bundle", "/raysrl/starter")
    )
    before = manifest.read_text()
    shutil.copytree(toy_model, packaged)
    with pytest.raises(RaysrlError, match=r"an upgrade of raysrl .* --relabel .* new --output"):
        label(inputs, out, packaged)
    assert manifest.read_text() == before
    assert label(inputs, out, packaged, relabel=True).removed.total() == 12
    assert versions(out) == [b"3"]
