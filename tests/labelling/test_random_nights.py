"""Random histories of a corpus against a model of the output, with kills at any storage call.

RAYSRL_TEST_HISTORIES says how many are run.
"""

import gzip
import json
import os
import random
import shutil
from collections import Counter
from dataclasses import replace
from functools import cache
from pathlib import Path
from typing import NamedTuple

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from raysrl.api import locate
from raysrl.core.errors import RefusedError
from raysrl.files.readers.rows import ReadOptions
from raysrl.inference.bundle import StoredBundle
from raysrl.labelling import lease
from raysrl.labelling.job import Job
from raysrl.labelling.status import verify_parts
from raysrl.labelling.worker import Assignment
from raysrl.silver.contents import Contents
from raysrl.silver.manifest import read_manifest
from raysrl.silver.output import Output
from tests.files.readers.files import parquet
from tests.support.environment import ROOT
from tests.support.killing import Killed, Killer
from tests.support.silver import in_this_process

HISTORIES = int(os.environ.get("RAYSRL_TEST_HISTORIES", 30))
_LABELERS = {}


def _lines(texts):
    return "".join(json.dumps({"text": text}) + "\n" for text in texts).encode()


# With no texts, each gives that format's own kind of empty file.
WRITERS = {
    "jsonl": _lines,
    "jsonl.gz": lambda texts: gzip.compress(_lines(texts), mtime=0),
    "txt": lambda texts: "".join(f"{text}\n" for text in texts).encode(),
    "csv": lambda texts: "".join(f"{text},x\n" for text in ["text", *texts]).encode(),
    "json": lambda texts: json.dumps([{"text": text} for text in texts]).encode(),
    "parquet": lambda texts: parquet({"text": pa.array(texts, pa.string())}),
}
APPENDABLE = ("jsonl", "jsonl.gz", "txt", "csv")


class _LoadedOnce(StoredBundle):
    load = cache(StoredBundle.load)


class _WithOneLabeler(Assignment):
    def labeler(self, device):
        if (digest := self.stager.settings.model) not in _LABELERS:
            _LABELERS[digest] = super().labeler(device)
        return _LABELERS[digest]


def execute(assignment, shards):
    return in_this_process(_WithOneLabeler(*assignment), shards)


class File(NamedTuple):
    """What a file holds. `unwritten` is the rest of a line that is half written."""

    format: str
    texts: list
    is_junk: bool = False
    unwritten: bytes = b""


class Row(NamedTuple):
    text: str
    source: str
    model: str
    key: str
    frames: str


