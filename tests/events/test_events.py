"""Events from given frames."""

import copy
import dataclasses
import pickle
import random

import pytest

from raysrl import Document
from raysrl.annotations.corpus.splits import load_split
from raysrl.core.annotation import corrected_kind
from raysrl.core.lexicon import Role, Roleset
from raysrl.document import document_with
from raysrl.events import events_in
from raysrl.events.filters import Selection
from tests.events.given import auxiliary, document, frame, sentence
from tests.support.annotations import random_gold

ROLES = {"ARG2": Role("one who pays", "GOL", "recipient", "buyer"), "ARG4": Role("for", "GOL")}
LEXICON = {"sell.01": Roleset("sell.01", "trade", (), ROLES)}
SALE = (
    "The baker gladly sold the loaf to a cyclist for Ann.",
    frame(
        "sold",
        "sell.01",
        *("ARG0 The baker", "ARGM-MNR gladly", "ARG1 the loaf"),
        *("ARG2 to a cyclist", "ARG4 for Ann"),
    ),
)
THEFT = (
    "He denied stealing the van.",
    frame("denied", "deny.01", "ARG0 He", "ARG1 *stealing the van", factuality=0.9),
    frame("stealing", "steal.01", "ARG0 He", "ARG1 the van", factuality=-0.6),
)
WALK = (
    "The couple took a walk.",
    frame("took", "take.LV", "ARGM-PRR walk", factuality=0.9),
    frame("walk", "walk.01", "ARG0 The couple", "ARGM-LVB took", kind="noun"),
)


def events(text, *frames):
    return {event.predicate: event for event in events_in(sentence(text, *frames))}


def selected(given, **filters):
    selection = Selection(**filters)
    return list(filter(selection.keeps, events_in(given, min_score=selection.min_score)))


def test_a_passive_loses_its_by_and_its_auxiliary():
    (event,) = events(
        "The bridge was closed by the council on Monday in Leeds.",
        auxiliary("was", "be.03"),
        frame(
            "closed",
            "close.01",
            *("ARG1 The bridge", "ARG0 by the council", "ARGM-TMP on Monday", "ARGM-LOC in Leeds"),
        ),
    ).values()
    assert (event.predicate, event.agent, event.patient) == ("close", "the council", "The bridge")
    assert (event.agent_head, event.patient_head) == ("council", "bridge")
    assert (event.time, event.place, event.others) == ("on Monday", "in Leeds", {})
    assert (event.negated, event.modal, event.under) == (False, None, None)


@pytest.mark.parametrize(
    ("words", "roles", "modal", "negated"),
    [
        (" won't", ["ARGM-MOD wo", "ARGM-NEG n't"], "will", True),
        (" can’t", ["ARGM-MOD ca", "ARGM-NEG n’t"], "can", True),
        (" cannot", ["ARGM-MOD cannot"], "can", True),
        (" shant", ["ARGM-MOD shant"], "shall", True),
        ("'ll", ["ARGM-MOD 'll"], "will", False),
        ("’d", ["ARGM-MOD ’d"], "would", False),
        (" MUST", ["ARGM-MOD MUST"], "must", False),
        (" no longer", ["ARGM-NEG no longer"], None, True),
        (" no longer", ["ARGM-TMP no longer"], None, True),
        (" never", ["ARGM-TMP never"], None, True),
        (" not only", ["ARGM-NEG not"], None, False),
        (" left without", [], None, True),
        (" did not", [], None, True),
    ],
)
def test_negation_and_modals_are_spelled_out(words, roles, modal, negated):
    event = events(f"We{words} pay it.", frame("pay", "pay.01", "ARG0 We", *roles))["pay"]
    assert (event.modal, event.negated, event.time, event.others) == (modal, negated, None, {})


@pytest.mark.parametrize(
    ("agent", "patient", "negated"),
    [
        ("Nobody", "the contract", True),
        ("No one", "the contract", True),
        ("Neither side", "the contract", True),
        ("None of them", "the contract", True),
        ("She", "no contract", True),
        ("She", "nothing", True),
        ("She", "nothing but cheques", False),
        ("No fewer than ten", "the contract", False),
        ("No. 10", "the contract", False),
        ("Norway", "no-fly orders", False),
    ],
)
def test_a_negative_participant_negates(agent, patient, negated):
    signed = frame("signed", "sign.01", f"ARG0 {agent}", f"ARG1 {patient}")
    assert events(f"{agent} signed {patient}.", signed)["sign"].negated == negated


def test_a_negative_word_negates_only_its_own_clause():
    found = events(
        "She said nobody who signed came.",
        frame("said", "say.01", "ARG0 She", "ARG1 nobody who signed came"),
        frame("signed", "sign.01", "ARG0 nobody", "R-ARG0 who"),
        frame("came", "come.01", "ARG1 *nobody who signed"),
    )
    assert [event.negated for event in found.values()] == [False, False, True]


def test_a_relative_clause_is_negated_by_its_own_participant():
    found = events(
        "The letter that nobody read burned.",
        frame("read", "read.01", "ARG1 The letter", "R-ARG1 that", "ARG0 nobody"),
        frame("burned", "burn.01", "ARG1 The *letter that nobody read"),
    )
    assert [event.negated for event in found.values()] == [True, False]


