"""The HTML pages, in a real browser."""

import json
import shutil
from pathlib import Path

import pytest
from playwright.sync_api import sync_playwright

import raysrl
from tests.events.given import document, frame
from tests.support.annotations import write_split
from tests.support.commands import cli
from tests.support.environment import need
from tests.support.silver import label, put

MARKUP = "<script>document.title='ran'</script><img src=x onerror=\"document.title='ran'\">"
HOSTILE = f"The boy broke the {MARKUP} window & \u202eleft."
LONG = "The clerk said that " + "the nurse lifted the old lamp and " * 42 + "left."
HEBREW = "שלום עולם said the pilot to مرحبا بالعالم yesterday."
WIDE = "The pilot pushed " + "x" * 500 + "."
ORDINARY = """The council closed the old bridge on Monday after engineers found cracks in two beams.
Drivers have complained about the detour, which adds twenty minutes to their journey.
The mayor said that repairs would begin in the spring.
A local firm won the contract but has not hired any workers yet.
Shops near the river lost a third of their customers last month.
The baker, who opened his shop in 1990, may sell it to a cousin.
Nobody expected the work to cost so much.
The county will pay for half of it, and a new toll should cover the rest.
Children now take a ferry to school.
Residents plan to meet at the library on Friday to discuss the delays."""
QUIET = "--disable-quic --disable-background-networking --disable-component-update --disable-sync"

pytestmark = pytest.mark.integration


@pytest.fixture(scope="module")
def browser():
    program = need(shutil.which("chromium"), "needs Chromium: `chromium` is not on PATH")
    with sync_playwright() as playwright:
        arguments = [*QUIET.split(), "--host-resolver-rules=MAP * ~NOTFOUND"]
        yield playwright.chromium.launch(executable_path=program, args=arguments)


@pytest.fixture
def opened(browser):
    """Opens a page on a phone's screen, and checks what must hold for all of them."""
    page, requests = browser.new_page(viewport={"width": 360, "height": 700}), []
    page.on("request", lambda request: requests.append(request.url))

    def open_page(content):
        (path := Path("page.html").absolute()).write_text(content)
        page.goto(path.as_uri())
        assert set(requests) == {path.as_uri()}
        assert (page.title() != "ran", page.locator("script, img").count()) == (True, 0)
        assert page.evaluate("document.documentElement.scrollWidth") <= 360
        return page

    yield open_page
    page.close()


def test_markup_in_the_text_stays_text(opened):
    page = opened(cli("parse", HOSTILE, "--format=html", "--split=none"))
    shown = " ".join(page.locator(".text").all_inner_texts())
    assert shown == HOSTILE.replace("\u202e", "\ufffd")


def test_a_frame_can_be_read_without_colour_and_opened_by_keyboard(opened):
    page = opened(cli("parse", "The boy broke the window.", "--format=html"))
    assert page.locator(".event > summary").inner_text().split() == (
        "agent The boy break patient the window".split()
    )
    assert not page.locator(".line").is_visible()
    for key in ("Tab", "Enter"):
        page.keyboard.press(key)
    assert page.locator(".line").inner_text() == "ARG0 The boy broke ARG1 the window."
    assert page.locator(".line u").all_inner_texts() == ["boy", "window"]
    assert page.locator(".arguments > li").first.inner_text().startswith("ARG0 The boy")
    assert "volition" in page.locator(".profile summary").first.inner_text()
    bar = page.get_by_label("volition").first
    assert not bar.is_visible()
    for key in ("Tab", "Enter"):
        page.keyboard.press(key)
    assert bar.is_visible()


def test_doubt_and_what_did_not_happen_are_said_in_words(opened):
    given = document(
        "He denied stealing the van, and may flee.",
        frame("denied", "deny.01", "ARG0 He", "ARG1 *stealing the van", factuality=0.9, score=0.5),
        frame("stealing", "steal.01", "ARG0@0.4 He", "ARG1 the van", factuality=-0.6),
        frame("flee", "flee.05", "ARGM-MOD may", factuality=-0.1),
    )
    page = opened(f'<meta charset="utf-8">{given._repr_html_()}')
    assert [" ".join(x.split()) for x in page.locator(".event > summary").all_inner_texts()] == [
        "agent He deny? patient stealing the van",
        "agent? He steal patient the van under deny reported as not so by He",
        "may flee ? uncertain",
    ]


