"""The examples in each release's manual, read from git and tried on today's code.

Every command is parsed, with its settings. Examples are run unless a later manual repeats them.
"""

import pytest

from raysrl.training.recipe import load_recipe
from raysrl.training.sweeps.space import load_space
from tests.project import manuals
from tests.support.commands import run
from tests.support.environment import ROOT
from tests.support.silver import label, put

# The latest first.
RELEASES = ("c088d0a", "49585e3")


def unrepeated_pages():
    """Of each page, the commands if any is in no later manual, and likewise the Python."""
    later = [manuals.pages_of()]
    for commit in RELEASES:
        repeated = {e for pages in later for p in pages.values() for e in manuals.runnable_in(p)}
        later.append(manuals.pages_of(commit))
        for name, page in sorted(later[-1].items()):
            examples = manuals.runnable_in(page)
            languages = {example.language for example in examples if example not in repeated}
            if chosen := [example for example in examples if example.language in languages]:
                yield manuals.page_case(f"{commit}-{name}", chosen)


def unpack_examples(commit):
    files = manuals.files_at(commit)
    if not files:
        pytest.skip(f"needs the git history, back to commit {commit}")
    for path, content in files.items():
        if path.startswith("examples/"):
            put(path, content)


@pytest.mark.integration
@pytest.mark.parametrize("commit", RELEASES)
def test_every_command_and_settings_file_is_accepted(commit):
    unpack_examples(commit)
    pages = manuals.pages_of(commit)
    assert manuals.check_commands(pages) > 50
    for name in ("sweeps", "distilling"):
        put(f"{name}.yaml", dict(manuals.blocks_in(pages[name]))["yaml"])
    assert list(load_space("sweeps.yaml").search) == ["model.width"]
    assert load_recipe("distilling.yaml").silver.weight == 2
    assert "gold.jsonl" in load_recipe("examples/kitchen/recipe.yaml").train


@pytest.mark.parametrize("examples", list(unrepeated_pages()))
def test_the_examples_run(examples, registry, request):
    unpack_examples(request.node.callspec.id.partition("-")[0])
    manuals.run_examples(examples, request)


@pytest.mark.slow
@pytest.mark.parametrize("commit", RELEASES)
def test_the_programs_that_have_since_changed_run(commit, starters_encoder, tmp_path):
    unpack_examples(commit)
    label(tmp_path / "examples/sample", tmp_path / "out", None)
    for name, arguments, said in [
        ("read_silver", ["out"], 'ARG0 "The storm"'),
        ("agency", ["examples/speeches"], "Most volitional"),
        ("new_domain", [], "With the frames, 4 of 4"),
    ]:
        path = f"examples/{name}.py"
        if not (ROOT / path).exists() or (ROOT / path).read_text() != (tmp_path / path).read_text():
            assert said in run("python", path, *arguments)
