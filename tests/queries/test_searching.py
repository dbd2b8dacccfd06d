"""Searching and counting."""

import csv
import json
import shutil
from dataclasses import replace
from pathlib import Path

import pyarrow.parquet as pq
import pytest

import raysrl
from raysrl.annotations.corpus.store import write_lexicon
from raysrl.annotations.formats.frames import read_rolesets
from raysrl.cluster.executor import PartExecutor
from raysrl.queries import deriving
from raysrl.queries.aliases import read_aliases
from raysrl.queries.database import answered
from raysrl.queries.names import full_names, key_of
from raysrl.queries.searching import Query, Search
from raysrl.silver.sentences import sentences_in
from tests.queries.conftest import HOSTILE
from tests.support.commands import cli, cli_streams
from tests.support.environment import ROOT
from tests.support.silver import label, put


def found(silver, *columns, **query):
    table = raysrl.search(silver, **query)
    return [tuple(row.values()) for row in table.select(columns or table.column_names).to_pylist()]


def test_only_what_is_asserted_is_found_and_the_rest_is_counted(silver):
    table = raysrl.search(silver, verb="acquire")
    (hit,) = table.select(
        ["agent", "patient", "status", "doc_id", "region", "sentence"]
    ).to_pylist()
    assert tuple(hit.values()) == (
        *("Google", "YouTube", "asserted", "a", "east", "Google acquired YouTube."),
    )
    assert json.loads(table.schema.metadata[b"left_out"]) == {"denied": 1, "uncertain": 1}
    assert found(silver, "agent", verb="acquire.01", status=["denied"]) == [("Apple",)]
    assert len(found(silver, verb="Acquire", status="all")) == 3
    assert len(found(silver, verb="acquire", status="all", limit=2)) == 2
    printed, said = cli_streams("search", silver, "--verb=acquire")
    assert printed.splitlines()[1].split()[:5] == ["Google", "acquire", "YouTube", "asserted", "a"]
    assert "Left out 2 events" in said


def test_a_name_matches_whole_words_and_each_conjunct(silver):
    assert found(silver, "agent", "patient", agent="PERU") == [("Peru", "treaty")]
    assert found(silver, "agent", verb="sign") == [("Chile; Peru",)]
    assert found(silver, verb="sign", count="agent") == [("Chile", 1), ("Peru", 1)]
    assert found(silver, verb="sign", count="verb") == [("sign", 1)]
    assert found(silver, agent="peru", count="agent") == [("Peru", 1)]
    for name in ("Per", "Chile Peru", "%", "_ .* x", HOSTILE):
        assert found(silver, agent=name) == []


def test_names_group_by_spelling_by_document_and_by_alias(silver):
    assert found(silver, agent="the soviets", count="agent") == [("Soviets", 3)]
    assert found(silver, agent="Curie", count="agent") == [("Marie Curie", 2), ("Curie", 1)]
    Path("aliases.csv").write_text("alias,name\nUSSR,Soviet Union\nthe Soviets,Soviet Union\n")
    for name in ("ussr", "Union"):
        counts = found(silver, agent=name, count=["agent", "Region"], aliases="aliases.csv")
        assert counts == [("Soviet Union", "west", 3), ("Soviet Union", HOSTILE, 1)]
    assert found(silver, "agent", patient="Poland", aliases="aliases.csv") == [("Soviet Union",)]


@pytest.mark.parametrize(
    ("names", "joined"),
    [
        ("Curie,Marie Curie,Dr. Marie Curie", {"Curie": "Marie Curie"}),
        ("Curie,Marie Curie,Pierre Curie", {}),
        ("Smith,Mr. Smith", {"Smith": "Mr. Smith"}),
        ("Smith,Mr. Smith,Mrs. Smith", {}),
        ("I,Protocol I,Security,Social Security,Guard,Coast Guard,guard", {}),
        ("Acme,Acme Corp.", {"Acme": "Acme Corp."}),
        ("America,Latin America,England,Bank of England,Americans,African Americans", {}),
    ],
)
def test_a_short_name_joins_the_one_full_name_that_it_can_stand_for(names, joined):
    assert full_names(dict.fromkeys(names.split(","), True)) == joined


def test_keys_ignore_case_and_articles_but_not_symbols_or_acronyms():
    assert len({key_of(name) for name in ("the U.S.", "US", "ＵＳ", "U. S.'s")}) == 1
    assert len({key_of(name) for name in ("us", "US", "C", "C++", "$12", "12")}) == 6


