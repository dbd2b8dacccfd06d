"""Inputs for labelling, and ways to label them and read the result."""

import io
import json
import random
from contextlib import closing, contextmanager

import pyarrow.parquet as pq

from raysrl.api import locate
from raysrl.files.storage.addresses import store_of
from raysrl.labelling.job import Job
from raysrl.labelling.worker import ShardLabeler
from raysrl.silver.output import Output
from tests.support.environment import ROOT

# A toy model that needs no training.
STORED_MODEL = ROOT / "tests/stored/2/bundle"


def jsonl(name, count):
    generator = random.Random(name)
    actors, verbs = ["pilot", "nurse", "wind"], ["pushed", "lifted", "turned"]
    rows = (
        {
            "id": f"{name}-{index}",
            "text": f"The {generator.choice(actors)} {generator.choice(verbs)} the gate at dawn. "
            f"The child lifted the lamp {index}.",
        }
        for index in range(count)
    )
    return "".join(json.dumps(row) + "\n" for row in rows)


def put(address, content):
    store_of(str(address)).write(
        str(address), content.encode() if type(content) is str else content
    )


def names_in(folder):
    folder = str(folder)
    return sorted(file.address[len(folder) + 1 :] for file in store_of(folder).walk(folder))


def in_this_process(assignment, shards):
    label = ShardLabeler(assignment, "cpu")
    with closing(label):
        for shard in shards:
            yield [label(shard)]


def job(inputs, output, model, **options):
    options.setdefault("say", lambda line: None)
    inputs = list(map(str, inputs)) if isinstance(inputs, list) else [str(inputs)]
    return Job(inputs, Output(str(output)), locate(model), **options)


def label(inputs, output, model, **options):
    return job(inputs, output, model, **options).run(in_this_process)


@contextmanager
def inputs_read(monkeypatch, folder):
    """The files under `folder` that are opened meanwhile, once for each time."""
    store, opened = type(store_of(str(folder))), []
    real = store.open

    def watched(self, file, *options):
        opened.extend([file.address] * file.address.startswith(f"{folder}/"))
        return real(self, file, *options)

    with monkeypatch.context() as patch:
        patch.setattr(store, "open", watched)
        yield opened


def unfinished(assignment, shards, after=1):
    """An executor that stops as a kill would, once that many shards are recorded."""
    yield from in_this_process(assignment, shards[:after])
    raise KeyboardInterrupt


def texts(output):
    """Each sentence that a plain reader sees."""
    parts = [name for name in names_in(output) if name.startswith("part-")]
    return sorted(pq.read_table(str(output))["text"].to_pylist()) if parts else []


def rows(output):
    """As a plain reader sees them, in a fixed order, without the scores' last digits."""
    table = pq.read_table(str(output))
    table = table.sort_by([(name, "ascending") for name in ("source", "doc_id", "sentence_index")])
    return [
        (
            *(row[name] for name in ("doc_id", "sentence_index", "source", "model", "text")),
            [
                (f["predicate"], f["sense"], [(a["role"], a["text"]) for a in f["arguments"]])
                for f in row["frames"]
            ],
        )
        for row in table.to_pylist()
    ]


def rejects(output):
    store = store_of(str(output))
    files = store.walk(f"{output}/_rejects")
    lines = [line for file in files for line in io.BytesIO(store.read(file.address)[0])]
    return sorted(map(json.loads, lines), key=lambda each: (each["file"], each["line"]))
