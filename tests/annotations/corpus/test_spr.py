"""The SPR1 and SPR2 readers, on made-up sentences."""

import random
from pathlib import Path

import pytest

from raysrl.annotations.corpus.splits import load_gold
from raysrl.annotations.formats.columns import FormatError
from raysrl.annotations.formats.treebank import read_phrase_trees
from tests.support.commands import cli

TREES = """( (S (NP-SBJ (PRP It)) (VP (VBD rained)) (. .)) )
( (S (NP-SBJ-1 (NP (DT The) (JJ old) (NN gate)) (PP (IN of) (NP (DT the) (NN farm))))
     (VP (VBD was) (VP (VBN lifted) (NP (-NONE- *-1))
                       (PP (IN by) (NP-LGS (DT a) (NN nurse)))
                       (ADVP (RB whole))))
     (. .)) )
"""
SPR1 = """Split Sentence.ID Pred.Token Arg.Pos Gram.Func Roleset Arg Applicable Property Response
train 0003_1 7 8:1*0:2 subj lift.01 1 True volition 1
train 0003_1 7 8:1*0:2 subj lift.01 1 False stationary 4
train 0003_1 7 9:1,12:1 other lift.01 0 True volition 5
train 0003_1 7 8:1 obj lift.01 2 True volition 3
dev 0003_0 1 0:1 subj rain.01 0 True volition 2
""".replace(" ", "\t")
UD = """1 Fog _ NOUN NN _ 0 root _ _

1 The _ DET DT _ 2 det _ _
2 choir _ NOUN NN _ 3 nsubj _ _
3 sang _ VERB VBD _ 0 root _ _
"""
SPR2 = """Dataset|Split|Annotator.ID|Sentence.ID|Pred.Token|Arg.Phrase|\
Arg.Tokens.Begin|Arg.Tokens.End|Property|Response|Applicable
bulk|train|1|en-ud-train.conllu 2|2|" The choir|0|1|volition|5|yes
bulk|train|2|en-ud-train.conllu 2|2|" The choir|0|1|volition|4|no
bulk|train|3|en-ud-train.conllu 2|2|" The choir|0|1|volition|nan|yes
bulk|train|1|en-ud-train.conllu 2|2|" The choir|0|1|sentient|4|yes
""".replace("|", "\t")


def convert(table, code=0, output="out"):
    Path("trees/00").mkdir(parents=True, exist_ok=True)
    Path("trees/00/wsj_0003.mrg").write_text(TREES)
    Path("trees/en-ud-train.conllu").write_text(UD)
    Path("spr.tsv").write_bytes(table.encode())
    return cli("data", "spr", "spr.tsv", "--treebank=trees", f"--output={output}", code=code)


def test_spr1_points_through_traces_into_the_treebank():
    assert "train.jsonl: 1 sentences, 2 pairs, 2 properties" in convert(SPR1)
    (gold,) = load_gold("out/train.jsonl")
    (frame,), words = gold.sentence.frames, [token.text for token in gold.sentence.tokens]
    assert (words[frame.predicate], frame.sense) == ("lifted", "lift.01")
    assert [(a.role, a.text, words[a.head]) for a in frame.arguments] == [
        ("ARG1", "The old gate of the farm", "gate"),
        ("ARG0", "by a nurse", "by"),
        ("C-ARG0", "whole", "whole"),
    ]
    assert [(words[pair.head], pair.ratings) for pair in gold.rated_pairs] == [
        ("gate", {"volition": 1, "stationary": 1}),
        ("by", {"volition": 5}),
    ]
    assert load_gold("out/dev.jsonl")[0].sentence.text == "It rained ."
    assert "is there already with other content" in convert(SPR2, code=1)


@pytest.mark.parametrize(
    "save",
    [
        lambda text: text,
        lambda text: "\ufeffMy ratings\r\n\r\n" + text.replace("\n", "\r\n\t\t\r\n"),
        lambda text: (
            text.replace('" ', "")
            .replace("\t", ";")
            .upper()
            .replace("VOLITION", "volition")
            .replace("SENTIENT", "sentient")
        ),
        lambda text: "".join(
            '"' + line.replace('" ', "").replace("\t", '","') + '"\n' for line in text.splitlines()
        ),
    ],
    ids=["clean", "title, BOM and blank rows", "semicolons and capitals", "quoted CSV"],
)
def test_spr2_averages_its_raters_however_it_was_saved(save):
    convert(save(SPR2))
    (gold,) = load_gold("out/train.jsonl")
    (pair,) = gold.rated_pairs
    assert (pair.predicate, pair.head, pair.span) == (2, 1, (0, 2))
    assert pair.ratings == {"volition": 3, "sentient": 4}


@pytest.mark.parametrize(
    ("table", "cause"),
    [
        (SPR1.replace("Roleset", "Sense"), "spr.tsv:1: the header lacks roleset"),
        (SPR1.replace("0003_0", "0004_0"), "spr.tsv:6: needs wsj_0004.mrg"),
        (SPR1.replace("0003_0", "0003_9"), "spr.tsv:6: wsj_0003.mrg has only 2 sentences"),
        (SPR1.replace("9:1,", "9:9,"), "spr.tsv:4: 9:9 is not in the sentence's tree"),
        (SPR2.replace("\t5\t", "\t7\t"), "spr.tsv:2: Response is 7"),
        (SPR2.replace("\t0\t1\t", "\t0\t3\t"), "spr.tsv:2: its tokens are not among"),
        (SPR2.replace("\t4\tno", ""), "spr.tsv:3: has 9 cells"),
    ],
    ids=lambda value: value[-16:],
)
def test_a_bad_table_is_refused_by_line(table, cause):
    assert cause in convert(table, code=1)
    assert not Path("out").exists()


def test_every_phrase_of_a_random_tree_is_headed_by_one_of_its_words():
    def phrase(depth):
        if not depth or generator.random() < 0.3:
            return f"({generator.choice(['NN', 'VBD', 'IN', ',', '-NONE-'])} w)"
        children = " ".join(phrase(depth - 1) for _ in range(generator.randint(1, 3)))
        return f"({generator.choice(['NP-SBJ', 'VP', 'S', 'PP', 'X'])} {children})"

    generator = random.Random(0)
    text = "\n".join(phrase(5) for _ in range(50))
    trees = list(read_phrase_trees(text))
    assert sum(len(tree.words) for tree in trees) == text.count(" w)") - text.count("-NONE-")
    for node in (leaf for tree in trees for leaf in tree.leaves):
        while node := node.parent:
            assert node.start == node.end or node.start <= node.head() < node.end
    with pytest.raises(FormatError, match="500 deep"):
        list(read_phrase_trees("(S " * 100_000))
