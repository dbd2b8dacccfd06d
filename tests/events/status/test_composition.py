"""The table of signatures, and how its entries compose on given frames."""

import random
from collections import Counter
from dataclasses import replace

from raysrl.annotations.corpus.store import lexicon_if_fetched
from raysrl.core.annotation import Frame, argument_over, sentence_from_words, with_frames
from raysrl.events import events_in
from raysrl.events.ratings import frames_rated_by_status
from raysrl.events.status.signatures import SIGNATURES, table_entries
from tests.events.given import frame, sentence

# Rules beside the table read these words in ways of their own.
SPECIAL = {"be", "have", "yet", "going", "used", "ought", "provide", "use", "only", "first"}


def nested(links, is_negated):
    """ "Ann did (not) V that Bob did (not) V to (not) ... leave", from (lemma, marker, negated)."""
    words, layout, previous = [], [], "that"
    for lemma, marker, negated in [*links, ("leave", None, is_negated)]:
        start = len(words)
        if previous == "that":
            words += ["that"] * bool(words) + ["Ann", "did"] + ["not"] * negated
        else:
            words += ["not"] * negated + ["to"]
        layout.append((lemma, start, len(words)))
        words.append(lemma)
        previous = marker
    bare, frames = sentence_from_words(words), []
    for place, (lemma, start, verb) in enumerate(layout):
        arguments = [
            argument_over(bare, role, index, index + 1, index)
            for index in range(start, verb)
            if (role := {"Ann": "ARG0", "not": "ARGM-NEG"}.get(words[index]))
        ]
        if place < len(links):
            arguments.append(
                argument_over(bare, "ARG1", verb + 1, len(words), layout[place + 1][2])
            )
        fields = {"sense": None, "kind": "verb", "factuality": 0.9}
        frames.append(Frame(predicate=verb, lemma=lemma, arguments=tuple(arguments), **fields))
    return with_frames(bare, frames)


def by_the_table(links, is_negated):
    status, negated = "asserted", False
    for lemma, marker, has_not in links:
        effect = SIGNATURES[marker][lemma][negated != has_not]
        negated = effect.negated
        if status == "asserted" or status in effect.survives:
            status = effect.status
    negated = negated != is_negated
    return "denied" if status == "asserted" and negated else status, negated


def test_statuses_compose_as_the_table_says():
    generator, seen = random.Random(0), Counter()
    entries = [
        (word, marker)
        for marker in ("that", "to")
        for word in SIGNATURES[marker]
        if word.isalpha() and word not in SPECIAL and not word.endswith("ly")
    ]
    for _ in range(1500):
        chosen = generator.choices(entries, k=generator.randint(1, 4))
        links = [(*entry, generator.random() < 0.3) for entry in chosen]
        is_negated = generator.random() < 0.3
        given = nested(links, is_negated)
        event = events_in(given)[-1]
        assert (event.status, event.negated) == by_the_table(links, is_negated), given.text
        assert event.parent == len(links) - 1
        assert (event.factuality >= 0.5) == (event.status == "asserted")
        seen[event.status] += 1
    assert len(seen) == 8


def test_a_word_that_the_table_lacks_asserts_nothing():
    for marker in ("that", "to"):
        for negated in (False, True):
            event = events_in(nested([("blorf", marker, negated)], False))[-1]
            assert (event.status, event.factuality <= 0.25) == ("uncertain", True)


def test_nesting_of_any_depth_has_an_answer():
    given = nested([("manage", "to", False)] * 400, False)
    for frames in (given.frames, given.frames[::-1]):
        assert len(events_in(with_frames(given, frames))) == 401


def test_the_table_has_one_entry_for_each_word_and_complement():
    counts = Counter((complement, word) for complement, word, _ in table_entries())
    assert [key for key, count in counts.items() if count > 1] == []


def test_the_tables_rolesets_exist(corpus):
    rolesets = {word for _, word, _ in table_entries() if "." in word}
    assert rolesets - lexicon_if_fetched().keys() == set()


def test_ratings_are_moved_into_the_range_of_each_status():
    given = sentence(
        "Ann said Bob left, and Cy did not stay, but Di was glad.",
        frame("said", "say.01", "ARG0 Ann", "ARG1 Bob left", factuality=0.25),
        frame("left", "leave.11", "ARG0 Bob", factuality=1.0),
        frame("stay", "stay.01", "ARG1 Cy", "ARGM-NEG not", factuality=0.75),
        frame("was", "be.01", "ARG1 Di", "ARG2 glad"),
    )
    moved = frames_rated_by_status(given)
    assert [f.factuality for f in moved] == [0.5, 0.25, -0.2, None]
    assert [replace(f, factuality=None) for f in moved] == [
        replace(f, factuality=None) for f in given.frames
    ]
