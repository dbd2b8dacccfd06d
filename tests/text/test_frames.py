"""Text as it comes, through the starter, gives the frames of its clean form."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import raysrl
from tests.text.reading import as_read

CLEAN = [
    "The firm fired the officer after a brief fight",
    "Google bought YouTube in 2006",
    "The staff didn't find the first file",
]
WRAPPINGS = [
    *("{}", "<b>{}</b>", "**{}**", "*{}*", "_{}_", "`{}`", "[{}](http://example.com/a)"),
    *('<a href="a b">{}</a>', "\u200b{}", "{}\u00ad", "{}<!-- a note -->"),
]


@pytest.fixture(scope="module")
def labeler():
    return raysrl.load(threads=1)


def frames(labeler, text):
    (document,) = labeler([text])
    return [
        (frame.sense, [(each.role, as_read(each.text)) for each in frame.arguments])
        for sentence in document.sentences
        for frame in sentence.frames
    ]


def labels(labeler, text):
    """Without the arguments' text, which may hold one half of a pair of marks."""
    return [(sense, [role for role, _ in roles]) for sense, roles in frames(labeler, text)]


@settings(derandomize=True, deadline=None, max_examples=100, database=None)
@given(st.sampled_from(CLEAN), st.data())
def test_markup_and_ligatures_change_no_sense_role_or_cleaned_word(labeler, clean, data):
    words = [
        data.draw(st.sampled_from(WRAPPINGS)).format(
            word.replace("fi", data.draw(st.sampled_from(["fi", "\ufb01", "f\u00adi", "&#102;i"])))
        )
        for word in clean.split()
    ]
    text = " ".join(words) + data.draw(st.sampled_from([".", ".[2]", ".<br>"]))
    assert as_read(text) == as_read(f"{clean}.")
    assert labels(labeler, text) == labels(labeler, f"{clean}.") != []


@pytest.mark.parametrize(
    ("text", "clean"),
    [
        ("The \ufb01rm \ufb01red the of\ufb01cer.", "The firm fired the officer."),
        ("The firm\u200b fi\u00adred the \u200bofficer.", "The firm fired the officer."),
        ("The committee ap-\nproved the bud-\nget.", "The committee approved the budget."),
        ("Google bought <b>YouTube</b> in 2006.", "Google bought YouTube in 2006."),
        ("Google bought **YouTube** in 2006.", "Google bought YouTube in 2006."),
        ("Google bought AT&amp;T in 2006.", "Google bought AT&T in 2006."),
    ],
)
def test_arguments_cover_the_clean_sentences_words(labeler, text, clean):
    assert frames(labeler, text) == frames(labeler, clean) != []


def test_mojibake_gives_the_clean_sentences_frames(labeler):
    found = labels(labeler, "The landlord didnâ€™t return the deposit.")
    assert found == labels(labeler, "The landlord didn't return the deposit.")
    assert any("ARGM-NEG" in roles for _, roles in found)


@pytest.mark.parametrize(
    "text",
    [
        "Revenue rose 5% (p=0.03, n=120, CI=2-8)",
        "Insert into slot A; turn clockwise",
        "Chef José sautéed jalapeño purée",
        "```python\nx = 1\nThe board approved the plan.",
    ],
)
def test_english_that_looks_like_code_or_another_language_has_frames(labeler, text):
    assert frames(labeler, text)


def test_a_broken_word_has_the_whole_words_sense_and_the_users_characters(labeler):
    (document,) = labeler(["The committee ap-\nproved the bud-\nget."])
    frame = document.sentences[0].frames[0]
    assert frame.sense == "approve.01"
    assert [each.text for each in frame.arguments] == ["The committee", "the bud-\nget"]


@pytest.mark.parametrize(
    ("text", "question"),
    [
        ('"Who moved my boots?" Marta asked.', "Who moved my boots"),
        ('"Where is the key?" Tom asked.', "Where is the key"),
        ("“Why did you leave?” asked the judge.", "Why did you leave"),
    ],
)
def test_a_quoted_question_is_an_argument_of_the_asking(labeler, text, question):
    roles = dict(frames(labeler, text))["ask.01"]
    assert ("ARG1", question) in [(role, words.strip('"“”? ')) for role, words in roles]


def test_a_hyphenated_verb_has_the_sense_that_the_lexicon_gives_it_whole(labeler):
    assert frames(labeler, "Our team fine-tuned the brakes.") == [
        ("finetune.01", [("ARG0", "Our team"), ("ARG1", "the brakes")])
    ]


@pytest.mark.parametrize(
    "text",
    [
        "Der Rat hat die Brücke am Montag gesperrt. Das war also die Not der Stadt.",
        "SELECT name FROM users JOIN orders ON users.id = orders.user WHERE total > 5;",
    ],
)
def test_text_that_is_not_english_has_tokens_and_no_frames(labeler, text):
    found = labeler([text])[0].sentences
    assert found and all(each.tokens and not each.frames and not each.english for each in found)


def test_given_tokens_are_labelled_in_any_language(labeler):
    (sentence,) = labeler.label_tokens(["Das war also die Not der Stadt".split()], [[1]])
    assert sentence.english and len(sentence.frames) == 1
