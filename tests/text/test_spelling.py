import pytest

import raysrl
from raysrl.core.lexicon import Alias, Roleset
from raysrl.models.senses.build import build_inventory, extend_inventory
from raysrl.text.inflection import guess_lemma
from raysrl.text.spelling import spelling_key

PAIRS = (
    "criticise/criticize organisation/organization analyse/analyze colourise/colorize "
    "favourable/favorable honour/honor succour/succor centre/center manoeuvre/maneuver "
    "modelling/modeling counsellor/counselor signalling/signaling enrol/enroll skilful/skillful "
    "instalment/installment defence/defense licence/license practise/practice "
    "haemorrhage/hemorrhage anaesthetise/anesthetize catalogue/catalog programme/program "
    "mould/mold plough/plow sceptical/skeptical judgement/judgment ageing/aging enquiry/inquiry"
)
DIFFERENT = (
    "four/for tour/tor flour/flor prise/prize tire/tier timbre/timber poet/pet refill/refil "
    "filling/filing stalling/staling fence/fense shoed/shed"
)


def test_two_spellings_share_a_key_and_two_words_do_not():
    for pairs, keys in ((PAIRS, 1), (DIFFERENT, 2)):
        for pair in pairs.split():
            assert len(set(map(spelling_key, pair.split("/")))) == keys, pair


@pytest.fixture(scope="module")
def labeler():
    return raysrl.load(threads=1)


@pytest.mark.parametrize(
    ("text", "word", "lemma", "sense"),
    [
        ("The union criticised the offer.", "criticised", "criticise", "criticize.01"),
        ("The union criticized the offer.", "criticized", "criticize", "criticize.01"),
        ("She is analysing the data.", "analysing", "analyse", "analyze.01"),
        ("The city honoured the nurses.", "honoured", "honour", "honor.01"),
        ("The talks centred on pay.", "centred", "centre", "center.01"),
        ("They ploughed the field.", "ploughed", "plough", "plow.01"),
        ("She programmed the robot.", "programmed", "program", "program.01"),
        ("He cancelled the trip.", "cancelled", "cancel", "cancel.01"),
        (
            "Their privatisation of the mines failed.",
            "privatisation",
            "privatisation",
            "privatize.01",
        ),
        ("She was sceptical of the plan.", "sceptical", "sceptical", "skeptical.01"),
    ],
)
def test_the_starter_gives_either_spelling_its_sense(labeler, text, word, lemma, sense):
    (sentence,) = labeler([text])[0].sentences
    found = {sentence.tokens[f.predicate].text: (f.lemma, f.sense) for f in sentence.frames}
    assert found[word] == (lemma, sense)


@pytest.mark.parametrize(
    ("alias", "word", "lemma"),
    [("vaporwize", "vaporwised", "vaporwise"), ("flavourise", "flavorizes", "flavorize")],
)
def test_an_added_frame_is_found_in_the_other_spelling(alias, word, lemma):
    added = {"new.01": Roleset("new.01", "", (Alias(alias, "v"),), {})}
    inventory = extend_inventory(build_inventory({}, []), added)
    (candidate,) = inventory.candidates([word], 0)
    assert inventory.senses[candidate.sense] == "new.01"
    assert inventory.lemma_of(word, candidate.sense, "verb") == lemma


def test_a_verb_that_the_lexicon_lacks_keeps_its_spelling():
    words = "gamised electrolysing mitred prologued bevelled pedalling misspelled".split()
    lemmas = "gamise electrolyse mitre prologue bevel pedal misspell".split()
    assert [guess_lemma(word, is_verb=True) for word in words] == lemmas
