"""Finds the examples in a manual, today's or a release's, and runs them as a user would."""

import io
import json
import re
import shlex
import shutil
import subprocess
import tarfile
from contextlib import redirect_stdout
from functools import cache
from pathlib import Path
from typing import NamedTuple

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
import typer.main
import zstandard

from raysrl.cli.main import _app
from raysrl.inference.bundle import STARTER
from raysrl.training.experiments.grid import load_experiment
from raysrl.training.recipe import load_recipe
from raysrl.training.sweeps.space import load_space
from tests.support.commands import cli, run
from tests.support.environment import ROOT
from tests.support.silver import jsonl, label, put

# These are only parsed. They need hours, licensed data or AWS, or another test runs them:
# the fixture `fetched`, test_team_loop.py and test_deployment.py.
NOT_RUN = re.compile(
    r"^(?!raysrl |python examples/)"
    r"|^raysrl (train (?!(\w+-)?smoke)|tune (?!smoke)|experiment|data spr|data fetch$)"
    r"|^raysrl (promote (2|latest)|rollback)|models:/raysrl/latest"
)
STARTS_RAY = re.compile(r"^raysrl (label|train|tune) ", re.MULTILINE)
JOBS = {
    "jobs/train_mtl.py": "train",
    "jobs/tune.py": "tune",
    "jobs/promote.py": "promote",
    "jobs/label_corpus.py": "label",
}
# The names that Python examples take for granted.
IMPORTED = ("raysrl", "mlflow", "duckdb", "pandas")
START_RAY = 'import ray; ray.init(address="local", num_cpus=6, include_dashboard=False)'
CHECK_RAY = 'assert labelled.take(1)[0]["sentences"][0]["frames"][0]["sense"]'


class Example(NamedTuple):
    """One command, or one block of Python."""

    language: str
    code: str


@cache
def files_at(commit):
    """A release's manual and examples, by path. Empty without the git history."""
    command = ["git", "archive", commit, "README.md", "docs", "examples"]
    result = shutil.which("git") and subprocess.run(command, cwd=ROOT, capture_output=True)
    if not result or result.returncode:
        return {}
    with tarfile.open(fileobj=io.BytesIO(result.stdout)) as archive:
        return {item.name: archive.extractfile(item).read() for item in archive if item.isfile()}


def pages_of(commit=None):
    """The text of each page by its name, today or at that commit."""
    if commit is None:
        return {
            path.stem: path.read_text() for path in [ROOT / "README.md", *ROOT.glob("docs/*.md")]
        }
    files = files_at(commit)
    paths = [path for path in files if re.fullmatch(r"(README|docs/[\w-]+)\.md", path)]
    return {Path(path).stem: files[path].decode() for path in paths}


def blocks_in(page):
    return re.findall(r"^```(sh|python|yaml)\n(.*?)^```", page, re.MULTILINE | re.DOTALL)


def examples_in(page):
    for language, code in blocks_in(page):
        if language == "python":
            yield Example(language, code)
        elif language == "sh":
            for line in code.replace("\\\n", " ").splitlines():
                commands = re.sub(r"(^| )#.*", "", line).split("&&")
                yield from (Example("sh", text.strip()) for text in commands if text.strip())


def runnable_in(page):
    """Its examples, less those that are NOT_RUN, and those that need what such a one makes."""
    examples, never_made = [], set()
    for language, code in examples_in(page):
        if language == "sh" and (NOT_RUN.search(code) or never_made & set(code.split())):
            never_made.update(re.findall(r"(?:output[ =]|> )(\S+)", code))
        else:
            examples.append(Example(language, code))
    return examples


def page_case(name, examples, is_slow=True):
    """A case for `run_examples`. One that needs Ray is slow, unless told otherwise."""
    code = "\n".join(example.code for example in examples)
    is_slow &= bool(STARTS_RAY.search(code)) or "ray.data" in code
    return pytest.param(examples, id=name, marks=[pytest.mark.slow] * is_slow)


def check_commands(pages):
    """Parses each raysrl command, and loads its settings. Returns how many there were."""
    put("sweeps/gru-width/best.yaml", "extends: starter")
    checked, app = 0, typer.main.get_command(_app)
    for line in {
        e.code for page in pages.values() for e in examples_in(page) if e.language == "sh"
    }:
        words = shlex.split(re.sub(r" [<>]+ \S+| \| .*", "", line))
        if job := next((word for word in words if word in JOBS), None):
            assert (ROOT / job).exists()
            words = ["raysrl", JOBS[job], *words[words.index(job) + 1 :]]
        if words[0] == "raysrl":
            _check_command(app, words[1:])
            checked += 1
    return checked


