import json
import shutil

import pytest

from raysrl.files.readers.rows import ReadOptions
from tests.support.silver import label, put

HOSTILE = "=x'); DROP TABLE events; --<b>"
DOCUMENTS = [
    (
        "a",
        "east",
        "Google acquired YouTube. Microsoft may acquire Yahoo. Apple did not acquire Sony.",
    ),
    ("b", "east", "Chile and Peru signed a treaty. Oracle purchased Sun."),
    ("c", "west", "The Soviets invaded Hungary. Soviets invaded Prague. The USSR invaded Poland."),
    ("d", "west", "Marie Curie founded an institute. Curie directed the laboratory."),
    (HOSTILE, HOSTILE, "Curie painted the wall. SOVIETS built a wall."),
]


def lines_of(documents):
    rows = ({"id": name, "region": region, "text": text} for name, region, text in documents)
    return "".join(json.dumps(row) + "\n" for row in rows)


def label_regions(inputs, output, **options):
    return label(inputs, output, None, options=ReadOptions(keep_columns=("region",)), **options)


@pytest.fixture(scope="session")
def _labelled(tmp_path_factory):
    folder = tmp_path_factory.mktemp("searched")
    put(folder / "in/a.jsonl", lines_of(DOCUMENTS))
    label_regions(folder / "in", folder / "out")
    return folder / "out"


@pytest.fixture
def silver(_labelled, tmp_path, monkeypatch):
    """A copy of DOCUMENTS' output, in a folder whose name DuckDB could take for a pattern."""
    monkeypatch.setenv("RAYSRL_HOME", str(tmp_path / "home"))
    return shutil.copytree(_labelled, tmp_path / "year=[1]'s *")
