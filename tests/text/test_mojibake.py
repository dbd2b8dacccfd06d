import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from raysrl.text.cleaning import cleaned
from raysrl.text.mojibake import find_repairs
from tests.text.reading import as_read, sentences

CLEAN = [
    "The landlord didn’t return the deposit.",
    "“We won’t pay,” said José. “It’s £5—or €6…” They left.",
    "Bring:\n• a café’s crème brûlée\n• Müller’s piñata",
    "Voilà the 20\u00a0km walk at 5°C, in Dvořák’s ‘naïve’ plan 😀",
]
ENCODINGS = ["windows-1252", "latin-1", "mac-roman", "cp437", "windows-1251"]


def garbled(text, encoding="windows-1252"):
    """As a browser decodes it: a byte that the encoding lacks becomes a control character."""
    return "".join(bytes([byte]).decode(encoding, "ignore") or chr(byte) for byte in text.encode())


@pytest.mark.parametrize("text", CLEAN)
@pytest.mark.parametrize("encoding", ENCODINGS[:2])
def test_garbled_text_is_read_as_the_clean_text_even_if_garbled_twice(text, encoding):
    once = garbled(text, encoding)
    assert as_read(once) == as_read(garbled(once, encoding)) == as_read(text)


@pytest.mark.parametrize(
    "word",
    [
        *(garbled("didn’t", encoding) for encoding in ENCODINGS),
        *"didn\x92t didn\ufffdt didn\ufffd\ufffd\ufffdt didnï¿½t didnât didnÕt didnâ€TMt".split(),
        *"didn?t didn???t didnâ€t didnÂ’t didn‘t didn`t".split(),
    ],
)
def test_a_garbled_apostrophe_keeps_its_negation(word):
    assert as_read(f"She {word} go.") == "She did n't go ."


@pytest.mark.parametrize(
    ("text", "clean"),
    [
        ("He said â€œnoâ€ and left.Â We stayed.", "He said “no” and left. We stayed."),
        ('It fell â€" fast, â€œtoo fastâ€?', "It fell — fast, “too fast”"),
        ("“JosÃ©” isn’t at the cafÃ©…", "“José” isn’t at the café…"),
    ],
)
def test_lost_bytes_and_partly_garbled_text_are_repaired(text, clean):
    assert as_read(text) == as_read(clean)


@pytest.mark.parametrize(
    "text", ["NÃO, AÇÃO", "“CAFÉ”—Åsa Ärlig", "Мы пошли", "±½°", "αβ Łódź", "Âme", "Why?the end"]
)
def test_clean_text_is_not_repaired(text):
    assert find_repairs(text) == []


def test_tokens_are_the_users_own_characters():
    (sentence,) = sentences("â€œJosÃ© didnâ€™t pay Â£5â€\x9dâ€”ever")
    expected = "â€œ JosÃ© did nâ€™t pay Â£ 5 â€\x9d â€” ever".split()
    assert [token.text for token in sentence.tokens] == expected
    assert [cleaned(word) for word in expected[:4]] == ["“", "José", "did", "n't"]


@settings(derandomize=True, deadline=None, max_examples=200, database=None)
@given(st.lists(st.sampled_from([*"aât?n \n€™ÃÂ©\x9d\x85\xa0\ufdd8\ufffd*", "â€", "<b>", "n?t"])))
def test_no_character_is_lost_to_a_repair(parts):
    text = "".join(parts)
    tokens = [token for sentence in sentences(text) for token in sentence.tokens]
    assert "".join("".join(token.text for token in tokens).split()) == "".join(text.split())
    assert all(token.text == text[token.start : token.end] != "" for token in tokens)