def test_a_line_shows_what_a_pronoun_stands_for(opened):
    page = opened(cli("parse", "Ada Reyes left. She sold the bakery.", "--format=html"))
    assert "She (Ada Reyes)" in page.locator(".event > summary").last.inner_text()


def test_ten_ordinary_sentences_fit_a_laptops_screen(opened):
    page = opened(cli("parse", ORDINARY, "--format=html"))
    page.set_viewport_size({"width": 1366, "height": 650})
    assert (page.locator(".sentence").count(), page.locator(".event").count() > 20) == (10, True)
    assert page.evaluate("document.documentElement.scrollHeight") <= 650


def test_a_long_sentence_and_a_huge_word_fit_the_screen(opened):
    page = opened(cli("parse", f"{LONG}\n{WIDE}", "--format=html", "--split=lines"))
    assert page.locator(".text").all_inner_texts() == [LONG, WIDE]
    assert page.locator(".frame").count() > 30


def test_right_to_left_words_keep_their_order(opened):
    page = opened(cli("parse", f"{HEBREW}\n\nשלום עולם, OK?", "--format=html"))
    directions = "all => all.map(each => getComputedStyle(each).direction)"
    assert page.locator(".text").evaluate_all(directions) == ["ltr", "rtl"]
    page.locator(".event > summary").first.click()
    line = page.locator(".line").first
    labels = [each.strip() for each in line.locator(".role").all_inner_texts()]
    assert labels
    assert [word for word in line.inner_text().split() if word not in labels] == HEBREW.split()


def test_a_notebook_draws_a_document_and_styles_nothing_else(opened):
    (labelled,) = raysrl.load()([HOSTILE + " It rained." * 120])
    page = opened(f'<meta charset="utf-8"><mark id="theirs">x</mark>{labelled._repr_html_()}')
    assert page.locator(".sentence").count() == 100
    assert "more sentences are not shown" in page.locator(".raysrl").inner_text()
    assert page.locator("#theirs").evaluate("each => getComputedStyle(each).borderWidth") == "0px"


def test_the_report_has_counts_rejects_and_the_extremes(opened, tmp_path):
    texts = [HOSTILE, HEBREW, *(f"The baker sold the loaves on day {n}." for n in range(30))]
    lines = [json.dumps({"id": MARKUP, "text": text}) for text in texts]
    put(tmp_path / "in/<b>.jsonl", "\n".join([*lines, MARKUP]))
    label(tmp_path / "in", tmp_path / "out", None)
    page = opened(cli("report", "out"))
    rows = [row.split("\t") for row in page.locator("tr").all_inner_texts()]
    assert ["Documents", "32"] in rows
    assert ["sell.01", "30"] in [row[:2] for row in rows]
    assert any(row[1] == "33" and "not valid JSON" in row[2] for row in rows if len(row) > 2)
    assert page.locator(".sentences .sentence").count() == 20
    assert MARKUP in page.locator(".sentences .sentence").first.inner_text()
    lists = [part.locator(".commonest").first for part in page.locator(".lists > *").all()]
    assert [line.inner_text().split() for line in lists] == [
        [w, "30"] for w in ("sell", "baker", "loaves")
    ]
    lists[1].click()
    assert len(set(lists[1].locator(".text").all_inner_texts()) & set(texts[2:])) == 3
    assert page.locator(".commonest").first.inner_text().split() == "baker sell loaves 30".split()
    page.locator(".graph a").first.click()
    assert page.locator("#arrow-0 .text").first.is_visible()


def test_errors_are_shown_gold_beside_predicted(opened, toy_model):
    write_split("gold.jsonl", "toy:dev", "jsonl")
    text = Path("gold.jsonl").read_text().replace('"toy"', json.dumps(MARKUP))
    Path("gold.jsonl").write_text(text.replace('"ARG0"', '"ARG3"', 2))
    options = ["evaluate", "gold.jsonl", "--model", toy_model, "--json"]
    assert cli(*options, "--errors=errors.html") == cli(*options)
    page = opened(Path("errors.html").read_text())
    assert "2 of 80 sentences" in page.locator("main").inner_text()
    gold, predicted = page.locator(".pair").first.locator(".line").all_inner_texts()
    assert (gold[:4], predicted[:4], gold[4:]) == ("ARG3", "ARG0", predicted[4:])
