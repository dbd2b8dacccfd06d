import shutil

import pytest

from tests.support.commands import run
from tests.support.environment import ROOT


@pytest.mark.integration
def test_the_graph_example_leaves_out_what_did_not_happen(tmp_path):
    shutil.copytree(ROOT / "examples/speeches", tmp_path / "speeches")
    (tmp_path / "speeches/rumours.txt").write_text(
        "The clerk did not forge the deed. Nobody signed the contract. "
        "The mayor may sell the ferry. The driver denied stealing the van. "
        "The guard failed to open the safe. Police said that the broker bribed the judge."
    )
    printed = run("python", ROOT / "examples/event_graph.py", tmp_path / "speeches")
    assert '"flood" -> "bridge" [label="damaged"' in printed
    assert '"volunteers" -> "school" [label="painted"' in printed
    for node in ("deed", "contract", "ferry", "van", "safe", "judge"):
        assert f'-> "{node}"' not in printed
    assert "enlarge" not in printed
