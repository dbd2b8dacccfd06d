import re
import tracemalloc
from concurrent.futures import ThreadPoolExecutor

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from raysrl.core.annotation import sentence_from_words
from raysrl.core.objects import sentences_of
from raysrl.text import segmenting, table
from raysrl.text.segmenting import MAX_SENTENCE_CHARACTERS, MAX_SENTENCE_TOKENS, segment, tokens_of
from tests.text.reading import as_read, sentences

SCRAPS = [
    *"abstIC'’.,-/@:;!?\"()[]<>*_`#|&$ \n\t\r\f\u00a0\u00ad\u200b\u200d\u0301",
    *"\ufe0f\ufb01\ufdd0\ufdd7😀\x00\u2028İßﷺ²½…\ud83d",
    *"1 20 3.5 kg n't The Fig Corp <b> </b> <p> </p> <br> <script> </script> ** ``` &amp;".split(),
    *"&#49; &nbsp; [2] ](a) www. .com <!-- -->".split(),
    *("-\n", "\n1. ", "\n# ", "\n- ", ". ", "\n```c\n"),
]
texts = st.lists(st.sampled_from(SCRAPS) | st.characters(), max_size=30).map("".join)
splits = st.sampled_from(["auto", "lines", "none"])
seeded = settings(derandomize=True, deadline=None, max_examples=300, database=None)
PROSE = 'Dr. Lee ap-\nproved it.[2] "Who left?" Marta asked. <p>The <b>crew</b> sang</p>\n\n'


def by_document(texts, split="auto", **options):
    return [
        (document, index, sentence)
        for found in segment(texts, split, **options)
        for document, index, sentence in zip(
            found.documents.tolist(), found.indices.tolist(), sentences_of(found), strict=True
        )
    ]


def assert_tiles(text, found):
    tokens = [token for sentence in found for token in sentence.tokens]
    assert "".join(token.text for token in tokens) == "".join(text.split())
    assert all(each.text and text[each.start : each.end] == each.text for each in tokens + found)


@seeded
@given(texts, splits)
def test_every_character_but_space_lands_in_one_token_that_slices_back(text, split):
    assert_tiles(text, sentences(text, split))


@seeded
@given(
    st.lists(st.sampled_from([*"0123456789.,:-/'$@akmGBs (", "kg", ".com", "www."])).map("".join)
)
def test_no_run_of_digits_is_cut(text):
    ends = {token.end for sentence in sentences(text) for token in sentence.tokens}
    for number in re.finditer(r"\d+(?:\.\d+)*", text):
        assert ends.isdisjoint(range(number.start() + 1, number.end()))


@settings(seeded, max_examples=100)
@given(st.lists(texts, max_size=5), splits)
def test_results_do_not_depend_on_the_batch(texts, split):
    assert by_document(texts, split) == by_document(texts, split, batch_characters=1)


@pytest.mark.parametrize("padding", [0, 17, 41, 70_000])
def test_a_long_document_is_cut_as_its_paragraphs_are(padding, monkeypatch):
    monkeypatch.setattr(segmenting, "_MASKED_AT_A_TIME", 50_000)
    monkeypatch.setattr(segmenting, "_LONGEST_MARKUP", 1000)
    text, each = " " * padding + PROSE * 1500, [each.text for each in sentences(PROSE)]
    documents, indices, found = zip(*by_document(["", text]), strict=True)
    assert [sentence.text for sentence in found] == each * 1500
    assert set(documents) == {1} and indices == tuple(range(len(found)))
    assert_tiles(text, list(found))


def test_a_sentence_after_a_long_comment_stays_whole():
    for size in (31_470, 31_490, 63_000):
        text = (
            f"<!-- {'x' * size} --> The boy broke the old window by the door. {'We ran. ' * 2000}"
        )
        assert "The boy broke the old window by the door ." in as_read(text)


def test_no_sentence_passes_the_limits_and_nothing_is_lost():
    found = sentences("word " * (MAX_SENTENCE_TOKENS + 5), "none")
    assert [len(each.tokens) for each in found] == [MAX_SENTENCE_TOKENS, 5]
    found = sentences(letters := "a" * 150_000)
    assert max(len(each.text) for each in found) <= MAX_SENTENCE_CHARACTERS
    assert_tiles(letters, found)


def test_letters_with_no_space_take_no_more_memory_than_prose():
    def peak(text):
        tracemalloc.start()
        for _ in segment([text]):
            pass
        _, most = tracemalloc.get_traced_memory()
        tracemalloc.stop()
        return most

    assert peak("abcdefgh" * 100_000) <= peak("We ran. " * 100_000)


def test_texts_are_read_only_as_they_are_needed():
    texts = iter(["We ran."] * 1000)
    next(segment(texts, batch_characters=80))
    assert len(list(texts)) == 990


def test_threads_agree_while_the_cache_is_dropped(monkeypatch):
    texts = [f"Pump{number} failed in Fig. {number}. {PROSE}" for number in range(100)]
    expected = list(map(as_read, texts))
    monkeypatch.setattr(table, "_CACHE_CHARACTERS", 2000)
    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(as_read, texts)) == expected


def test_an_unknown_split_is_refused_at_once():
    with pytest.raises(ValueError, match="auto, lines or none, not 'line'"):
        segment([], "line")


def test_given_tokens_are_all_read_and_come_back_unchanged():
    given = [sentence_from_words(["Das", "<b>", "\ufb01re"]), *sentences("Yes. We ran.")]
    tokens = tokens_of(given)
    assert sentences_of(tokens) == given
    assert [tokens.forms[each] for each in tokens.form_ids[:3]] == ["Das", "<b>", "fire"]
