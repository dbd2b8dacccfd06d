import runpy

from tests.support.environment import ROOT

SCRIPT = "scripts/write_command_reference.py"


def test_the_command_reference_is_current():
    made = runpy.run_path(str(ROOT / SCRIPT))["reference"]()
    assert "## raysrl data fetch" in made
    assert "`--text-column" in made
    assert (ROOT / "docs/commands.md").read_text("utf-8") == made, f"run `python {SCRIPT}`"
