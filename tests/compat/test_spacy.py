import pickle

import pytest
import spacy
from spacy.tokens import Doc, DocBin

from raysrl.core.errors import RaysrlError
from tests.support.commands import run


@pytest.mark.integration
def test_spacy_finds_the_component_and_its_frames_survive_a_docbin(tmp_path):
    nlp = spacy.blank("en")
    nlp.add_pipe("raysrl")
    texts = ["The choir sang.\n\nThe  boy broke the\nwindow.", "", "Nothing but fog."]
    docs = list(nlp.pipe(texts, batch_size=2))
    doc = docs[0]
    assert [(doc[f.predicate].text, f.sense) for f in doc._.frames] == [
        ("sang", "sing.01"),
        ("broke", "break.01"),
    ]
    for each in doc._.frames[1].arguments:
        assert (
            doc[each.start : each.end].text
            == doc.text[each.char_start : each.char_end]
            == each.text
        )
    assert [doc[each.head].text for each in doc._.frames[1].arguments] == ["boy", "window"]
    assert [span.label_ for span in doc.spans["raysrl"]] == ["ARG0", "ARG0", "ARG1"]

    frames = [each._.frames for each in docs]
    restored = DocBin().from_bytes(DocBin(docs=docs).to_bytes()).get_docs(spacy.blank("en").vocab)
    assert [each._.frames for each in restored] == frames
    nlp.to_disk(tmp_path / "pipeline")
    assert pickle.loads(pickle.dumps(nlp))(texts[0])._.frames == frames[0]
    script = "import spacy; print(spacy.load('pipeline')('The choir sang.')._.frames[0].sense)"
    assert run("python", "-c", script).endswith("sing.01\n")


def test_spacys_own_tokens_and_sentences_are_used():
    nlp, words = spacy.blank("en"), ["We", "ate", "ice cream", "they", "sang"]
    doc = nlp.add_pipe("raysrl")(
        Doc(nlp.vocab, words, sent_starts=[True, False, False, True, False])
    )
    found = [[[a.text for a in f.arguments] for f in sentence._.frames] for sentence in doc.sents]
    assert found == [[["We", "ice cream"]], [["they"]]]


def merged(doc):
    with doc.retokenize() as retokenizer:
        retokenizer.merge(doc[:2])
    return doc


def test_a_doc_that_lost_its_frames_says_to_label_it_again():
    nlp = spacy.blank("en")
    component = nlp.add_pipe("raysrl")
    for operation in (
        lambda doc: Doc.from_docs([doc, nlp("Fog.")]),
        lambda doc: doc[:3].as_doc(copy_user_data=True),
        lambda doc: Doc(nlp.vocab).from_json(doc.to_json()),
        merged,
    ):
        changed = operation(nlp("The choir sang."))
        for part in (changed, changed[:]):
            with pytest.raises(RaysrlError, match="label it again"):
                _ = part._.frames
        assert [frame.sense for frame in component(changed)._.frames] == ["sing.01"]