def test_have_to_is_a_modal_and_no_event():
    found = events("We have to leave.", frame("have", "have.02"), frame("leave", "leave.11"))
    assert [(name, event.modal) for name, event in found.items()] == [("leave", "have to")]


@pytest.mark.parametrize(
    ("relative", "roles", "agent", "head"),
    [
        ("who", ["ARG0 The clerks", "R-ARG0 who"], "The clerks", "clerks"),
        ("that", ["R-ARG0 that"], "The clerks", "clerks"),
        (", who", ["ARG0 who"], "The clerks", "clerks"),
        ("whose sons", ["ARG0 The clerks", "R-ARG0 whose"], "The clerks' sons", "sons"),
        ("whose sons", ["ARG0 The clerks", "R-ARG0 whose sons"], "The clerks' sons", "sons"),
        (", all of whom", ["ARG0 The clerks", "R-ARG0 all of whom"], "all of The clerks", "clerks"),
    ],
)
def test_a_relative_pronoun_gives_way_to_its_antecedent(relative, roles, agent, head):
    found = events(
        f"The clerks {relative} forged the deed fled.",
        frame("forged", "forge.01", *roles, "ARG1 the deed"),
        frame("fled", "flee.05", f"ARG0 The *clerks {relative} forged the deed"),
    )["forge"]
    assert (found.agent, found.agent_head, found.under) == (agent, head, None)


@pytest.mark.parametrize(
    ("phrase", "head"),
    [
        ("*Mr. Smith", "Mr. Smith"),
        ("Dr. Jones", "Dr. Jones"),
        ("The *Bank of England", "Bank of England"),
        ("*Ed Wong of the Times", "Ed Wong"),
        ("Many Americans", "Americans"),
        ("the painter *Vincent van Gogh", "Vincent van Gogh"),
        ("*Jean-Paul Roux, a baker", "Jean-Paul Roux"),
        ("*Ann and Bob", "Ann"),
        ("Ann's Dog", "Dog"),
        ("*Apollo 11", "Apollo 11"),
        ("the old French baker", "baker"),
        ("the *bud-\nget", "budget"),
        ("*Mr. John Smi-\nth", "Mr. John Smith"),
        ("the great-aunt", "great-aunt"),
        ("the *baker - a liar", "baker"),
        ("the \ufb01rm", "firm"),
    ],
)
def test_a_head_is_the_whole_name(phrase, head):
    text = f"{phrase} met us.".replace("*", "")
    assert events(text, frame("met", "meet.03", f"ARG0 {phrase}"))["meet"].agent_head == head


def test_a_nouns_participants_lose_their_marking():
    roles = ("ARG0 The *agency's", "ARG1 of the dam")
    (event,) = events(
        "The agency's inspection of the dam",
        frame("inspection", "inspect.01", *roles, kind="noun", lemma="inspection"),
    ).values()
    assert (event.agent, event.patient, event.agent_head) == ("The agency", "the dam", "agency")


def test_pieces_and_particles_are_joined():
    found = events(
        "The referee, she said, called it off.",
        frame("said", "say.01", "ARG1 The referee", "ARG0 she", "C-ARG1 *called it off"),
        frame("called off", "call_off.06", "ARG0 The referee", "ARG1 it"),
    )
    assert found["say"].patient == "The referee called it off"
    assert (found["call off"].under, found["say"].under) == ("say", None)


def test_an_embedded_event_names_its_nearest_holder_by_its_index_in_the_document():
    given = sentence(
        "They say she tried to open the safe.",
        frame("say", "say.01", "ARG1 she *tried to open the safe"),
        frame("tried", "try.01", "ARG0 she", "ARG1 to *open the safe"),
        frame("open", "open.01", "ARG0 she", "ARG1 the safe"),
    )
    found = document_with("d", "", (given, given), {}).events()
    assert [event.under for event in found] == [None, "say", "try"] * 2
    assert [event.parent for event in found] == [None, 0, 1, None, 3, 4]


@pytest.mark.parametrize(
    "frames",
    [
        WALK[1:],
        [
            frame("took", "take.LV", "ARG0 The couple", "ARGM-PRR a walk", factuality=0.9),
            frame("walk", "walk.01", kind="noun"),
        ],
        [frame("took", "take.01", "ARG0 The couple", "ARG1 a walk", factuality=0.9), WALK[2]],
    ],
)
def test_a_light_verb_merges_with_its_noun(frames):
    (event,) = events(WALK[0], *frames).values()
    assert (event.predicate, event.agent, event.patient) == ("walk", "The couple", None)
    assert (event.factuality, event.others) == (0.9, {})


@pytest.mark.parametrize("kind", ["verb", "auxiliary"])
def test_a_copula_is_an_event_even_as_the_first_models_labelled_it(kind):
    copula = frame("is", "be.01", "ARG1 Paris", "ARG2 the *capital of France", kind=kind)
    given = sentence("Paris is the capital of France.", copula)
    (event,) = selected(given, kinds={"verb"})
    assert (event.predicate, event.patient) == ("be", "Paris")


