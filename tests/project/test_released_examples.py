"""The examples in the first release's manual, read from git and run against today's code.

Every command is parsed, with its settings. All are also run, but for those that need hours,
licensed data or AWS, and those that need what these make.
"""

import re
import shlex
import shutil
import subprocess
from pathlib import Path

import pytest
import typer.main

from raysrl.cli.main import _app
from raysrl.inference.bundle import STARTER
from raysrl.training.experiments.grid import load_experiment
from raysrl.training.recipe import load_recipe
from raysrl.training.sweeps.space import load_space
from tests.support.commands import cli, run
from tests.support.environment import ROOT
from tests.support.silver import jsonl, put

RELEASE = "49585e3"
# test_team_loop.py and test_deployment.py run the registry's and the runbook's sequences.
NOT_RUN = re.compile(
    r"^(?!raysrl |python examples/)"
    r"|raysrl (train (?!(\w+-)?smoke)|tune (?!smoke)|experiment|data spr)"
    r"|raysrl (promote (2|latest)|rollback)"
    r"|--model (teacher|mtl|acd|models:/raysrl/latest)"
)
# What the examples take for granted.
PYTHON_BEFORE = {
    "labelling": "import duckdb, pandas",
    "other-tools": 'import ray; ray.init(address="local", num_cpus=6, include_dashboard=False)',
    "own-data": "import raysrl",
    "promotion": "import mlflow",
}
PYTHON_AFTER = {"other-tools": 'assert labelled.take(1)[0]["sentences"][0]["frames"][0]["sense"]'}


@pytest.fixture(scope="module")
def release(tmp_path_factory):
    folder = tmp_path_factory.mktemp("release")
    archive = folder / "release.tar"
    command = ["git", "archive", "-o", archive, RELEASE, "README.md", "docs", "examples"]
    if not shutil.which("git") or subprocess.run(command, cwd=ROOT, capture_output=True).returncode:
        pytest.skip(f"needs the git history, back to commit {RELEASE}")
    shutil.unpack_archive(archive, folder, filter="data")
    shutil.move(folder / "README.md", folder / "docs")
    return folder


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", page.read_text(), re.MULTILINE | re.DOTALL)


def commands(page):
    lines = "".join(blocks(page, "sh")).replace("\\\n", " ").splitlines()
    return [each.strip() for line in lines for each in line.partition(" #")[0].split("&&")]


def check_command(words):
    command = typer.main.get_command(_app)
    while hasattr(command, "commands"):
        command = command.commands[words.pop(0)]
    given = command.make_context("raysrl", words).params
    if command.name == "train" and given["arguments"]:
        load_recipe(given["arguments"][0], given["arguments"][1:])
    elif command.name == "tune":
        load_space(given["space"], given["overrides"] or ())
    elif command.name == "experiment":
        assert load_experiment(given["name"], given["overrides"] or ()).trials()


@pytest.mark.integration
def test_every_command_and_its_settings_are_accepted(release):
    put("sweeps/gru-width/best.yaml", "extends: starter")
    jobs = {"jobs/train_mtl.py": "train", "jobs/promote.py": "promote"}
    checked = 0
    for page in sorted((release / "docs").glob("*.md")):
        for line in commands(page):
            words = shlex.split(re.sub(r" [<>] \S+", "", line))
            if job := next((word for word in words if word in jobs), None):
                assert (ROOT / job).exists()
                words = ["raysrl", jobs[job], *words[words.index(job) + 1 :]]
            if words[0] == "raysrl":
                check_command(words[1:])
                checked += 1
    assert checked > 50


@pytest.mark.integration
def test_every_settings_file_loads(release):
    (space,) = blocks(release / "docs/sweeps.md", "yaml")
    (recipe,) = blocks(release / "docs/distilling.md", "yaml")
    put("space.yaml", space)
    put("recipe.yaml", recipe)
    assert list(load_space("space.yaml").search) == ["model.width"]
    assert load_recipe("recipe.yaml").silver.weight == 2
    assert "gold.jsonl" in load_recipe(str(release / "examples/kitchen/recipe.yaml")).train


@pytest.fixture
def files(release, registry):
    """The files that the examples name."""
    shutil.copytree(release / "examples", "examples")
    shutil.copytree("examples/kitchen/frames", "biology/frames")
    Path("M").symlink_to(STARTER)
    put("letter.txt", "The choir sang, and the mayor thanked them.")
    for name in ("test.conll09", "gold.conll09"):
        put(name, cli("parse", "--format=conll09", Path("letter.txt").read_text()))


def run_page(release, name, **env):
    page = release / f"docs/{name}.md"
    lines = [line for line in commands(page) if not NOT_RUN.search(line)]
    code = "".join(blocks(page, "python"))
    assert lines or code
    run("bash", "-ec", "\n".join(lines), **env)
    program = "\n".join([PYTHON_BEFORE.get(name, ""), code, PYTHON_AFTER.get(name, "")])
    printed = run("python", "-c", program, **env)
    for said in re.findall(r"^# (.*)", code, re.MULTILINE):
        assert said in printed


@pytest.mark.integration
@pytest.mark.parametrize("name", ["README", "using", "promotion"])
def test_the_first_examples_run(name, release, files):
    run_page(release, name)


@pytest.mark.slow
def test_getting_started_and_exporting_run(release, files, public_data, tmp_path):
    env = {"RAYSRL_HOME": tmp_path / "home", "RAYSRL_CORPUS_MIRROR": public_data / "upstream"}
    run_page(release, "getting-started", **env)
    run_page(release, "exporting", **env)
    assert "ARG0" in Path("agents.csv").read_text()
    assert "Most volitional" in run("python", "examples/agency.py", "examples/speeches")


@pytest.mark.slow
def test_labelling_runs(release, files, s3_server):
    s3_server.client.create_bucket(Bucket="corpus")
    put("s3://corpus/input/a.jsonl", jsonl("a", 3))
    cli("register")
    cli("promote", "1")
    cli("label", "examples/sample", "--output=out")
    run_page(release, "labelling")
    assert 'ARG0 "The storm"' in run("python", "examples/read_silver.py", "out")


@pytest.mark.slow
def test_other_tools_runs(release, files):
    import pandas as pd

    Path("texts").mkdir()
    pd.DataFrame({"body": ["The choir sang."]}).to_parquet("texts/a.parquet")
    run_page(release, "other-tools")


@pytest.mark.slow
def test_own_data_runs(release, files, starters_encoder):
    run_page(release, "own-data")
    assert "With the frames, 4 of 4" in run("python", "examples/new_domain.py")


@pytest.mark.slow
@pytest.mark.parametrize(
    "name", ["training", "sweeps", "distilling", "multitask", "label-definitions"]
)
def test_the_small_training_examples_run(name, release, files, public_data, corpus):
    run_page(release, name, RAYSRL_CORPUS_MIRROR=public_data / "upstream")
