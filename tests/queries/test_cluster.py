"""Work on an output's parts, on Ray and without it."""

import sys

import pytest

from raysrl.cluster import connection, executor
from raysrl.files.storage.addresses import store_of
from tests.queries.conftest import DOCUMENTS, label_regions, lines_of
from tests.support.commands import cli
from tests.support.servers import RayHead, RayNode
from tests.support.silver import names_in, put

NO_SPARE_WORKERS = {"RAY_prestart_worker_first_driver": "0", "RAY_enable_worker_prestart": "0"}


def answers(out, folder):
    """What each command gives, with no cache."""
    for name in names_in(f"{out}/_cache"):
        store_of(out).delete(f"{out}/_cache/{name}")
    cli("export", out, "--format=csv", "--rows=triples", "--output", f"{folder}/")
    return [
        {name: store_of(folder).read(f"{folder}/{name}")[0] for name in names_in(folder)},
        cli("search", out, "--status=all", "--format=jsonl"),
        cli("report", out, "--by=region"),
        cli("export", out, "--format=frames"),
        cli("select", out, "--count=3"),
    ]


def test_a_small_output_starts_no_ray(silver, monkeypatch):
    monkeypatch.setitem(sys.modules, "raysrl.cluster.connection", None)
    assert all(answers(str(silver), str(silver.parent / "flat")))


@pytest.mark.slow
def test_two_nodes_give_what_one_process_gives(s3, tmp_path, tmp_path_factory, monkeypatch):
    for number, document in enumerate(DOCUMENTS * 2):
        put(f"{s3}/in/{number}.jsonl", lines_of([document]))
    label_regions(f"{s3}/in", out := f"{s3}/out", shard_bytes=300)
    monkeypatch.setenv("RAYSRL_HOME", str(tmp_path / "alone"))
    expected = answers(out, f"{s3}/alone")
    assert len(expected[0]) > 4
    folders = [tmp_path_factory.mktemp("node") for _ in range(3)]
    with (
        RayHead(folders[0], "--num-cpus=0", **NO_SPARE_WORKERS) as head,
        RayNode(folders[1], head, "--num-cpus=1", **NO_SPARE_WORKERS),
        RayNode(folders[2], head, "--num-cpus=1", **NO_SPARE_WORKERS),
    ):
        monkeypatch.setenv("RAY_ADDRESS", head.address)
        monkeypatch.setenv("RAYSRL_HOME", str(tmp_path / "together"))
        monkeypatch.setattr(executor, "_SECONDS_TO_JOIN_RAY", 0)
        with connection.connected():
            # The workers have the real one, so this proves that they did the deriving.
            monkeypatch.setattr("raysrl.queries.cache.events_file", None)
            assert answers(out, f"{s3}/together") == expected
            part = f"{out}/{next(name for name in names_in(out) if name.startswith('part-'))}"
            put(part, store_of(out).read(part)[0][::-1])
            complaint = cli("export", out, "--format=parquet", "--output=flat", code=1)
            assert f"{part}: damaged" in complaint