def test_an_adjective_takes_its_copulas_negation():
    fond = events(
        "The twins are not fond of cocoa.",
        frame("are", "be.01", "ARG1 The twins", "ARGM-NEG not", "ARG2 *fond of cocoa"),
        frame("fond", "fond.01", "ARG0 The twins", "ARG1 of cocoa", kind="adjective"),
    )["fond"]
    assert (fond.negated, fond.under, fond.patient) == (True, None, "cocoa")


def test_other_roles_have_readable_names_or_else_plain_ones():
    named = {"manner": "gladly", "recipient": "to a cyclist", "goal": "for Ann"}
    assert document(*SALE, lexicon=LEXICON).events()[0].others == named
    assert list(document(*SALE).events()[0].others) == ["manner", "arg2", "arg4"]


def test_a_document_read_from_json_takes_its_names_from_the_fetched_frames(corpus):
    (event,) = Document.from_dict(document(*SALE).to_dict()).events()
    assert event.others["recipient"] == "to a cyclist"


def test_the_lexicon_is_no_part_of_a_documents_value_and_little_of_its_pickle():
    large = {f"word{n}.01": Roleset(f"word{n}.01", "", (), ROLES) for n in range(1000)} | LEXICON
    original = document(*SALE, lexicon=large)
    assert original == document(*SALE)
    assert (
        list(original.to_dict())
        == list(dataclasses.asdict(original))
        == ["id", "text", "sentences"]
    )
    assert len(pickle.dumps(original)) < 2000
    for again in (pickle.loads(pickle.dumps(original)), copy.deepcopy(original)):
        assert again.events() == original.events()


def test_dataframes_have_a_row_for_each_event_and_show_role_names():
    table = document(*THEFT).to_dataframe(rows="events")
    assert table[["frame", "predicate", "status", "char_start", "char_end"]].values.tolist() == [
        [0, "deny", "asserted", 3, 9],
        [1, "steal", "reported", 10, 18],
    ]
    arguments = document(*THEFT).to_dataframe()
    assert list(arguments.status) == ["asserted"] * 2 + ["reported"] * 2
    assert list(arguments.factuality) == list(table.factuality.repeat(2))
    assert list(document("Fog.").to_dataframe(rows="events").columns) == list(table.columns)
    row = document(*SALE, lexicon=LEXICON).to_dataframe().iloc[3]
    assert (row.role_name, row.verbnet_role, row.framenet_role) == (
        "recipient",
        "recipient",
        "buyer",
    )
    with pytest.raises(ValueError, match="'arguments' or 'events'"):
        document(*SALE).to_dataframe(rows="event")


def test_filters_choose_events_without_changing_what_they_mean():
    (steal,) = selected(sentence(*THEFT), senses={"steal"})
    assert steal.under == "deny"
    (deny,) = selected(sentence(*THEFT), min_factuality=0)
    assert deny.predicate == "deny"
    for filters in ({"kinds": {"verb"}}, {"min_factuality": 0.5}, {"statuses": {"asserted"}}):
        assert [e.predicate for e in selected(sentence(*WALK), **filters)] == ["walk"]
    roles = ("ARG0 We", "ARGM-NEG@0.4 not", "ARG1@0.4 it")
    doubtful = sentence("We did not pay it.", frame("pay", "pay.01", *roles))
    (pay,) = selected(doubtful, roles={"ARG0"}, min_score=0.5)
    assert (pay.agent, pay.negated, pay.patient) == ("We", True, None)
    assert selected(doubtful, roles={"ARG2"}) == []


def test_any_frames_give_an_event_for_each_that_is_no_auxiliary():
    generator = random.Random(0)
    for _ in range(500):
        given = random_gold(generator).sentence
        saying = [f for f in given.frames if corrected_kind(f.kind, f.sense) != "auxiliary"]
        found = events_in(given)
        assert [event.frame for event in found] == saying
        for event in found:
            names = [p.name for p in event.participants if p.role == "agent"]
            assert (event.agent is not None) == bool(names) and event.agent != ""
            assert event.agent_head == next(iter(names), None)


def test_no_marked_relative_pronoun_is_a_participant_in_the_gold_frames(corpus):
    marked = 0
    for gold in load_split("ewt:dev"):
        for event in events_in(gold.sentence):
            roles = {each.role for each in event.frame.arguments}
            for role, text in (("ARG0", event.agent), ("ARG1", event.patient)):
                if {role, f"R-{role}"} <= roles:
                    marked += 1
                    assert text.lower() not in ("who", "whom", "which", "that"), gold.sentence.text
    assert marked > 100


def test_what_only_describes_a_noun_is_under_nothing():
    found = events(
        "The delay was a blow to the plan that we referred to.",
        frame("delay", "delay.01", kind="noun"),
        frame("was", "be.01", "ARG1 The delay", "ARG2 a *blow to the plan that we referred to"),
        frame("referred", "refer.01", "ARG1 the plan", "R-ARG1 that", "ARG0 we"),
    )
    assert [event.under for event in found.values()] == [None] * 3
