import random

import pytest

from raysrl.models.batching.pieces import PieceCutter
from raysrl.models.layers.encoder import TINY_ENCODER, load_encoder
from raysrl.text.segmenting import MAX_SENTENCE_TOKENS
from raysrl.text.sentences import split_sentences


@pytest.mark.parametrize(
    ("text", "tokens"),
    [
        ("She didn't pay $3.50, I'm told.", "She did n't pay $ 3.50 , I 'm told ."),
        ("The agency’s well-known co-op", "The agency ’s well - known co-op"),
        ("Dr. Lee cannot see the U.S. (yet)...", "Dr. Lee can not see the U.S. ( yet ) ..."),
        ("Mail a@example.com, or see http://example.com/a.", None),
    ],
)
def test_tokens_follow_the_treebank(text, tokens):
    expected = tokens or "Mail a@example.com , or see http://example.com/a ."
    assert [
        token.text for each in split_sentences(text) for token in each.tokens
    ] == expected.split()


@pytest.mark.parametrize(
    "sentences",
    [
        ["Dr. Lee left.", " ", "“Why?” she asked.", " ", "Nobody knew!"],
        ["A heading", "\r\n\r\n", "A line that\nwraps."],
        ["Bring these:", "\n", "- a rope", "\n", "- a lamp"],
        ["They moved to the U.S.", " ", "The rest stayed."],
    ],
)
def test_sentences_end_where_a_reader_would_end_them(sentences):
    assert [each.text for each in split_sentences("".join(sentences))] == sentences[::2]


def test_every_character_but_space_lands_in_one_token():
    generator = random.Random(0)
    alphabet = "abnst'’.-/@:1 \n\t\u00a0\u200d\u0301\ufe0f😀\x00\u2028&$İß"
    for _ in range(3000):
        text = "".join(generator.choices(alphabet, k=generator.randrange(30)))
        tokens = [token for sentence in split_sentences(text) for token in sentence.tokens]
        assert "".join(token.text for token in tokens) == "".join(text.split())
        assert all(token.text and text[token.start : token.end] == token.text for token in tokens)


def test_text_with_no_stops_is_cut_and_loses_nothing():
    sizes = [
        len(each.tokens) for each in split_sentences("word " * (MAX_SENTENCE_TOKENS + 5), "none")
    ]
    assert sizes == [MAX_SENTENCE_TOKENS, 5]


def test_windows_give_each_word_its_own_first_piece_once():
    encoder, generator = load_encoder(TINY_ENCODER), random.Random(0)
    cutter = PieceCutter(encoder.tokenizer_json, encoder.unknown_piece, 32)

    def first_pieces(windows):
        return [window.ids[place] for window in windows for place in window.first_pieces]

    for size in range(80):
        words = [
            "".join(generator.choices("abc\u200b", k=generator.randrange(40))) for _ in range(size)
        ]
        windows = cutter.windows(words)
        assert all(len(window.ids) <= 32 for window in windows)
        assert first_pieces(windows) == [first_pieces(cutter.windows([word]))[0] for word in words]
