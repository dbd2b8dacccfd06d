import pytest

from raysrl.text.cleaning import MAX_FORM_CHARACTERS, cleaned
from tests.text.reading import as_read, sentences


@pytest.mark.parametrize(
    ("text", "tokens"),
    [
        ("She didn't pay $3.50, I'm told.", "She did n't pay $ 3.50 , I 'm told ."),
        ("The agency’s well-known co-op", "The agency ’s well - known co-op"),
        ("Dr. Lee cannot see the U.S. (yet)...", "Dr. Lee can not see the U.S. ( yet ) ..."),
        (
            "Mail a@example.com, or http://example.com/a.",
            "Mail a@example.com , or http://example.com/a .",
        ),
        ("He lost 20kg.", "He lost 20 kg ."),
        ("$1.5bn 16GB 401k 3.5mm 10:30am 650k", "$ 1.5 bn 16 GB 401k 3.5 mm 10:30 am 650 k"),
        ("129P3 19p13.3 v1.2.3 1.5X (.005) 1,000th", "129P3 19p13.3 v1.2.3 1.5X ( .005 ) 1,000th"),
        (
            "the mid-1980s, 1-800-991-9019 or 9/11/2001",
            "the mid-1980s , 1-800-991-9019 or 9/11/2001",
        ),
        ("Our team fine-tuned it", "Our team fine - tuned it"),
        ("AT&amp;T isn&#39;t", "AT&amp;T is n&#39;t"),
    ],
)
def test_tokens_follow_the_treebank(text, tokens):
    assert [token.text for each in sentences(text) for token in each.tokens] == tokens.split()


@pytest.mark.parametrize(
    ("text", "read"),
    [
        ("The \ufb01rm \ufb01red the of\ufb01cer.", "The firm fired the officer ."),
        ("\ufeffThe com\u00admit\u200btee \u200b met\u2060.", "The committee met ."),
        ("Ｗｅ 𝐰𝐨𝐧’𝐭 see the cafe\u0301", "We wo n't see the café"),
        ("Acme™ sold 1½ or 10²", "Acme TM sold 1½ or 10²"),
        ("So good \ud83d \x00", "So good \ufffd"),
        ("Google bought <b>YouTube</b> in 2006.", "Google bought YouTube in 2006 ."),
        ('<b>Y</b>ou saw <a href="a b>c">it</a><!-- a note -->', "You saw it"),
        ("<xref rid='a'>It</xref> <italic>ran</italic>", "It ran"),
        ("AT&amp;T&nbsp;said &quot;no&amp;quot; &foo;", 'AT&T said " no " & foo ;'),
        ("**We** *can* _now_ ~~not~~ `run` **it *all* here**", "We can now not run it all here"),
        ("See [the docs](http://a.b/c_(d)) ![a cat](cat.png) now", "See the docs now"),
        ("> We left\n> at noon", "We left at noon"),
        ("It fell[3] in May[4, 5] as shown in [6]", "It fell in May as shown in [ 6 ]"),
        ("if a<b and c>d, Dear <name>", "if a < b and c > d , Dear < name >"),
        ("2*3*4 is my_own_name", "2 * 3 * 4 is my_own_name"),
    ],
)
def test_the_model_reads_what_a_person_would(text, read):
    assert as_read(text) == read


@pytest.mark.parametrize(
    ("text", "read"),
    [
        ("The committee ap-\nproved the bud-\r\n  get.", "The committee approved the budget ."),
        ("It was ap\u00ad\nproved", "It was approved"),
        ("an in-\nter-\nnational deal", "an international deal"),
        ("It was ap-\n\fproved", "It was approved"),
        ("AP-\nPROVED", "APPROVED"),
        ("a low-\ner price", "a lower price"),
        ("a well-\nknown man", "a well - known man"),
        ("state-of-the-\nart", "state - of - the - art"),
        ("the Anglo-\nSaxon 10-\n20", "the Anglo - Saxon 10 - 20"),
        ("a wet-\nand dry-season crop", "a wet - and dry - season crop"),
        ("a sea-green or sea-\ngreen hat", "a sea - green or sea - green hat"),
    ],
)
def test_a_line_break_cuts_no_word_and_fuses_no_compound(text, read):
    assert as_read(text) == read


def test_a_given_token_is_cleaned_and_never_emptied():
    words = ["\ufb01red", "n’t", "&amp;", "ice cream", "\u200b", "x" * 5000]
    forms = ["fired", "n't", "&", "ice cream", "\u200b", "x" * MAX_FORM_CHARACTERS]
    assert list(map(cleaned, words)) == forms
