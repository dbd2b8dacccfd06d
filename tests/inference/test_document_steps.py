"""A toy output over whole documents, added here alone: each noun points at its last mention."""

import random
import tracemalloc
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import raysrl
from raysrl.annotations.formats import dictionaries
from raysrl.compat.ray_data import BatchLabeler
from raysrl.core import annotation, objects
from raysrl.core.document_outputs import DOCUMENT_OUTPUTS, document_outputs_of
from raysrl.document import Document
from raysrl.inference.pipeline import label_texts
from raysrl.models.document_step import WordItems
from raysrl.models.joint.predict import JointPredictor
from raysrl.silver import versions
from raysrl.silver.output import Output
from raysrl.silver.reading import Silver
from raysrl.silver.sentences import sentences_in
from tests.support.environment import ROOT
from tests.support.silver import label

MODEL, NOUNS = ROOT / "tests/stored/2/bundle", ("pilot", "nurse", "child", "lamp", "gate")


@dataclass(frozen=True, slots=True)
class Echo:
    token: int
    text: str
    char_start: int
    score: float


@dataclass(frozen=True, slots=True)
class Sentence(annotation.Sentence):
    echoes: tuple[Echo, ...] = ()


class EchoStep:
    output, look_back = "echoes", 20

    def features(self, encoded):
        return encoded.vectors[:, :2].copy()

    def reader(self):
        return self.read

    def read(self, passage):
        words, latest, pairs = passage.words, {}, []
        for place, form in enumerate(words.forms):
            if place >= passage.first_new and latest.get(form, -1) >= passage.earliest[place]:
                pairs.append((place, latest[form]))
            if form in NOUNS:
                latest[form] = place
        nouns, earlier = np.array(pairs, int).reshape(-1, 2).T
        fields = {
            "text": np.array([words.text(place, place + 1) for place in earlier], object),
            "char_start": words.char_starts[earlier],
            "score": (words.features[nouns] * words.features[earlier]).sum(1),
        }
        return WordItems(nouns, fields)


@pytest.fixture(autouse=True)
def _with_echoes(monkeypatch):
    """In the product: a field of Sentence, a step of the predictor, and a version of the table."""
    for module in (objects, dictionaries):
        monkeypatch.setattr(module, "Sentence", Sentence)
    monkeypatch.setitem(DOCUMENT_OUTPUTS, "echoes", document_outputs_of(Sentence)["echoes"])
    steps = property(lambda self: [EchoStep()], lambda self, steps: None)
    monkeypatch.setattr(JointPredictor, "document_steps", steps, raising=False)
    migration = versions.Migration(("echoes",))
    monkeypatch.setattr(versions, "MIGRATIONS", [*versions.MIGRATIONS, migration])


def story(seed, sentences):
    choose = random.Random(seed).choice
    endings = [". ", " at dawn. ", ".\n\n"]
    return "".join(
        f"The {choose(NOUNS)} lifted the {choose(NOUNS)}{choose(endings)}" for _ in range(sentences)
    )


def echoes(sentences):
    """Each noun's offset, with its echo's offset and text."""
    return [(s.tokens[e.token].start, e.char_start, e.text) for s in sentences for e in s.echoes]


def scores(sentences):
    return [echo.score for sentence in sentences for echo in sentence.echoes]


def expected(sentences):
    tokens, found = [token for sentence in sentences for token in sentence.tokens], []
    for place, token in enumerate(tokens):
        before = tokens[max(0, place - EchoStep.look_back) : place]
        if token.text in NOUNS and (same := [t for t in before if t.text == token.text]):
            found.append((token.start, same[-1].start, token.text))
    return found


# The fourth is long enough to be segmented in stretches.
TEXTS = [story(0, 1), story(1, 30), "", story(2, 1400), story(3, 2), story(4, 9)]


@pytest.mark.parametrize(("threads", "batch_words"), [(1, 8), (3, 100), (2, 100_000)])
def test_batches_and_threads_change_nothing(threads, batch_words):
    labeler = raysrl.load(MODEL, device="cpu", threads=threads)
    texts = TEXTS if batch_words > 8 else TEXTS[:3] + TEXTS[4:]
    alone = [labeler([text])[0].sentences for text in texts]
    labeler._predictor.engine.chunk_pieces = batch_words
    for document, sentences in zip(labeler(texts), alone, strict=True):
        assert echoes(document.sentences) == expected(sentences)
        assert scores(document.sentences) == pytest.approx(scores(sentences), abs=1e-4)
        assert Document.from_dict(document.to_dict()) == document
    assert len(expected(alone[1])) > 30


def test_markup_and_other_languages_are_passed_over():
    german = "Die Regierung hat gestern beschlossen, dass alle Schulen im Land geschlossen bleiben."
    text = f"The <b>nurse</b> lifted the lamp.\n\n{german}\n\n<i>The</i> nurse lifted the gate."
    labeler = raysrl.load(MODEL)
    assert echoes(labeler([german])[0].sentences) == []
    for batch_words in (1000, 1):
        labeler._predictor.engine.chunk_pieces = batch_words
        found = echoes(labeler([text])[0].sentences)
        assert found == [(text.rindex("nurse"), text.index("nurse"), "nurse")]


def test_label_and_batch_labeler_give_what_load_gives():
    texts = TEXTS[1], TEXTS[5]
    documents = raysrl.load(MODEL)(texts)
    wanted = [echoes(document.sentences) for document in documents]
    rows = BatchLabeler(MODEL)(pa.table({"text": texts}))["sentences"].to_pylist()
    assert [echoes(map(dictionaries.sentence_from_dict, row)) for row in rows] == wanted

    Path("a.txt").write_text(texts[0])
    label(Path("a.txt").absolute(), Path("out").absolute(), MODEL)
    stored = sentences_in(pq.read_table("out"))
    assert echoes(stored) == wanted[0] != []
    assert scores(stored) == pytest.approx(scores(documents[0].sentences), abs=1e-4)


@pytest.mark.parametrize("version", ["1", "2"])
def test_an_older_output_has_none(version):
    silver = Silver(Output(str(ROOT / "tests/stored" / version / "silver")))
    assert [table["echoes"].null_count for table in silver.tables()] == [6]
    assert [row.sentence.echoes for row in silver.rows()] == [()] * 6


def test_memory_does_not_grow_with_the_document():
    predictor = raysrl.load(MODEL, threads=1)._predictor
    predictor.engine.chunk_pieces = 200
    tracemalloc.start()
    held = [tracemalloc.get_traced_memory()[0] for _ in label_texts(predictor, [story(0, 1000)])]
    tracemalloc.stop()
    # Keeping every word's row would take 400 kB.
    assert len(held) > 20
    assert held[-2] - held[5] < 100_000
