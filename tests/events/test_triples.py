"""Participants and triples from raw text, with the starter's parse and as if stored without one."""

import random
from dataclasses import replace

import pytest

import raysrl
from raysrl import Reference, Syntax
from raysrl.document import document_with
from raysrl.events.triples.triple import MOST_PAIRS
from raysrl.models.joint.syntax.labels import RELATIONS, TAGS
from tests.events.given import document, frame, sentence
from tests.support.annotations import random_gold
from tests.support.commands import cli

# A text, a predicate, and the role and name of each of its participants.
PARTICIPANTS = [
    ("Chile and Peru signed a treaty.", "sign", "agent Chile; agent Peru; patient treaty"),
    ("Procter and Gamble sold the brand.", "sell", "agent Procter and Gamble; patient brand"),
    ("Ernst & Young audited the accounts.", "audit", "agent Ernst & Young; patient accounts"),
    ("Brock and Lowe sells books.", "sell", "agent Brock and Lowe; patient books"),
    ("The red and white flag fell.", "fall", "patient flag"),
    ("Dozens of angry farmers blocked the road.", "block", "agent farmers; patient road"),
    ("They own 70% of the nation's wealth.", "own", "agent They; patient wealth"),
    ("More than 200 workers bought 3 million barrels of oil.", "buy", "agent workers; patient oil"),
    ("The number of farmers fell.", "fall", "patient number"),
    (
        "The law protects health care and human rights.",
        "protect",
        "agent law; patient health care; patient human rights",
    ),
    ("The firm paid $12 million.", "pay", "agent firm; patient $12 million"),
    ("Its founder, Thomas Edison, resigned.", "resign", "agent Thomas Edison"),
    ("The author whose book the school banned sued.", "ban", "patient book; agent school"),
    ("The army launched an attack on the port.", "attack", "agent army; patient port"),
    ("The government condemned the attack on the port.", "attack", "patient port"),
    ("Police said that the broker bribed the judge.", "say", "agent Police; patient None"),
    ("I ask every owner to join.", "join", "agent owner"),
    ("Let's go.", "go", "agent us"),
]
# A text, and all its triples.
TRIPLES = {
    "Chile and Peru signed a treaty.": ["Chile|signed|a treaty", "Peru|signed|a treaty"],
    "Ann and Bob bought apples and pears.": [
        f"{buyer}|bought|{fruit}" for buyer in ("Ann", "Bob") for fruit in ("apples", "pears")
    ],
    "Ann and Bob married each other.": ["Ann and Bob|married|each other"],
    "Its founder, Thomas Edison, resigned.": [
        "Thomas Edison|resigned|None",
        "Thomas Edison|is|Its founder",
    ],
    "Marie Curie was born in Warsaw.": ["Marie Curie|was born in|Warsaw"],
    "She was born in Leeds and raised in York.": [
        "She|was born in|Leeds",
        "She|was raised in|York",
    ],
    "The bridge was closed by the council on Monday.": [
        "The bridge|was closed by|the council|on Monday"
    ],
    "The army launched an attack on the port.": ["The army|launched an attack on|the port"],
    "I ask every owner to join.": ["I|ask|every owner|to join", "every owner|join|None"],
    "He hit two home runs.": ["He|hit|two home runs"],
    "The deal collapsed.": ["The deal|collapsed|None"],
    "She was able to leave.": ["She|was able to leave|None"],
    "The storm began to weaken.": ["The storm|began to weaken|None"],
    "Many cheered the senator's defence of the treaty.": [
        "Many|cheered|the senator's defence of the treaty"
    ],
    "She took part in the race.": ["She|took part in|the race"],
    "There are many plans.": [],
    "The crash took place in May.": ["The crash|took place in|May"],
    "The plan is cheap.": ["The plan|is|cheap"],
    "She is proud of her son.": ["She|is proud of|her son"],
    "He did not copy or sell the files.": [
        "He|did not copy|the files",
        "He|did not sell|the files",
    ],
    "Angela Merkel, who led Germany, visited China.": [
        "Angela Merkel|led|Germany",
        "Angela Merkel|visited|China",
    ],
}


@pytest.fixture(scope="module")
def labeler():
    return raysrl.load()


@pytest.fixture(params=["parsed", "as stored by earlier releases"])
def labelled(request, labeler):
    def label(text):
        (found,) = labeler([text], proto_roles=False)
        if request.param == "parsed":
            return found
        bare = (replace(s, syntax=None, references=()) for s in found.sentences)
        return document_with("d", text, tuple(bare), {})

    return label


def lines(triples):
    return ["|".join([t.subject, t.relation, str(t.object), *t.modifiers]) for t in triples]


@pytest.mark.parametrize(("text", "predicate", "expected"), PARTICIPANTS)
def test_participants_are_split_and_named(labelled, text, predicate, expected):
    (event,) = (event for event in labelled(text).events() if event.predicate == predicate)
    assert "; ".join(f"{p.role} {p.name}" for p in event.participants) == expected
    assert all(text[p.char_start : p.char_end] == p.text for p in event.participants)


@pytest.mark.parametrize("text", TRIPLES)
def test_each_fact_has_one_triple(labelled, text):
    assert lines(labelled(text).triples("all")) == TRIPLES[text]


