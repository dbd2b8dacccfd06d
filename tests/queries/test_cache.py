"""The cache of derived events."""

import shutil
from pathlib import Path

import pytest

import raysrl
from raysrl.files.storage.addresses import store_of
from raysrl.files.storage.local import LocalStore
from raysrl.queries import cache
from tests.support.silver import STORED_MODEL, jsonl, label, names_in, put


@pytest.fixture
def derived(monkeypatch):
    """The names of the parts that are derived."""
    names, real = [], cache.events_file
    monkeypatch.setattr(cache, "events_file", lambda p: names.append(p.shard.name) or real(p))
    return names


def lifts(output):
    hits = raysrl.search(output, verb="lift", patient="lamp").to_pylist()
    return sorted((hit["doc_id"], hit["sentence_index"], hit["event_index"]) for hit in hits)


def test_after_a_night_only_new_parts_are_derived(folder, derived, tmp_path, monkeypatch):
    monkeypatch.setenv("RAYSRL_HOME", str(tmp_path / "home"))
    inputs, out = f"{folder}/in", f"{folder}/out"
    for name, parts in (("a", 1), ("b", 2)):
        put(f"{inputs}/{name}.jsonl", jsonl(name, 2))
        label(inputs, out, STORED_MODEL)
        assert (len(lifts(out)), len(lifts(out)), len(derived)) == (2 * parts, 2 * parts, parts)
    # Another user has no copies of their own.
    monkeypatch.setenv("RAYSRL_HOME", str(tmp_path / "another"))
    assert (len(lifts(out)), len(derived)) == (4, 2)
    put(f"{inputs}/b.jsonl", jsonl("c", 3))
    label(inputs, out, STORED_MODEL)
    assert len(names_in(f"{out}/_cache")) == 1
    assert ({name[0] for name, *_ in lifts(out)}, len(derived)) == ({"a", "c"}, 3)
    for name in names_in(f"{out}/_cache"):
        store_of(out).delete(f"{out}/_cache/{name}")
    shutil.rmtree(tmp_path / "another", ignore_errors=True)
    assert (len(lifts(out)), len(derived)) == (5, 5)


def test_damage_or_other_code_is_derived_again(silver, derived, monkeypatch):
    expected = raysrl.search(silver)
    (file,) = (silver / "_cache").iterdir()
    file.write_bytes(file.read_bytes().replace(b"Google", b"Gaggle", 1) + b"\0")
    assert (raysrl.search(silver), len(derived)) == (expected, 2)
    monkeypatch.setattr(cache, "_code_digest", lambda: "upgraded")
    assert (raysrl.search(silver), len(derived)) == (expected, 3)
    assert len(names_in(silver / "_cache")) == 1


def test_an_output_that_takes_no_cache_has_one_elsewhere(silver, derived, tmp_path):
    # Permissions would not stop root, but a file in the folder's place stops anyone.
    (silver / "_cache").touch()
    assert (raysrl.search(silver), len(derived)) == (raysrl.search(silver), 1)
    (private,) = (tmp_path / "home/cache/events").iterdir()
    assert private.stat().st_mode & 0o077 == 0
    shutil.rmtree(tmp_path / "home")
    (tmp_path / "home").touch()
    assert len(raysrl.search(silver, verb="acquire")) == 1


def test_a_search_at_any_step_of_a_night_sees_the_old_rows_or_the_new(tmp_path, monkeypatch):
    inputs, out, seen = tmp_path / "in", tmp_path / "out", []
    put(inputs / "a.jsonl", jsonl("a", 3))
    label(inputs, out, STORED_MODEL)
    before = lifts(out)
    put(inputs / "a.jsonl", jsonl("b", 1) + jsonl("a", 3))

    def then_searching(step):
        return lambda *arguments: (step(*arguments), seen.append(lifts(out)))[0]

    with monkeypatch.context() as patch:
        for name in ("upload", "move", "delete", "swap"):
            patch.setattr(LocalStore, name, then_searching(getattr(LocalStore, name)))
        label(inputs, out, STORED_MODEL)
    assert set(map(tuple, seen)) == {tuple(before), tuple(lifts(out))}
    assert len(lifts(out)) == len(before) + 1


def test_a_night_in_the_middle_of_a_search_starts_it_again(tmp_path, monkeypatch):
    inputs, out, real = tmp_path / "in", tmp_path / "out", cache.events_file
    put(inputs / "a.jsonl", jsonl("a", 3))
    label(inputs, out, STORED_MODEL)

    def after_a_night(part):
        Path(inputs / "a.jsonl").write_text(jsonl("b", 4))
        label(inputs, out, STORED_MODEL)
        return real(part)

    monkeypatch.setattr(cache, "events_file", after_a_night)
    assert [name for name, *_ in lifts(out)] == ["b-0", "b-1", "b-2", "b-3"]
