"""PropBank 3 frame files: rolesets, and the example sentences inside them."""

from collections.abc import Iterator
from dataclasses import replace
from xml.etree import ElementTree
from xml.etree.ElementTree import Element

from raysrl.annotation import Frame, GoldSentence, argument_over, sentence_from_words
from raysrl.lexicon import Alias, Role, Roleset

_BRACKETS = {"-LRB-": "(", "-RRB-": ")", "-LCB-": "{", "-RCB-": "}", "-LSB-": "[", "-RSB-": "]"}
_TREEBANK_SPELLINGS = _BRACKETS | {"``": '"', "''": '"'}
_RENAMED_ROLES = {"ARGM-PNC": "ARGM-PRP"}


def read_frame_file(data: bytes) -> Iterator[tuple[Roleset, list[GoldSentence | None]]]:
    """Each roleset with its examples; None stands for an example that contradicts itself."""
    for node in ElementTree.fromstring(data).iter("roleset"):
        roleset = Roleset(
            node.attrib["id"],
            node.get("name", "").strip(),
            tuple(Alias(a.text.strip(), a.attrib["pos"]) for a in node.iter("alias") if a.text),
            {
                f"ARG{role.attrib['n']}": Role(
                    role.get("descr", "").strip(), role.get("f", "").strip().upper()
                )
                for role in node.iter("role")
                if role.attrib["n"].isdigit()
            },
        )
        yield roleset, [_example(example, roleset.id) for example in node.iter("example")]


def _example(node: Element, sense: str) -> GoldSentence | None:
    words = node.findtext("text", "").split()
    relation = node.find("propbank/rel")
    if relation is None:
        return None
    try:
        positions = [int(position) for position in relation.attrib["relloc"].split()]
        spans = [
            (int(arg.attrib["start"]), int(arg.attrib["end"]) + 1, arg)
            for arg in node.iterfind("propbank/arg")
        ]
    except ValueError:
        return None
    spans.sort(key=lambda span: span[:2])
    covered = positions + [index for start, end, _ in spans for index in range(start, end)]
    if (
        len(set(covered)) < len(covered)
        or not all(0 <= index < len(words) for index in covered)
        or not _spells([words[index] for index in positions], relation)
        or not all(start < end and _spells(words[start:end], arg) for start, end, arg in spans)
    ):
        return None
    sentence = sentence_from_words([_TREEBANK_SPELLINGS.get(word, word) for word in words])
    arguments = tuple(
        argument_over(sentence, _RENAMED_ROLES.get(role, role), start, end, None)
        for start, end, arg in spans
        for role in [arg.attrib["type"]]
    )
    frame = Frame(
        predicate=positions[0],
        particles=tuple(positions[1:]),
        lemma=sense.rpartition(".")[0],
        sense=sense,
        kind=None,
        arguments=arguments,
    )
    return GoldSentence(
        document=sense, sentence=replace(sentence, frames=(frame,)), marks_every_predicate=False
    )


def _spells(words: list[str], node: Element) -> bool:
    return "".join(words).lower() == "".join((node.text or "").split()).lower()
