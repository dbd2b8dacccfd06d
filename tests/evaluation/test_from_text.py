import json
from dataclasses import replace

import pytest

import raysrl
from raysrl.core.annotation import (
    Frame,
    GoldSentence,
    argument_over,
    sentence_from_words,
    with_frames,
)
from raysrl.evaluation.from_text import evaluate_from_text
from tests.support.commands import cli


@pytest.fixture(scope="module")
def labeler():
    return raysrl.load(threads=1)


def gold(words, predicate, *spans, document="d"):
    words = words.split("|")
    sentence = sentence_from_words(words, [word != "." for word in [*words[1:], ""]])
    arguments = tuple(argument_over(sentence, *span, span[2] - 1) for span in spans)
    frame = Frame(predicate=predicate, lemma="", sense=None, kind="verb", arguments=arguments)
    return GoldSentence(document=document, sentence=with_frames(sentence, [frame]))


BROKE = gold("The|boy|broke|the|window|.", 2, ("ARG0", 0, 2), ("ARG1", 3, 5))
SANG = gold("The choir|sang|.", 1, ("ARG0", 0, 1))


def counts(scores):
    return [scores[name] for name in ("correct", "predicted", "gold")]


def test_frames_match_by_offsets_though_the_tokens_differ(labeler):
    scores = evaluate_from_text(labeler, [BROKE, SANG, replace(BROKE, document="e")])
    assert counts(scores["spans"]) == [5, 5, 5]
    assert counts(scores["predicates"]) == [3, 3, 3]
    assert counts(scores["tokens"]) == [14, 16, 15]
    assert counts(scores["boundaries"]) == [1, 1, 1]


def test_a_continuation_is_a_span_of_its_own(labeler):
    split = gold("The|boy|broke|the|window|.", 2, ("ARG0", 0, 2), ("C-ARG0", 3, 5))
    assert counts(evaluate_from_text(labeler, [split])["spans"]) == [1, 2, 2]


def test_predicates_that_the_gold_does_not_judge_are_left_out(labeler):
    both = gold("The|boy|sang|and|the|girl|danced|.", 2, ("ARG0", 0, 2))
    assert counts(evaluate_from_text(labeler, [both])["predicates"]) == [1, 2, 1]
    partial = replace(both, marks_every_predicate=False)
    assert counts(evaluate_from_text(labeler, [partial])["predicates"]) == [1, 1, 1]


def test_a_transcript_has_no_case_or_punctuation_and_its_spans_shrink_to_fit(labeler):
    seen = []

    def watched(texts):
        seen.extend(texts)
        return labeler(texts)

    quoted = gold('The|boy|broke|"|the|window|"|.', 2, ("ARG0", 0, 2), ("ARG1", 3, 7))
    scores = evaluate_from_text(watched, [quoted], transcript=True)
    assert seen == ["the boy broke the window"]
    assert counts(scores["spans"]) == [2, 2, 2]


def test_the_command_scores_raw_text_and_refuses_what_needs_gold_tokens(tmp_path):
    document = raysrl.Document("d", BROKE.sentence.text, (BROKE.sentence,))
    (tmp_path / "gold.jsonl").write_text(json.dumps(document.to_dict()))
    scores = json.loads(cli("evaluate", "gold.jsonl", "--from-text", "--json"))
    assert (scores["from_text"], scores["spans"]["f1"]) == (True, 100)
    assert "from a transcript" in cli("evaluate", "gold.jsonl", "--transcript")
    refusal = cli("evaluate", "gold.jsonl", "--from-text", "--predicates", "gold", code=2)
    assert "--from-text" in refusal
