from raysrl.annotations.corpus.overlap import HeldOutText
from raysrl.annotations.corpus.splits import load_lexicon, load_split
from raysrl.core.annotation import NUMBERED_ROLES, words_of
from raysrl.models.senses.build import build_inventory


def test_dev_is_a_small_part_of_the_senses_of_train_with_none_of_its_sentences():
    train, dev = load_split("senses:train"), load_split("senses:dev")
    assert 500 < len(dev) < len(train) / 8
    assert {g.sentence.frames[0].sense for g in dev} < {g.sentence.frames[0].sense for g in train}
    assert {gold.sentence.text for gold in dev}.isdisjoint(gold.sentence.text for gold in train)
    assert not any(gold.marks_every_predicate for gold in train + dev)


def test_each_line_fits_its_roleset_and_quotes_no_held_out_text(corpus):
    lexicon = load_lexicon(["senses:train"])
    inventory = build_inventory(lexicon, [])
    held_out = HeldOutText(
        gold.sentence for split in ("dev", "test", "gate") for gold in load_split(f"ewt:{split}")
    )
    for gold in load_split("senses:train") + load_split("senses:dev"):
        sentence, (frame,) = gold.sentence, gold.sentence.frames
        candidates = inventory.candidates(words_of(sentence), frame.predicate)
        choices = [(inventory.senses[each.sense], each.particles) for each in candidates]
        assert (frame.sense, frame.particles) in choices, sentence.text
        roles = [each.role for each in frame.arguments if each.role in NUMBERED_ROLES]
        assert len(lexicon[frame.sense].roles.keys() & roles) == len(roles), sentence.text
        assert not held_out.overlaps(sentence), sentence.text