def _check_command(command, words):
    while hasattr(command, "commands"):
        command = command.commands[words.pop(0)]
    given = command.make_context("raysrl", words).params
    if command.name == "train" and given["arguments"]:
        load_recipe(given["arguments"][0], given["arguments"][1:])
    elif command.name == "tune":
        load_space(given["space"], given["overrides"] or ())
    elif command.name == "experiment":
        assert load_experiment(given["name"], given["overrides"] or ()).trials()


def run_examples(examples, request):
    """Runs them in order, in a folder with `examples/`. Python must print what its comments say."""
    _provide("\n".join(example.code for example in examples), request)
    names = {}
    for language, code in examples:
        if language == "sh":
            _run_command(code)
        else:
            printed = _run_python(code, names)
            for said in re.findall(r"^# (.*)", code, re.MULTILINE):
                assert said in printed


def _run_command(line):
    """In this process where it can, since each new one spends seconds on imports."""
    parts = re.fullmatch(r"raysrl ([^<>|$]*?)(?: < (\S+))?(?: > (\S+))?", line)
    if not parts:
        run("bash", "-ec", line)
        return
    arguments, source, target = parts.groups()
    printed = cli(*shlex.split(arguments), stdin=Path(source).read_bytes() if source else b"")
    if target:
        Path(target).write_text(printed)
    for written in [*filter(None, [target]), *re.findall(r"--output (\S+\.\w+)$", arguments)]:
        assert written.startswith("s3:") or Path(written).read_bytes().count(b"\n") > 1


def _run_python(code, names):
    used = [name for name in IMPORTED if f"{name}." in code]
    code = "".join(f"import {name}\n" for name in used) + code
    if "ray.data" in code:
        return run("python", "-c", "\n".join([START_RAY, code, CHECK_RAY]))
    if "import datasets" in code:
        return run("python", "-c", code, HF_HUB_OFFLINE=1, HF_DATASETS_CACHE="cache")
    with redirect_stdout(io.StringIO()) as printed:
        exec(code, names)
    return printed.getvalue()


def _provide(code, request):
    """Makes the files, data and servers that the examples name."""
    setenv = request.getfixturevalue("monkeypatch").setenv
    shutil.copytree("examples/kitchen", ".", dirs_exist_ok=True)
    shutil.copytree("examples/kitchen/frames", "biology/frames")
    Path("M").symlink_to(STARTER)
    put("letter.txt", letter := "The choir sang, and the mayor thanked them.")
    put("RC_2023-01.zst", zstandard.compress(json.dumps({"body": letter}).encode()))
    Path("texts").mkdir()
    pq.write_table(texts := pa.table({"body": [letter]}), "texts/a.parquet")
    if "deltalake" in code:
        pytest.importorskip("deltalake").write_deltalake("table", texts)
    if ".conll09" in code:
        for name in ("test.conll09", "gold.conll09"):
            put(name, cli("parse", "--format=conll09", letter))
    if "data fetch" in code:
        setenv("RAYSRL_HOME", str(Path("home").absolute()))
        setenv("RAYSRL_CORPUS_MIRROR", str(request.getfixturevalue("public_data") / "upstream"))
    if re.search(r"ewt:|frames:examples", code):
        request.getfixturevalue("corpus")
    if "frames=" in code or "--frames " in code:
        request.getfixturevalue("starters_encoder")
    if "s3://corpus" in code:
        client = request.getfixturevalue("s3_server").client
        if "corpus" not in [bucket["Name"] for bucket in client.list_buckets()["Buckets"]]:
            client.create_bucket(Bucket="corpus")
        put("s3://corpus/input/a.jsonl", jsonl("a", 3))
    if "@champion" in code and "raysrl promote 1" not in code:
        cli("register")
        cli("promote", "1")
    for name in ("silver", "out"):
        if re.search(rf'[ "]{name}\b', code) and f"--output {name}" not in code:
            label(Path("examples/speeches").absolute(), Path(name).absolute(), None)
    if STARTS_RAY.search(code):
        request.getfixturevalue("shared_ray")
