"""Random nights against a model of what the output must hold, with kills at any storage call."""

import json
import os
import random
import shutil
import threading
from dataclasses import replace
from functools import cache
from pathlib import Path

import pyarrow.parquet as pq
import pytest

from raysrl.api import locate
from raysrl.core.errors import RefusedError
from raysrl.files.storage.local import LocalStore
from raysrl.inference.bundle import StoredBundle
from raysrl.labelling import lease
from raysrl.labelling.job import Job
from raysrl.labelling.worker import Assignment
from raysrl.silver.contents import Contents
from raysrl.silver.manifest import read_manifest
from raysrl.silver.output import Output
from tests.support.silver import in_this_process

pytestmark = pytest.mark.integration

_CALLS = ("find", "walk", "open", "read", "swap", "write", "upload", "move", "delete")
_LABELERS = {}


class Killed(BaseException):
    pass


class Killer:
    """From the chosen call on, the store does nothing more for this run."""

    def __init__(self, monkeypatch):
        self.calls_left, self._lock = None, threading.Lock()
        for name in _CALLS:
            monkeypatch.setattr(LocalStore, name, self._doomed(name, getattr(LocalStore, name)))

    def _doomed(self, name, real):
        def call(store, *arguments):
            with self._lock:
                if self.calls_left is not None:
                    self.calls_left -= 1
                left = self.calls_left
            if left is not None and left < 0:
                if left == -1 and name == "upload" and Path(arguments[1]).parent.exists():
                    Path(f"{arguments[1]}.partial").write_text("half")
                raise Killed
            return real(store, *arguments)

        return call


class _LoadedOnce(StoredBundle):
    load = cache(StoredBundle.load)


class _WithOneLabeler(Assignment):
    def labeler(self, device):
        if (digest := self.stager.settings.model) not in _LABELERS:
            _LABELERS[digest] = super().labeler(device)
        return _LABELERS[digest]


def execute(assignment, shards):
    return in_this_process(_WithOneLabeler(*assignment), shards)


