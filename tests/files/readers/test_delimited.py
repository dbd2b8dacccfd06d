"""CSV and TSV: finding the header, and the ways of quoting."""

import csv
from pathlib import Path

import pandas as pd
import pytest

from raysrl.files.readers import records
from tests.files.readers.files import documents, outcomes, read

AWKWARD = Path(__file__).parent / "awkward"
ROWS = "id,author,text\n1,Ann,The dog barked.\n2,Bo,The cat slept.\n"
CLEAN = [("1", "The dog barked."), ("2", "The cat slept.")]
SPARK = 'id,text\n1,"He said \\"no, thanks\\" and\n2,left."\n3,C:\\temp\n4,"a\\\\b, \\""\n'


def awkward(name):
    return name, (AWKWARD / name).read_bytes()


def test_quotes_that_may_or_may_not_join_rows_are_named():
    (line, reason), last = outcomes(*awkward("unquoted.tsv"))
    assert (line, last) == (2, (6, "The end came."))
    assert "ambiguous quotes" in reason
    assert "--quoting none" in reason
    rows = documents(*awkward("unquoted.tsv"), quoting="none")
    assert (len(rows), rows[0]) == (5, ("1", '"We will win, he said.'))
    assert len(documents(*awkward("unquoted.tsv"), quoting="double")) == 2


def test_a_quote_inside_a_cell_shows_that_a_tsv_quotes_nothing():
    name, content = awkward("unquoted.tsv")
    rows = documents(name, content + b'6\tIt is 5" long.\n7\t"Go"\n')
    assert [id_ for id_, _ in rows] == list("1234567")
    assert rows[-1] == ("7", '"Go"')


def test_a_header_may_take_two_lines():
    assert documents(*awkward("multiline-header.csv")) == CLEAN


def test_a_record_with_a_bad_byte_is_rejected_whole():
    (line, reason), good = outcomes(*awkward("cp1252-multiline.csv"))
    assert (line, good) == (2, (4, "The dog barked."))
    assert "not UTF-8" in reason
    first, _ = documents(*awkward("cp1252-multiline.csv"), encoding="cp1252")
    assert first == ("1", "The café opened.\nAfter a year, it closed.")


def test_a_text_is_not_cut_at_its_comma():
    ((_, reason),) = outcomes(*awkward("comma-empty-last.csv"))
    assert "4 cells where the header has 3" in reason


def test_a_text_is_not_cut_at_its_line_break():
    content = "id,text,lang\n1,Dear Ann\n\nall is well\nBo,en\n2,Short.\n3,Too.\n4,Whole.,en\n"
    (line, reason), *rest = outcomes("a.csv", content)
    assert (line, rest) == (2, [(6, "Short."), (7, "Too."), (8, "Whole.")])
    assert "broken across lines" in reason


@pytest.mark.parametrize(
    "title",
    [
        "Export, text, 2026",
        "Export,text,2026",
        "Export, text, May",
        "Export, of, May",
        "text",
        "text,,",
        "Details,,Values",
        "Report;text",
        'The "best, so far',
        '"Notes,\ntext",,',
        "Made,by,Ann\nOn,a,Monday\n",
    ],
)
def test_a_title_is_not_taken_for_the_header(title):
    assert documents("a.csv", f"{title}\n{ROWS}") == CLEAN


@pytest.mark.parametrize(
    "content",
    [
        "id,body\n1,Hello.\n2,text\n3,Goodbye.\n",
        "id,body\n2,text\n",
        "name,body\nann,text\nbo,Goodbye.\n",
        "body\ntext\nGoodbye.\n",
        "1,Hello.\n2,text\n3,Goodbye.\n",
    ],
)
def test_a_row_is_not_taken_for_the_header(content):
    (reject,) = read("a.csv", content)
    assert reject.ends_file
    assert "no column 'text'" in reject.reason


def test_the_columns_name_may_be_a_value_too():
    assert outcomes("a.csv", "type,text\ntext,Hello there.\n") == [(2, "Hello there.")]
    assert outcomes("a.csv", "text\nHello.\ntext\n") == [(2, "Hello."), (3, "text")]


def test_the_header_can_be_given_by_its_line():
    content = f"Export,text,May\n{ROWS}"
    rows = documents("a.csv", content)
    assert "lines 1 and 2 could each be the header" in rows[0].reason
    assert documents("a.csv", content, header_line=2) == CLEAN
    assert documents("a.csv", "A long title\n" * 2000 + ROWS, header_line=2001) == CLEAN


def test_spaces_after_separators_are_dropped_only_where_they_are_the_files_habit():
    assert documents("a.csv", 'id, text\n1, "Go, now"\n') == [("1", "Go, now")]
    assert documents("a.csv", 'id,text\n1, "Go, now"\n') == [("1", "Go, now")]
    assert documents("a.csv", "id,text\n1,  Indented\n") == [("1", "  Indented")]


@pytest.mark.parametrize("quoting", [None, "backslash"])
def test_sparks_escaped_quotes_are_read(quoting):
    assert documents("a.csv", SPARK, quoting=quoting) == [
        ("1", 'He said "no, thanks" and\n2,left.'),
        ("3", "C:\\temp"),
        ("4", 'a\\b, "'),
    ]


def test_escaped_quotes_are_read_far_down_a_file():
    content = "id,text\n" + "0,Plain.\n" * 2000 + '1,"A \\"b\\" c"\n'
    assert documents("a.csv", content)[-1] == ("1", 'A "b" c')


def test_a_backslash_that_could_be_either_is_named():
    table = pd.DataFrame({"id": [1], "text": ['A "b" c']})
    content = table.to_csv(index=False, escapechar="\\", doublequote=False)
    assert "--quoting backslash" in read("a.csv", content)[0].reason
    assert documents("a.csv", content, quoting="backslash") == [("1", 'A "b" c')]


@pytest.mark.parametrize(
    ("name", "row"),
    [("a.csv", '1,a 5","b\n'), ("a.csv", '1,a 5\\"","b\n'), ("a.tsv", '1\ta 5"\t"b\n')],
)
def test_quotes_that_never_close_take_linear_work(name, row, monkeypatch):
    fed, reader = [], csv.reader
    counted = lambda lines, **kw: reader((fed.append(1) or line for line in lines), **kw)  # noqa: E731
    monkeypatch.setattr(csv, "reader", counted)
    header = "id,text\n" if name == "a.csv" else "id\ttext\n"
    assert len(read(name, header + row * 4000)) == 4000
    assert len(fed) < 10 * 4000


def test_a_cell_of_too_many_lines_is_rejected_whole_and_a_stray_quote_alone(monkeypatch):
    monkeypatch.setattr(records, "MAX_RECORD_LINES", 50)
    long_cell = 'id,text\n1,"' + "One, two.\nThree.\n" * 99 + '"\n2,z\n'
    (_, reason), last = outcomes("a.csv", long_cell)
    assert "longer than the limit" in reason
    assert last == (201, "z")
    (_, reason), *rest = outcomes("a.csv", 'id,text\n1,"a\n' + "2,z\n" * 99)
    assert "unbalanced quotes" in reason
    assert [text for _, text in rest] == ["z"] * 99


def test_doubt_about_where_a_row_ends_costs_the_rest_of_the_file():
    rest = "z,2\n" * 99
    *_, reject = read("a.csv", "text,id\n" + "a,0\n" * 2000 + '"a\\",0\nb",1\n' + rest)
    assert (reject.position.line, reject.ends_file) == (2002, True)
    assert "--quoting backslash" in reject.reason
    assert reject.size > len(rest)
