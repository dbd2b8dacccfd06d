import random

from raysrl.inference.bundle import STARTER, StoredBundle
from raysrl.models.batching.pieces import PieceCutter
from raysrl.models.layers.encoder import TINY_ENCODER, load_encoder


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


def test_a_whole_word_that_is_looked_up_gets_the_pieces_that_cutting_gives():
    cutter = StoredBundle.at(str(STARTER)).load().spec.piece_cutter()
    words = [
        "The",
        "the",
        "UNK",
        "SEP",
        "a",
        "Kowalczyk",
        "café",
        "İ",
        "ing",
        "x" * 64,
        "it's",
        "7",
    ]
    assert cutter.pieces_of(words) == cutter._cut(words)