@pytest.mark.parametrize(
    "content",
    [
        "USSR,Soviet Union\nSoviets,USSR",
        "\ufeffAlias;Name\r\n\r\nUSSR;Soviet Union\r\nSoviets;Soviet Union;\r\n",
        "My names\nname\talias\nSoviet Union\tUSSR\nSoviet Union\tSoviets\n",
        'Soviet Union, USSR\n"Soviet Union", Soviets\n',
    ],
)
def test_a_table_of_aliases_reads_the_same_however_it_is_saved(content):
    Path("aliases").write_bytes(content.encode())
    expected = dict.fromkeys([" ussr ", " soviets ", " soviet union "], "Soviet Union")
    assert read_aliases("aliases") == expected


def test_mistakes_are_named_with_the_nearest_choices(silver):
    Path("aliases").write_text("USSR,Soviet Union\nUK,Britain,England\n")
    for arguments, complaint in (
        (["search", silver, "--verb=aquire"], "did you mean acquire"),
        (["search", silver, "--verb=bought"], "did you mean buy"),
        (["search", silver, "--verb=acquire.09"], "did you mean acquire.01"),
        (["export", silver, "--format=csv", "--sense=aquire"], "did you mean acquire"),
        (["parse", "It rained.", "--sense=aquire"], "did you mean acquire"),
        (["search", silver, "--count=party"], "choose from agent, verb, patient, status, region"),
        (["report", silver, "--by=party"], "they are: region"),
        (["search", silver, "--aliases=aliases"], "aliases:2: not two names"),
        (["search", silver, "--agent=..."], "give some words"),
        (["search", silver, "--like=buy"], "data fetch --frames-only"),
    ):
        assert complaint in cli(*arguments, code=1)
    assert found(silver, verb="abdicate") == []


def test_like_follows_the_frames_links(silver):
    links = {"acquire": "obtain-13.5.2-1", "purchase": "obtain-13.5.2", "sign": "write-25.2"}
    frames = "".join(
        f'<roleset id="{verb}.01"><lexlink class="{name}"/></roleset>'
        for verb, name in links.items()
    )
    rolesets = read_rolesets(f"<frameset>{frames}</frameset>".encode()).rolesets
    write_lexicon({roleset.id: roleset for roleset in rolesets})
    assert found(silver, "agent", like="acquire") == [("Google",), ("Oracle",)]
    assert "did you mean acquire" in cli("search", silver, "--like=aquire", code=1)


@pytest.mark.parametrize("options", [["--verb=paint"], ["--verb=paint", "--count=region,agent"]])
def test_every_format_keeps_users_text_as_text(silver, options):
    for ending in ("csv", "jsonl", "parquet", "html"):
        cli("search", silver, *options, "--output", f"found.{ending}")
    (row,) = pq.read_table("found.parquet").to_pylist()
    assert (row["region"], row) == (HOSTILE, json.loads(Path("found.jsonl").read_text()))
    (line,) = csv.DictReader(Path("found.csv").read_text("utf-8-sig").splitlines())
    assert (line["region"], list(line)) == (f"'{HOSTILE}", list(row))
    assert "--&lt;b&gt;" in Path("found.html").read_text()


@pytest.mark.parametrize("version", "12")
def test_the_outputs_of_releases_can_be_searched(version):
    shutil.copytree(ROOT / "tests/stored" / version / "silver", "silver")
    assert ("child",) in found("silver", "agent", verb="lift")
    assert "Commonest triples" in cli("report", "silver")


def test_a_resolved_pronoun_counts_under_its_name(tmp_path, monkeypatch):
    monkeypatch.setattr(deriving, "sentences_in", with_references)
    put(tmp_path / "in/a.txt", "Marie Curie left Warsaw. She founded an institute.")
    label(tmp_path / "in", tmp_path / "out", None)
    assert found("out", "verb", "agent_text", agent="curie")[1] == ("found", "She")


def with_references(table):
    """Whatever the model resolves, "She" stands for Marie Curie."""
    first, second = sentences_in(table)
    reference = raysrl.Reference(token=0, text="Marie Curie", char_start=0, char_end=11, score=1)
    return [first, replace(second, references=(reference,))]


def test_hits_come_in_the_order_of_the_text_whatever_the_filters(silver):
    """DuckDB keeps the order of a filtered scan, but not that of a join."""

    def plan(database):
        statements, real = [], database.batches
        database.batches = lambda sql, **values: (
            statements.append((sql, values)) or real(sql, **values)
        )
        Search(database, Query(agent="Chile", verb="sign", statuses=["all"])).batches().read_all()
        ((sql, values),) = statements
        return str(database.run(f"EXPLAIN {sql}", **values)).lower()

    with PartExecutor([], print) as execute:
        assert "join" not in answered(plan, str(silver), {}, execute, print)
