import gzip
import json

import pytest

from raysrl.annotations.corpus.splits import load_gold
from raysrl.text.segmenting import segment
from tests.text.reading import sentences


def english(text):
    return [each.english for each in sentences(text)]


@pytest.mark.parametrize(
    "text",
    [
        "Der Rat hat die Brücke am Montag gesperrt. Das war also die Not der Stadt. Ja.",
        "Il consiglio ha chiuso il ponte lunedì.",
        "De raad heeft de brug maandag gesloten.",
        "Rada zamknęła most w poniedziałek.",
        "Мы пошли в парк. Да.",
        "我们今天去公园。天气很好。",
        "SELECT name FROM users JOIN orders ON users.id = orders.user WHERE total > 5;",
        "select name from users where id = 5",
        "Insert into users (id, name) values (1, 'Bob');",
        "update users set name = 'Bob' where id = 5",
        "DROP TABLE users;",
        "select count(*) from orders o group by o.day",
        "Scanner input = new Scanner(System.in);",
        "while (i < n) { i++; }",
        "result = model.fit(x, epochs=3)",
        "sudo apt-get install python3",
        "```python\nstart()\nwait",
        "def double(x):\n    return x + x",
        "for (int i = 0; i < n; i++) { sum += a[i]; }",
        "if (user.isActive) return true;",
        '{"name": "Bob", "run": true}',
        "```ruby\nputs 'We ran. They sat.' unless done\n```",
        "<script>start the engine</script>",
    ],
)
def test_other_languages_and_code_are_not_english(text):
    assert set(english(text)) == {False}


@pytest.mark.parametrize(
    "text",
    [
        "Pierre ordered crème brûlée and café au lait.",
        "Vincent van der Berg sells cars.",
        "José García visits São Paulo.",
        "Yuriko Himekusa committed suicide.",
        "Plants die without water.",
        "Nah u mad lol",
        "Kubernetes pods autoscale via kubectl manifests",
        "TGF-β binds α and γ subunits",
        "Select one from the list;",
        "Call print(x) to show the value",
        "Revenue rose 5% (p=0.03, n=120, CI=2-8)",
        "mortality fell (HR=0.7, p<0.01, n=88);",
        "Patients improved, p=0.03, d=0.4, n=12",
        "IL-6 levels rose, p=0.02, r=0.5, n=30",
        "Revenue rose 5%, p=0.03, n=120, CI=2-8;",
        "Dear {name}, order {id} shipped",
        "Visit example.com; click Save;",
        "Sauté shallots, déglacé pan, add purée",
        "Set width=5, height=6, depth=2",
        "GDP grew [n=40, r=0.3, p=0.2]",
        "Insert into slot A; turn clockwise",
        "Select size from menu; press OK",
        "Select File > Open from menu",
        "Delete from list; add to cart",
        "Update firmware set to auto; reboot",
        "Create table of contents; add index(es)",
        "git push failed again",
        "Chef José sautéed jalapeño purée",
        "Renée flambéed crêpes",
        "Zoë's fiancé loves crème brûlée",
        "Café owner Müller serves açaí, rösti",
        "Naïve protégé botches soufflé début",
        "François Lévesque sells piñatas",
        "Björk Guðmundsdóttir sings Jóga",
        "We set x = 5 and ran it",
        "We went home early that night. Merci. It was a fine day.",
    ],
)
def test_names_jargon_and_short_sentences_stay_english(text):
    assert set(english(text)) == {True}


@pytest.mark.parametrize("rest", ["", "\n```js\nstop()\n```"])
@pytest.mark.parametrize("gap", ["\n", "\n\n"])
@pytest.mark.parametrize("prose", ["Engineers fixed the pump.", "we tried it and it failed"])
def test_prose_after_a_fence_that_never_closes_is_english(prose, gap, rest):
    found = sentences(f"```python\nstart(pump){gap}{prose}{rest}")
    assert [sentence.text for sentence in found if sentence.english] == [prose]


def test_a_clear_sentence_may_differ_from_its_document():
    ours, theirs = "The council closed the bridge on Monday. ", "Ich weiß nicht, wer das war. "
    assert english(2 * ours + theirs + ours) == [True, True, False, True]
    assert english(2 * theirs + ours + theirs) == [False, False, True, False]


def test_nearly_all_foreign_text_is_found(reference_data):
    with gzip.open(reference_data / "text/not-english.jsonl.gz") as lines:
        texts = [json.loads(line)["text"] for line in lines]
    kept = {each for found in segment(texts) for each in found.documents[found.english].tolist()}
    assert len(kept) <= 0.03 * len(texts)


@pytest.mark.integration
def test_the_treebank_keeps_its_predicates_even_a_sentence_at_a_time(corpus):
    golds = [each.sentence for each in load_gold("ewt:dev")]
    found = segment((each.text for each in golds), "none")
    lost = sum(len(golds[each].frames) for part in found for each in part.documents[~part.english])
    assert lost < 0.001 * sum(len(each.frames) for each in golds)
