"""Statuses from raw text, with the starter. The expected ones are model-labelled."""

from pathlib import Path

import pytest

import raysrl
from raysrl.events.filters import Selection
from tests.support.commands import cli

# Text, predicate, the statuses that are right, and a word of `attributed_to`.
CASES = [
    line.split("\t") for line in Path(__file__).with_name("cases.tsv").read_text().splitlines()
]


@pytest.fixture(scope="module")
def labeler():
    return raysrl.load()


def event_at(document, word):
    for event in document.events():
        if document.sentences[event.sentence_index].tokens[event.frame.predicate].text == word:
            return event


def test_each_case_has_its_status_its_speaker_and_a_factuality_that_agrees(labeler):
    wrong, unlabelled = [], []
    for (text, word, statuses, speaker), document in zip(
        CASES, labeler([case[0] for case in CASES]), strict=True
    ):
        event = event_at(document, word)
        if event is None:
            unlabelled.append(text)
            continue
        found = {event.status, event.status + " not" * event.negated}
        if found.isdisjoint(statuses.split("|")) or speaker not in (event.attributed_to or ""):
            wrong.append((text, word, event.status, event.negated, event.attributed_to))
        for other in document.events():
            assert (other.factuality >= 0.5) == (other.status == "asserted")
            assert other.status == "asserted" or other.factuality <= 0.25
            assert other.status != "denied" or (other.negated and other.factuality < 0)
            assert other.cue is None or other.cue in text
    assert wrong == []
    # The model may miss a predicate, which is no fault of these rules.
    assert len(unlabelled) <= 3, unlabelled


def test_a_condition_reaches_every_verb_that_it_governs(labeler):
    condition = "If the buyer misses a payment"
    (document,) = labeler(
        [f"{condition}, the buyer is required to return the goods and pay a fee."]
    )
    for word in ("return", "pay"):
        event = event_at(document, word)
        assert (event.status, event.cue, event.condition) == ("required", "required", condition)
    assert event_at(document, "required").status == "conditional"
    inside = event_at(document, "misses")
    assert (inside.status, inside.cue, inside.condition) == ("conditional", "If", None)


def test_filters_on_frames_go_by_the_status_of_their_events(labeler):
    (document,) = labeler(["Police said that the clerk took a bribe. Paris is the capital."])

    def kept(**filters):
        selected = map(Selection(**filters).apply, document.sentences)
        return [frame.lemma for sentence in selected for frame in sentence.frames]

    assert kept(min_factuality=0.5) == kept(statuses={"asserted"}) == ["say", "be"]
    assert "take" in kept(statuses={"reported"})


def test_every_view_takes_the_middle_of_a_quotation_as_reported(labeler):
    text = '"We closed the mill. We sold the machines. It was hard," she said. She left.'
    (document,) = labeler([text])
    assert [triple.relation for triple in document.triples()] == ["said", "left"]
    rows = document.to_dataframe()
    assert set(rows[rows.sentence_index == 1].status) == {"reported"}
    for format in ("table", "json", "events", "triples"):
        printed = cli("parse", "--format", format, "--status", "asserted", text)
        assert "sell" not in printed and "leave" in printed.replace("left", "leave")


def test_a_duty_that_a_noun_names_has_its_bearer_and_its_condition(labeler):
    text = "If you move, the rules may differ; in that case, you are responsible for compliance."
    event = event_at(labeler([text])[0], "compliance")
    assert (event.status, event.agent, event.condition) == ("required", "you", "If you move")
