import runpy
import tarfile
from pathlib import Path

import pytest

# The benchmarks are scripts, and no package.
CARB = runpy.run_path(str(Path(__file__).parents[3] / "benchmarks/carb.py"))
Extraction, carb_scores, read_gold = CARB["Extraction"], CARB["carb_scores"], CARB["read_gold"]


def test_words_are_shared_part_by_part_at_the_best_threshold():
    gold = read_gold(["Ann said it fell .\tsaid\tAnn\tit fell\tC: aside", "It is .\tis\tIt\tso"])
    swapped, wrong = Extraction("said", ["it", "Ann"], 0.9), Extraction("fell", ["it"], 0.2)
    scores = carb_scores(gold, {"Ann said it fell.": [swapped, wrong]})
    assert scores == pytest.approx((100, 37.5, 54.545, 0.9), abs=0.001)


def test_it_gives_the_official_scorers_figures(reference_data):
    with tarfile.open(next(reference_data.glob("upstream/CaRB-*.tar.gz"))) as archive:
        (member,) = (m for m in archive if m.name.endswith("data/gold/dev.tsv"))
        gold = read_gold(archive.extractfile(member).read().decode().splitlines())
    system = {}
    for line in (reference_data / "scoring/carb_dev_system.tsv").read_text().splitlines():
        text, confidence, relation, *arguments = line.split("\t")
        system.setdefault(text, []).append(Extraction(relation, arguments, float(confidence)))
    assert carb_scores(gold, system)[:3] == pytest.approx((57.4, 46.9, 51.6), abs=0.05)
