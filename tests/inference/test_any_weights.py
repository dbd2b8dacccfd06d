"""What must hold whatever the model has learned, on inputs that trip other labelers."""

import json
import random
import shutil
from concurrent.futures import ThreadPoolExecutor

import pytest

import raysrl
from raysrl.inference.bundle import STARTER
from tests.support.well_formed import LONG, QUOTED, check_well_formed


@pytest.fixture(scope="module", params=["starter", "toy_model", "weak_model"])
def labeler(request):
    return raysrl.load(
        None if request.param == "starter" else request.getfixturevalue(request.param)
    )


def span_of(document, word):
    (token,) = [t for sentence in document.sentences for t in sentence.tokens if t.text == word]
    return token.start, token.end


def labels_and_scores(document):
    frames = [frame for sentence in document.sentences for frame in sentence.frames]
    arguments = [argument for frame in frames for argument in frame.arguments]
    return (
        [(f.predicate, f.sense, [(a.role, a.text, a.head) for a in f.arguments]) for f in frames],
        [each.score for each in (*frames, *arguments)],
    )


def test_empty_texts_have_no_sentences(labeler):
    assert [document.sentences for document in labeler(["", " \t\n"])] == [(), ()]
    assert labeler([]) == []


def test_results_keep_their_order_and_their_sentences(labeler):
    texts = ["A tenant painted the fence.", "Nothing but fog.", "The choir sang."]
    documents = labeler(texts)
    assert [[s.text for s in document.sentences] for document in documents] == [[t] for t in texts]
    assert [t.text for t in documents[1].sentences[0].tokens] == ["Nothing", "but", "fog", "."]


@pytest.mark.parametrize(
    ("text", "word", "span"),
    [
        ("  The  baker\tsold\u00a0the   last loaf.\n", "sold", (13, 17)),
        ("\U0001f6b2 The courier \u200b delivered the parcel \u00ad", "delivered", (16, 25)),
    ],
)
def test_offsets_count_code_points_of_the_document(labeler, text, word, span):
    (document,) = labeler([text])
    check_well_formed(document)
    assert span_of(document, word) == span


def test_given_tokens_come_back_unchanged(labeler):
    words = ["The", "co-op", "didn't", "sell", "ice cream", "."]
    (sentence,) = labeler.label_tokens([words])
    assert [token.text for token in sentence.tokens] == words


def test_each_given_predicate_yields_exactly_one_frame(labeler):
    words = ["The", "choir", "sang", "."]
    sentences = labeler.label_tokens([words, words, []], predicates=[[2, 0, 3], [], []])
    assert [[frame.predicate for frame in s.frames] for s in sentences] == [[2, 0, 3], [], []]


def test_a_sentence_past_the_encoders_window_loses_no_word(labeler):
    (document,) = labeler([LONG])
    check_well_formed(document)
    words = [token.text for token in document.sentences[0].tokens]
    (sentence,) = labeler.label_tokens([words], [[words.index("signed")]])
    assert len(sentence.frames) == 1


def test_the_starter_finds_a_predicate_past_the_encoders_window():
    (sentence,) = raysrl.load()([LONG])[0].sentences
    frame = sentence.frames[-1]
    assert frame.sense == "sign.01"
    assert [each.text for each in frame.arguments] == ["the manager", "the form"]


@pytest.mark.parametrize(
    "text",
    [
        QUOTED,
        "The pilot pushed " + "x" * 5000 + " yesterday.",
        " ".join(["the nurse lifted the lamp"] * 200),
        "The\x00 wind\x07 turned\x1b[0m the \x7f cart \ud800.",
        "[SEP] [CLS] <s> pushed [PAD]",
    ],
    ids=["quotes", "huge token", "1,000 words", "control characters", "special pieces"],
)
def test_odd_text_gives_well_formed_frames(labeler, text):
    check_well_formed(labeler([text])[0])


def test_random_text_gives_well_formed_frames(labeler):
    generator = random.Random(1)
    parts = (
        "the pilot pushed over gate was n't 's . , ! “ ” ( é 😀 \u200b 3.5 U.S. and which".split()
    )
    gaps = [" ", " ", " ", "", "\n", "\n\n", "\t", "\u00a0", "\r\n"]
    texts = [
        "".join(generator.choice(parts) + generator.choice(gaps) for _ in range(size))
        for size in range(60)
    ]
    for document in labeler(texts):
        check_well_formed(document)


def test_a_word_outside_the_lexicon_gets_no_sense(labeler):
    (sentence,) = labeler.label_tokens([["The", "robot", "florped", "the", "crate", "."]], [[2]])
    (frame,) = sentence.frames
    assert (frame.sense, frame.definition) == (None, None)


def test_labels_do_not_depend_on_the_batch(labeler):
    text = "The farmer pushed the cart and lifted the barrel at dawn."
    labels, scores = labels_and_scores(labeler([text])[0])
    with ThreadPoolExecutor(3) as pool:
        batches = pool.map(labeler, [[text, text], [LONG, text], [QUOTED, text]])
    for batch in batches:
        assert labels_and_scores(batch[1]) == (labels, pytest.approx(scores, abs=1e-3))


@pytest.mark.parametrize("damage", ["missing", "truncated", "altered"])
def test_a_damaged_bundle_is_refused_by_file(toy_model, tmp_path, damage):
    for name in sorted(path.name for path in toy_model.iterdir()):
        file = shutil.copytree(toy_model, tmp_path / f"without {name[::-1]}") / name
        content = file.read_bytes()
        file.unlink()
        if damage == "truncated":
            file.write_bytes(content[: len(content) // 2])
        elif damage == "altered":
            file.write_bytes(content.replace(b"4", b"5"))
        with pytest.raises(raysrl.RaysrlError, match=name):
            raysrl.load(file.parent)


def test_a_bundle_from_a_later_release_says_so(toy_model, tmp_path):
    manifest = shutil.copytree(toy_model, tmp_path / "bundle") / "manifest.json"
    manifest.write_text(json.dumps(json.loads(manifest.read_text()) | {"format_version": 99}))
    with pytest.raises(raysrl.RaysrlError, match="needs a newer raysrl"):
        raysrl.load(manifest.parent)


def test_the_starter_fits_in_40_megabytes():
    assert 0 < sum(path.stat().st_size for path in STARTER.iterdir()) <= 40_000_000


@pytest.mark.parametrize(
    ("call", "error", "message"),
    [
        (lambda labeler: labeler("One text."), TypeError, "not one string"),
        (lambda labeler: labeler(["a", None]), TypeError, r"texts\[1\]"),
        (lambda labeler: labeler.label_tokens([["a"]], [[1]]), ValueError, "outside"),
        (lambda labeler: labeler.label_tokens([["a"]], []), ValueError, "0 lists for 1"),
    ],
)
def test_misuse_names_the_argument(toy_model, call, error, message):
    with pytest.raises(error, match=message):
        call(raysrl.load(toy_model))
