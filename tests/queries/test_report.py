"""What the report says of a corpus. tests/events/pages/ opens it in a browser."""

import html
import re
import shlex
from pathlib import Path

import raysrl
from tests.project import manuals
from tests.queries.conftest import label_regions, lines_of
from tests.support.commands import cli, run
from tests.support.silver import put

COMMON = "The council is large. The council has a hall. The mayor opened the school. Let's go. "


def lines_in(markup):
    summaries = re.findall(r'"commonest"><summary><span>(.*?)</span>', markup)
    return [html.unescape(re.sub("<.*?>", "", summary)) for summary in summaries]


def test_a_group_is_set_apart_by_its_habits_and_not_by_one_document_or_by_chance(tmp_path):
    documents = [(f"e{n}", "east", COMMON + "Farmers grew wheat. " * 3) for n in range(8)]
    documents += [(f"w{n}", "<west>", COMMON + "Miners dug coal. " * 2) for n in range(8)]
    documents += [
        ("burst", "east", "Pirates sank a ship. " * 15),
        ("once", "<west>", "Cats ate fish."),
    ]
    documents += [(f"n{n}", None, COMMON) for n in range(1)]
    put(tmp_path / "in/a.jsonl", lines_of(documents))
    label_regions(tmp_path / "in", tmp_path / "out")
    page = cli("report", "out", "--by=region")
    lead, comparison = re.split("What sets each|Commonest verbs", page)[:2]
    assert lines_in(lead)[:3] == ["Farmers grow wheat", "mayor open school", "Miners dig coal"]
    assert not {"be", "have", "'s", "us"} & {w for line in lines_in(page) for w in line.split()}
    west, east = map(lines_in, comparison.split("<h3>")[1:])
    assert east == ["grow", "Farmers", "wheat", "grow wheat"]
    assert west == ["dig", "Miners", "coal", "dig coal"]
    assert "more than chance: <bdi>(empty)" in comparison
    assert (comparison.count("<b>*"), "<west>" in page) == (8, False)


def test_an_output_with_no_events_has_a_report_and_no_hits(tmp_path):
    put(tmp_path / "in/a.jsonl", lines_of([("a", "east", "")]))
    label_regions(tmp_path / "in", tmp_path / "out")
    assert "0 events" in cli("report", "out", "--by=region")
    assert cli("search", "out", "--count=agent,region").split() == ["agent", "region", "count"]


def test_the_manual_goes_from_speeches_to_a_comparison(reference_data, registry):
    for speech in sorted((reference_data / "text/sotu").glob("*.txt"))[5::9]:
        put(Path("sotu", speech.name).absolute(), speech.read_text()[:6000])
    for language, code in manuals.examples_in(manuals.pages_of()["searching"]):
        if language == "python":
            exec(code, {"raysrl": raysrl})
        elif code.startswith("raysrl "):
            cli(*shlex.split(code)[1:])
        else:
            run("bash", "-ec", code)
    parties = raysrl.search("speeches", count="party")["party"].to_pylist()
    assert sorted(parties) == ["Democratic", "Republican"]
    page = Path("parties.html").read_text()
    assert all(words in page for words in ("What sets each <bdi>party", "<svg", "9 documents"))
    assert len(lines_in(page)) > 60