class World:
    """A folder of inputs, and a nightly command that names them in one of three ways."""

    def __init__(self, root, seed, models, killer):
        self.root, self.random, self.models, self.killer = root, random.Random(seed), models, killer
        self.serial, self.model, self.is_damaged = 0, models[0], False
        self.naming = self.random.choice(["folder", "glob", "one by one"])
        self.out, self.link, self.folder = root / "out", root / "current", root / "v0"
        self.folder.mkdir(parents=True)
        self.link.symlink_to(self.folder)
        self.files, self.history, self.outcomes = {}, [self.naming], Counter()
        for _ in range(self.random.randint(1, 5)):
            self.add()

    def next(self):
        self.serial += 1
        return self.serial

    def texts(self):
        count = self.random.choice([1, 2, 3, 4, 12])
        return [f"The pilot pushed gate {self.next()}." for _ in range(count)]

    def pick(self, formats=WRITERS, whole=False):
        names = [
            n for n, f in self.files.items() if f.format in formats and not (whole and f.is_junk)
        ]
        return self.random.choice(sorted(names)) if names else None

    def new_name(self, format):
        name = f"{self.random.choice(['', 'x/', 'y/'])}{self.next()}.{format}"
        (self.folder / name).parent.mkdir(exist_ok=True)
        return name

    def write(self, name, file, content=None):
        self.files[name] = file
        (self.folder / name).write_bytes(content or WRITERS[file.format](file.texts))

    def add(self):
        format = self.random.choice(list(WRITERS))
        self.write(self.new_name(format), File(format, self.texts()))

    def change(self):
        name = self.pick()
        self.write(name, File(self.files[name].format, self.texts()))

    def change_in_disguise(self):
        """The size and the modification time stay."""
        if name := self.pick(["jsonl", "txt", "csv"], whole=True):
            path, file = self.folder / name, self.files[name]
            before, texts = path.stat(), [x.replace("pushed", "lifted") for x in file.texts]
            if not file.unwritten:
                self.write(name, file._replace(texts=texts))
                os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))

    def touch(self):
        (self.folder / self.pick()).touch()

    def append(self, name=None):
        if name := name or self.pick(APPENDABLE, whole=True):
            file, texts = self.files[name], self.texts()
            content = WRITERS[file.format](texts).removeprefix(b"text,x\n")
            texts, unwritten = [*file.texts, *texts], b""
            if file.format == "txt" and file.unwritten:
                texts[len(file.texts) - 1] += file.unwritten.decode().strip()
            elif file.unwritten:
                texts.insert(len(file.texts), json.loads(b'{"te' + file.unwritten)["text"])
            if file.format in ("jsonl", "txt") and self.random.random() < 0.4:
                line = WRITERS[file.format]([f"Fog {self.next()} came."])
                cut = 4 if file.format == "jsonl" else line.index(b"me.")
                content, unwritten = content + line[:cut], line[cut:]
                texts += [line[:cut].decode()] * (file.format == "txt")
            with (self.folder / name).open("ab") as stream:
                stream.write(file.unwritten + content)
            self.files[name] = File(file.format, texts, unwritten=unwritten)

    def empty(self):
        names = sorted(self.files)
        for name in self.random.sample(names, self.random.choice([1, len(names)])):
            self.write(name, File(self.files[name].format, []))

    def overwrite_with_junk(self):
        name = self.pick()
        format = self.files[name].format
        junk = b"\xff\xfe\xfd\n" if format == "txt" else b'{"message":"Forbidden"}'
        self.write(name, File(format, [], is_junk=True), junk)

    def remove(self):
        names = sorted(self.files)
        for name in self.random.sample(names, self.random.choice([1, len(names)]))[
            : len(names) - 1
        ]:
            (self.folder / name).unlink()
            del self.files[name]

    def copy(self):
        name = self.pick()
        self.files[new := self.new_name(self.files[name].format)] = self.files[name]
        shutil.copy(self.folder / name, self.folder / new)

    def move(self, old, new):
        (self.folder / old).rename(self.folder / new)
        self.files[new] = self.files.pop(old)

    def rename(self):
        name = self.pick()
        format = self.files[name].format
        self.move(name, self.random.choice([self.new_name(format), self.pick([format])]))

    def rotate(self):
        if (name := self.pick(["jsonl", "txt", "csv"], whole=True)) and not name[-1].isdigit():
            self.append(name)
            if f"{name}.1" in self.files:
                self.move(f"{name}.1", f"{name}.2")
            self.move(name, f"{name}.1")
            self.write(name, File(self.files[f"{name}.1"].format, self.texts()))

    def link_a_file(self):
        if self.naming != "one by one":
            link = self.folder / f"{self.next()}.{self.files[name := self.pick()].format}"
            link.symlink_to(name)

    def link_a_folder(self):
        target = self.random.choice([".", "../out", Path(self.pick()).parent])
        (self.folder / f"link{self.next()}").symlink_to(target)

    def point_at(self, folder):
        self.folder = folder
        self.link.unlink()
        self.link.symlink_to(folder)

    def repoint(self):
        if self.naming != "one by one":
            self.point_at(self.root / f"v{self.next()}")
            self.folder.mkdir()
            self.files = {}
            self.add()

    def move_everything(self):
        new = shutil.copytree(self.folder, self.root / f"v{self.next()}", symlinks=True)
        shutil.rmtree(self.folder)
        self.point_at(new)

    def promote(self):
        if self.naming != "one by one":
            self.model = self.random.choice(self.models)

    def damage_bookkeeping(self):
        name = self.random.choice(["_shards", "_rejects", "_runs", "_model", "_digests.json"])
        files = sorted(path for path in self.out.glob(f"{name}/*") if path.is_file())
        if files and self.random.random() < 0.5:
            files[0].write_text(self.random.choice(["", "[]", '[{"size": 1}]']))
        elif (self.out / name).is_file():
            (self.out / name).write_text("[1]")
        else:
            shutil.rmtree(self.out / name, ignore_errors=True)

    def damage_a_part(self):
        # By their rows, since the names differ from run to run.
        if not self.is_damaged and (parts := list(self.out.glob("part-*"))):
            parts.sort(key=lambda path: pq.read_table(path)["text"].to_pylist())
            part, self.is_damaged = self.random.choice(parts), True
            content = bytearray(part.read_bytes())
            content[-1] ^= 1
            part.write_bytes(content[: self.random.choice([None, -9])])
            if self.random.random() < 0.3:
                part.unlink()
            verify_parts(Output(str(self.out)))

    def inputs(self):
        if self.naming == "one by one":
            return [str(self.folder / name) for name in sorted(self.files)]
        return [str(self.link) + "/**/*.*" * (self.naming == "glob")]

    def run(self, out=None, **options):
        job = Job(self.inputs(), Output(str(out or self.out)), self.model, say=lambda _: None)
        shard_bytes = self.random.choice([None, None, None, 150, 600])
        options = {"relabel": True, "shard_bytes": shard_bytes, **options}
        self.report = replace(job, options=ReadOptions(text_unit="line"), **options).run(execute)
        # Half-written lines would pass the limit on rejects in so small a corpus.
        return self.report.verdict("out", 1)

    def seen(self, out=None):
        """The rows of every part in view that opens."""
        rows = []
        for part in (out or self.out).glob("*.parquet"):
            if part.read_bytes().endswith(b"PAR1"):
                senses = "frames.list.element.sense"
                roles = "frames.list.element.arguments.list.element.role"
                table = pq.ParquetFile(part).read(
                    ["text", "source", "model", "doc_key", senses, roles]
                )
                rows += [
                    Row(*r[:4], str(r[4])) for r in zip(*table.to_pydict().values(), strict=True)
                ]
        return sorted(rows)

    def wanted(self):
        uris = {name: (self.folder / name).as_uri() for name in self.files}
        return sorted((text, uris[n]) for n, file in self.files.items() for text in file.texts)

    def night(self):
        before, verdict = self.seen(), "killed"
        was_settled = self.is_settled()
        self.killer.calls_left = self.random.randrange(120) if self.random.random() < 0.4 else None
        try:
            verdict = self.run()
        except Killed:
            pass
        finally:
            self.killer.calls_left = None
        self.history.append(f"night: {verdict}")
        self.outcomes[getattr(verdict, "exit_code", verdict or 0)] += 1
        rows = self.seen()
        assert len({row.model for row in rows}) <= 1
        assert len({row.key for row in rows}) == len(rows) == len(set(rows))
        if was_settled and self.is_settled() and not self.is_damaged:
            self.check_losses(before, rows)
        if verdict is None:
            self.check_finished(rows)
        elif verdict != "killed":
            assert isinstance(verdict, RefusedError)
            causes = ("--drop-missing", "no longer be read well", "damaged part")
            assert any(cause in str(verdict) for cause in causes)

    def is_settled(self):
        """Whether no parts are being moved."""
        manifest = (read_manifest(str(self.out)) or [None])[0]
        names = manifest.served.shards if manifest and manifest.served else ()
        return all((self.out / f"part-{name}.parquet").exists() for name in names) and not (
            manifest and manifest.retired
        )

    def check_losses(self, before, after):
        """A row goes only if its text is gone, no junk took its place, and the loss is small."""
        texts = {row.text for row in after}
        lost = [row for row in before if row.text not in texts]
        present = {text for text, _ in self.wanted()}
        if lost and Contents(str(self.out)).state == "finished":
            assert not [row for row in lost if row.text in present]
        assert not [row for row in lost if (row.text, row.source) in self.wanted()]
        junk = {(self.folder / n).as_uri() for n, file in self.files.items() if file.is_junk}
        assert not [row for row in lost if row.source in junk]
        net = len(before) - len(after)
        duplicates = len(before) - len({row.text for row in before})
        assert net - duplicates <= max(10, len(before) / 2)
        assert after or not before

    def check_finished(self, rows):
        named = {(self.folder / name).as_uri() for name in self.files}
        others = [row for row in rows if row.source not in named]
        assert [row[:2] for row in rows if row.source in named] == self.wanted()
        assert {row.model for row in rows} <= {self.model.manifest["digest"]}
        # With names one by one, a deleted file is merely not named, so its rows stay.
        assert self.naming == "one by one" or not others
        self.check_nothing_doubled(others)
        assert Contents(str(self.out)).totals["sentences"] == len(rows)
        assert not list(self.out.glob("_staging/*"))
        self.is_damaged = False

    def check_nothing_doubled(self, others):
        """The rows of a file that is gone do not stay beside a named file that starts with them."""
        for source in {row.source for row in others}:
            texts = {row.text for row in others if row.source == source}
            if not self.history.count("copy") and not self.is_damaged:
                assert not any(texts <= set(file.texts) for file in self.files.values())

    def live(self):
        steps = [
            *[self.add, self.change, self.append, self.rename, self.rotate] * 2,
            *(self.empty, self.overwrite_with_junk, self.copy, self.remove, self.touch),
            *(self.change_in_disguise, self.link_a_file, self.link_a_folder, self.repoint),
            *(self.move_everything, self.promote, self.damage_bookkeeping, self.damage_a_part),
        ]
        for _ in range(self.random.randint(2, 4)):
            self.night()
            for step in self.random.choices(steps, k=self.random.randint(0, 3)):
                self.history.append(step.__name__)
                step()
        self.night()
        confirmed = {"drop_missing": True, "max_reject_rate": 1}
        # A run that lost rows with a damaged part says so once.
        assert self.run(**confirmed) is None or (self.is_damaged and self.run(**confirmed) is None)
        self.check_finished(rows := self.seen())
        assert self.run(self.root / "clean", shard_bytes=None) is None
        named = {(self.folder / name).as_uri() for name in self.files}
        ours, clean = [row for row in rows if row.source in named], self.seen(self.root / "clean")
        assert sorted(r._replace(key="") for r in ours) == sorted(r._replace(key="") for r in clean)


@pytest.mark.timeout(60 + 5 * HISTORIES)
def test_random_nights_end_as_a_clean_run_does(tmp_path, monkeypatch):
    # A killed run's process is this one, which lives on.
    monkeypatch.setattr(lease, "_has_died_here", lambda holder: True)
    monkeypatch.setattr(lease, "HEARTBEAT_SECONDS", 1000)
    monkeypatch.setattr(os, "fsync", lambda descriptor: None)
    monkeypatch.setenv("RAYSRL_HOME", str(tmp_path))
    models = [_LoadedOnce.at(locate(ROOT / f"tests/stored/{n}/bundle").address) for n in (2, 1)]
    killer, outcomes = Killer(monkeypatch), Counter()
    first = int(os.environ.get("RAYSRL_TEST_FIRST_HISTORY", 0))
    for seed in range(first, first + HISTORIES):
        world = World(tmp_path / str(seed), seed, models, killer)
        try:
            world.live()
        except Exception as error:
            error.add_note(f"seed {seed}: {world.history}")
            raise
        outcomes += world.outcomes
        shutil.rmtree(world.root)
    print(f"Nights, by how they ended: {dict(outcomes)}")
    assert outcomes.keys() == {0, 3, "killed"}