@pytest.mark.parametrize(
    ("text", "speaker", "agent"),
    [
        ('"We will appeal," the firm said.', "firm", "We"),
        ("Its founder, Thomas Edison, said that the firm will appeal.", "Thomas Edison", "firm"),
        ("Dozens of farmers said that the union will appeal.", "farmers", "union"),
    ],
)
def test_a_report_is_attributed_to_the_speakers_name(labelled, text, speaker, agent):
    (appeal,) = (event for event in labelled(text).events() if event.predicate == "appeal")
    assert (appeal.attributed_to, appeal.agent_head) == (speaker, agent)


def test_a_resolved_pronoun_keeps_its_text_and_takes_its_antecedents_name():
    given = sentence(
        "She said it failed.",
        frame("said", "say.01", "ARG0 She", "ARG1 it failed"),
        frame("failed", "fail.01", "ARG1 it"),
    )
    references = (Reference(0, "Marie\nCurie", 0, 11, 0.9), Reference(2, "test", 30, 34, 0.8))
    said, failed = document_with("d", "", (replace(given, references=references),), {}).triples(
        "all"
    )
    assert (said.subject, said.subject_name, said.object_name) == ("She", "Marie Curie", None)
    assert (failed.subject_name, failed.event.attributed_to) == ("test", "Marie Curie")


def test_pronouns_from_raw_text_give_a_triple_its_names(labeler):
    text = "Marie Curie was born in Warsaw. She founded an institute and directed it until 1934."
    curie, weather = labeler([text, "It rained. It is hard to say why."])
    assert [(t.subject_name, t.relation, t.object_name) for t in curie.triples()] == [
        ("Marie Curie", "was born in", "Warsaw"),
        ("Marie Curie", "founded", "institute"),
        ("Marie Curie", "directed", "institute"),
    ]
    assert [s.references for s in weather.sentences] == [(), ()]


@pytest.mark.parametrize(
    "text", ["He was expelled by one of the generals, Saladin.", "It avoids the word “marriage”."]
)
def test_a_noun_beside_a_plural_or_a_mention_is_not_said_to_be_it(labeler, text):
    (found,) = labeler([text])
    assert [t.event is not None for t in found.triples("all")] == [True]


def test_an_apposition_in_a_quotation_is_reported(labeler):
    (found,) = labeler(['"We met Tom Reed, a known thief, at the inn," she said.'])
    assert [t.status for t in found.triples("all") if t.event is None] == ["reported"]


def test_only_asserted_triples_come_unless_others_are_asked_for(labeler):
    (found,) = labeler(["The bank bought the farm. It did not sell it. It will build a road."])
    assert [t.relation for t in found.triples()] == ["bought"]
    chosen = found.triples(["denied", "planned"])
    assert [(t.relation, t.status, t.negated) for t in chosen] == [
        ("did not sell", "denied", True),
        ("will build", "planned", False),
    ]
    assert [t.event for t in chosen] == found.events()[1:]
    table = found.to_dataframe(rows="triples", status="all")
    assert list(table.predicate) == ["buy", "sell", "build"]
    assert list(table.sentence_index) == [0, 1, 2]
    assert list(document("Fog.").to_dataframe(rows="triples").columns) == list(table.columns)
    with pytest.raises(ValueError, match="not 'true'"):
        found.triples("true")


def test_parse_prints_triples():
    text = "Chile and Peru signed a treaty. Bolivia did not sign it."
    printed = cli("parse", "--format", "triples", text)
    assert [line.split()[1:3] for line in printed.splitlines()[-2:]] == [
        ["Chile", "signed"],
        ["Peru", "signed"],
    ]
    assert "did not sign" in cli("parse", "--format", "triples", "--status", "all", text)


def test_a_page_shows_triples_by_their_names():
    given = document("The <b>s fell.", frame("fell", "fall.01", "ARG1 The *<b>s"))
    shown = given._repr_html_().partition('<details class="triples">')[2]
    assert "1 triple" in shown and "<bdi>fell</bdi>" in shown and "<b>" not in shown


def test_long_lists_give_a_bounded_number_of_triples():
    buyers, goods = (" and ".join(f"{word}{n}" for n in range(30)) for word in ("Ann", "cup"))
    roles = (f"ARG0 *{buyers}", f"ARG1 *{goods}")
    found = document(f"{buyers} bought {goods}.", frame("bought", "buy.01", *roles))
    assert len(found.events()[0].participants) == 60 < MOST_PAIRS
    assert [t.object for t in found.triples()] == [goods] * 30


def test_any_frames_and_any_tree_give_the_texts_own_words():
    generator = random.Random(0)
    for _ in range(1500):
        given = random_gold(generator).sentence
        size = len(given.tokens)
        order, parents = generator.sample(range(size), size), [-1] * size
        for rank in range(1, size):
            parents[order[rank]] = order[generator.randrange(rank)]
        tags, relations = (tuple(generator.choices(labels, k=size)) for labels in (TAGS, RELATIONS))
        for syntax in (None, Syntax(tags, tuple(parents), relations)):
            found = document_with("d", given.text, (replace(given, syntax=syntax),), {})
            for part in (p for event in found.events() for p in event.participants):
                start, end = part.char_start - given.start, part.char_end - given.start
                assert part.text == given.text[start:end] != "" and part.name != ""
            assert all(t.subject and t.relation and t.object != "" for t in found.triples("all"))