class World:
    """A folder of inputs, reached through the link `current`, and one nightly command."""

    def __init__(self, root, seed, models, killer):
        self.root, self.random, self.models, self.killer = root, random.Random(seed), models, killer
        self.serial, self.model, self.moved, self.is_damaged = 0, models[0], None, False
        self.out, self.link, self.folder = root / "out", root / "current", root / "v0"
        self.folder.mkdir(parents=True)
        self.link.symlink_to(self.folder)
        self.history = []
        for _ in range(self.random.randint(1, 5)):
            self.add()

    def next(self):
        self.serial += 1
        return self.serial

    def files(self):
        found = (Path(top, name) for top, _, names in os.walk(self.folder) for name in names)
        return sorted(path for path in found if not path.is_symlink())

    def new_path(self):
        path = self.folder / self.random.choice(["", "x", "y"]) / f"{self.next()}.jsonl"
        path.parent.mkdir(exist_ok=True)
        return path

    def write(self, path, start=""):
        lines = [
            json.dumps({"text": f"The pilot pushed gate {self.next()}."})
            for _ in range(self.random.randint(1, 4))
        ]
        lines += ["broken"] * (self.random.random() < 0.2)
        path.write_text(start + "".join(f"{line}\n" for line in lines))
        os.utime(path, (self.serial, self.serial))

    def add(self):
        self.write(self.new_path())

    def change(self):
        path = self.random.choice(self.files())
        self.write(path, self.random.choice(["", path.read_text()]))

    def remove(self):
        files = self.files()
        for path in self.random.sample(files, self.random.choice([1, 1, len(files)]))[
            : len(files) - 1
        ]:
            path.unlink()

    def rename(self):
        self.random.choice(self.files()).rename(self.new_path())

    def link_a_file(self):
        self.new_path().symlink_to(self.random.choice(self.files()))

    def link_a_folder(self):
        targets = [self.folder, self.out, self.random.choice(self.files()).parent]
        (self.folder / f"link{self.next()}").symlink_to(self.random.choice(targets))

    def repoint(self):
        self.folder = self.root / f"v{self.next()}"
        self.folder.mkdir()
        self.link.unlink()
        self.link.symlink_to(self.folder)
        self.add()

    def move_everything(self):
        if not self.moved:
            old, self.folder = self.folder, self.root / f"v{self.next()}"
            old.rename(self.folder)
            self.link.unlink()
            self.link.symlink_to(self.folder)
            self.moved = str(old), str(self.folder)

    def promote(self):
        self.model = self.random.choice(self.models)

    def damage_bookkeeping(self):
        folder = self.out / self.random.choice(["_shards", "_rejects", "_runs", "_model"])
        files = sorted(path for path in folder.rglob("*") if path.is_file())
        if files and self.random.random() < 0.5:
            self.random.choice(files).write_text(self.random.choice(["", "[]", '[{"size": 1}]']))
        else:
            shutil.rmtree(folder, ignore_errors=True)

    def damage_a_part(self):
        # In the order that they were written, since the names differ from run to run.
        parts = [*self.out.glob("part-*"), *self.out.glob("_staging/*.rows")]
        if parts := sorted(parts, key=lambda path: (path.stat().st_size, path.name)):
            part, self.is_damaged = self.random.choice(parts), True
            if self.random.random() < 0.5:
                part.unlink()
            else:
                part.write_bytes(part.read_bytes()[:-9])

    def run(self, out=None, **options):
        job = Job([str(self.link)], Output(str(out or self.out)), self.model, say=lambda _: None)
        shard_bytes = self.random.choice([None, None, 60, 400])
        options = {"relabel": True, "moved": self.moved, "shard_bytes": shard_bytes, **options}
        return replace(job, **options).run(execute).verdict("out", 1)

    def seen(self, out=None):
        """The rows of every part in view that opens."""
        rows = []
        for part in (out or self.out).glob("*.parquet"):
            if part.read_bytes().endswith(b"PAR1"):
                columns = ["text", "source", "model", "doc_id", "doc_key"]
                rows += zip(*pq.ParquetFile(part).read(columns).to_pydict().values(), strict=True)
        return sorted(rows)

    def wanted(self):
        return {
            path.as_uri(): {json.loads(x)["text"] for x in path.read_text().split("\n") if "{" in x}
            for path in self.files()
        }

    def night(self):
        before, verdict = self.seen(), "killed"
        self.killer.calls_left = self.random.randrange(120) if self.random.random() < 0.6 else None
        try:
            verdict = self.run()
        except Killed:
            pass
        finally:
            self.killer.calls_left = None
        self.history.append(f"night: {verdict}")
        self.check_what_a_reader_sees(before)
        if verdict is None:
            self.check_finished()
        elif verdict != "killed":
            assert isinstance(verdict, RefusedError)
            assert self.is_damaged or "--drop-missing" in str(verdict)
            assert {text for text, *_ in self.seen()} >= set().union(*self.wanted().values()) or (
                Contents(str(self.out)).manifest.staged
            )

    def check_what_a_reader_sees(self, before):
        if not (stored := read_manifest(str(self.out))):
            return
        rows, manifest = self.seen(), stored[0]
        assert len({model for _, _, model, *_ in rows}) <= 1
        assert len({key for *_, key in rows}) == len(rows)
        if not any(each.vanished_files for each in manifest.inputs.values()):
            assert len({text for text, *_ in rows}) == len(rows)
        names = manifest.served.shards if manifest.served else ()
        if all((self.out / f"part-{name}.parquet").exists() for name in names):
            # Files are not being moved, so an input has all its old rows or all its new ones.
            now = {text for text, *_ in rows}
            for source, wanted in self.wanted().items():
                old = {text for text, each, *_ in before if each == source}
                assert old <= now or wanted <= now

    def check_finished(self):
        digest = self.model.manifest["digest"]
        wanted = [(text, uri, digest) for uri, texts in self.wanted().items() for text in texts]
        assert [row[:3] for row in self.seen()] == sorted(wanted)
        contents = Contents(str(self.out))
        assert contents.totals["sentences"] == len(wanted)
        assert not list(self.out.glob("_staging/*"))
        self.moved, self.is_damaged = None, False

    def live(self):
        steps = [
            *[self.add, self.change] * 3,
            *(self.remove, self.rename, self.link_a_file, self.link_a_folder, self.repoint),
            *(self.move_everything, self.promote, self.damage_bookkeeping, self.damage_a_part),
        ]
        for _ in range(self.random.randint(2, 5)):
            self.night()
            for step in self.random.choices(steps, k=self.random.randint(0, 3)):
                self.history.append(step.__name__)
                step()
        # A run that lost rows with a damaged part says so once.
        assert self.run(drop_missing=True) is None or (self.is_damaged and self.run() is None)
        self.check_finished()
        self.run(self.root / "clean", shard_bytes=None)
        assert self.seen() == self.seen(self.root / "clean")


@pytest.mark.parametrize(
    "seeds",
    [
        range(200),
        pytest.param(range(200, 600), marks=pytest.mark.slow),
        pytest.param(range(600, 1000), marks=pytest.mark.slow),
    ],
    ids=str,
)
def test_random_nights_end_as_a_clean_run_does(toy_model, weak_model, tmp_path, monkeypatch, seeds):
    # A killed run's process is this one, which lives on.
    monkeypatch.setattr(lease, "_has_died_here", lambda holder: True)
    monkeypatch.setattr(lease, "HEARTBEAT_SECONDS", 1000)
    monkeypatch.setattr(os, "fsync", lambda descriptor: None)
    models = [_LoadedOnce.at(locate(each).address) for each in (toy_model, weak_model)]
    killer = Killer(monkeypatch)
    for seed in seeds:
        world = World(tmp_path / str(seed), seed, models, killer)
        try:
            world.live()
        except Exception as error:
            error.add_note(f"seed {seed}: {world.history}")
            raise
        shutil.rmtree(world.root)
