"""GUM, LitBank and GAP, fetched from the public archives."""

import pytest

from raysrl.annotations.corpus.fetch import fetch_if_missing
from raysrl.annotations.corpus.splits import held_out_beside, load_lexicon, load_split
from raysrl.annotations.corpus.store import is_fetched
from raysrl.core.annotation import PRONOUNS
from raysrl.core.errors import RaysrlError


@pytest.fixture
def _mirror(public_data, tmp_path, monkeypatch):
    monkeypatch.setenv("RAYSRL_HOME", str(tmp_path))
    monkeypatch.setenv("RAYSRL_CORPUS_MIRROR", str(public_data / "upstream"))


def marked_words(gold):
    return [gold.sentence.tokens[m.start].text for m in gold.mentions if m.end == m.start + 1]


@pytest.mark.usefixtures("_mirror")
def test_each_corpus_is_fetched_only_when_it_is_named():
    with pytest.raises(RaysrlError, match="data fetch --pronouns"):
        load_split("gum:dev")
    fetch_if_missing(["gum:dev:bio"], print)
    assert [is_fetched(name) for name in ("gum", "gap", "litbank", "")] == [True, *[False] * 3]
    golds = load_split("gum:test")
    assert len({gold.document.partition("/")[0] for gold in golds}) == 10
    words = [token.text.lower() for gold in golds for token in gold.sentence.tokens]
    assert 490 <= sum(word in PRONOUNS for word in words) <= 500
    assert not any(" n't" in gold.sentence.text for gold in golds)
    assert all(m.start <= m.head < m.end for gold in golds for m in gold.mentions)

    fetch_if_missing(["litbank:train", "gap:train"], print)
    golds = load_split("litbank:train")
    assert len({gold.document for gold in golds}) == 100
    assert sum(word.lower() == "it" for gold in golds for word in marked_words(gold)) > 200
    golds = load_split("gap:dev")
    assert sum(len(gold.mentions) for gold in golds) == 3 * 454
    assert sum(word.lower() in PRONOUNS for gold in golds for word in marked_words(gold)) == 454


def test_their_dev_and_test_stay_out_of_silver_and_they_bring_no_frames():
    assert held_out_beside(["gap:train"]) == ["gap:dev", "gap:test"]
    assert not load_lexicon(["gum:train"])
