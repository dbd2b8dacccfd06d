"""The manual's commands, snippets, links and examples, run as a user would."""

import re
import shlex
import shutil
from pathlib import Path

import pytest
import typer.main

from raysrl.cli.main import _app
from tests.project import manuals
from tests.support.commands import cli, run
from tests.support.environment import ROOT
from tests.support.models import smoke_bundle
from tests.support.silver import label

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
# test_adapting.py, test_deployment.py and test_report.py run these pages from end to end.
RUN_ELSEWHERE = ("adapting", "runbook", "searching")


def runnable_pages():
    for name, page in sorted(manuals.pages_of().items()):
        if name not in RUN_ELSEWHERE and (examples := manuals.runnable_in(page)):
            yield manuals.page_case(name, examples, is_slow=name != "getting-started")


def commands(group=None, path=()):
    group = group or typer.main.get_command(_app)
    yield path, group
    for name, command in getattr(group, "commands", {}).items():
        yield from commands(command, (*path, name))


@pytest.mark.integration
def test_every_command_and_its_settings_are_accepted():
    assert manuals.check_commands(manuals.pages_of()) > 50


@pytest.mark.parametrize("examples", list(runnable_pages()))
def test_the_examples_run_and_print_what_their_comments_say(examples, registry, request):
    shutil.copytree(ROOT / "examples", "examples")
    manuals.run_examples(examples, request)


def test_every_help_has_an_example_that_parses():
    known = dict(commands())
    for path in known:
        (example,) = re.findall(r"Example: raysrl (.*)", cli(*path, "--help"))
        words = tuple(shlex.split(example))
        assert words[: len(path)] == path
        named = max((each for each in known if words[: len(each)] == each), key=len)
        known[named].make_context("raysrl", list(words[len(named) :]))


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_every_link_leads_somewhere(page):
    for target, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text()):
        path = page.parent / target if target else page
        assert path.exists(), target
        if anchor:
            headings = re.findall(r"^#+ (.*)", path.read_text(), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", h.lower()).replace(" ", "-") for h in headings]


@pytest.mark.integration
def test_the_duckdb_example_counts_agents(tmp_path):
    label(ROOT / "examples/speeches", tmp_path / "out", None)
    printed = run("python", ROOT / "examples/query_silver.py", "out")
    assert re.search(r"carry.01\W+Volunteers\W+1", printed)


@pytest.mark.integration
def test_the_agency_example_tells_the_actors_from_the_affected():
    printed = run("python", ROOT / "examples/agency.py", ROOT / "examples/speeches")
    volitional, affected = (part.splitlines()[3].split()[0] for part in printed.split("Most ")[1:])
    assert volitional in ("we", "volunteers", "council")
    assert affected in ("bridge", "road", "school")


def test_the_new_domain_example_gains_its_senses(starters_encoder):
    printed = run("python", ROOT / "examples/new_domain.py")
    assert "Without the frames, 0 of 4" in printed
    assert "With the frames, 4 of 4" in printed
    assert "('bird that is flattened', 'the chicken')" in printed


@pytest.mark.integration
def test_the_new_domain_recipe_trains(monkeypatch):
    monkeypatch.chdir(ROOT / "examples/kitchen")
    tiny = ["model.encoder=tiny-random", "max_steps=2", "prune=0", "dev=toy:dev"]
    mixed = "train=[toy:train, gold.jsonl]"
    bundle = smoke_bundle(*tiny, mixed, recipe=str(Path("recipe.yaml").absolute()))
    assert bundle.spec.inventory.training_counts["shock.50"] == 2
    assert not bundle.spec.abilities.layers
    assert bundle.lexicon["shock.50"].roles["ARG2"].definition == "cold water"
