"""PropBank's and NomBank's frame files: rolesets, and PropBank 3's example sentences."""

import re
from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple
from xml.etree import ElementTree
from xml.etree.ElementTree import Element

from raysrl.annotations.formats.columns import TREEBANK_SPELLINGS, FormatError
from raysrl.core.annotation import Frame, GoldSentence, argument_over, sentence_from_words
from raysrl.core.lexicon import Alias, Role, Roleset

_RENAMED_ROLES = {"ARGM-PNC": "ARGM-PRP"}
# Slips in the published frames. "nm" (no mapping) and "expired" are notes, not names.
_MENDED_NAMES = {
    "nm": "",
    "expired": "",
    "co_patiet": "co_patient",
    "cotheme": "co_theme",
    "intial_location": "initial_location",
    "intial_state": "initial_state",
    "ptient": "patient",
    "theme000": "theme",
}


class FrameFile(NamedTuple):
    """A file's rolesets. Before PropBank 3, lemmas stand in for aliases and have no word class."""

    rolesets: list[Roleset]
    cites_a_verb: bool

    def rolesets_as(self, pos: str) -> Iterator[Roleset]:
        for roleset in self.rolesets:
            aliases = tuple(Alias(alias.words, alias.pos or pos) for alias in roleset.aliases)
            yield replace(roleset, aliases=aliases)


def read_rolesets(data: bytes) -> FrameFile:
    """The rolesets of a user's frame file, in any layout."""
    try:
        root = ElementTree.fromstring(data)
    except ElementTree.ParseError as error:
        cause = str(error).partition(": line")[0]
        raise FormatError(error.position[0], f"not well-formed XML: {cause}") from None
    except (ValueError, LookupError) as error:
        raise FormatError(1, f"cannot be decoded: {error}") from None
    lemmas = {
        node: predicate.get("lemma", "")
        for predicate in root.iter("predicate")
        for node in predicate
    }
    nodes = list(root.iter("roleset"))
    if not nodes or not all(node.get("id", "").strip() for node in nodes):
        raise FormatError(1, "a roleset lacks its id" if nodes else "it has no <roleset>")
    rolesets = []
    for node in nodes:
        roleset = _roleset(node)
        lemma = "_".join(lemmas.get(node, "").split()) or roleset.id.rpartition(".")[0]
        rolesets.append(
            replace(roleset, aliases=roleset.aliases or (Alias(lemma or roleset.id, ""),))
        )
    return FrameFile(rolesets, any(node.get("source", "").startswith("verb-") for node in nodes))


def read_published_rolesets(data: bytes) -> Iterator[Roleset]:
    """The rolesets of a file of the open corpus, without its examples, which are slow to read."""
    return map(_roleset, ElementTree.fromstring(data).iter("roleset"))


def read_frame_file(data: bytes) -> Iterator[tuple[Roleset, list[GoldSentence | None]]]:
    """Each roleset of the open corpus with its examples; None is one that contradicts itself."""
    for node in ElementTree.fromstring(data).iter("roleset"):
        roleset = _roleset(node)
        yield roleset, [_example(example, roleset.id) for example in node.iter("example")]


def _roleset(node: Element) -> Roleset:
    """A `<roleset>` with its numbered roles. Modifiers are left out: they never vary."""
    return Roleset(
        node.attrib["id"].strip(),
        node.get("name", "").strip(),
        tuple(
            Alias(words, alias.get("pos", "").lower())
            for alias in node.iter("alias")
            if (words := (alias.text or "").strip())
        ),
        {
            f"ARG{number}": _role(role)
            for role in node.iter("role")
            if (number := role.get("n", "").strip()).isdigit()
        },
        classes=_classes(node),
    )


def _classes(node: Element) -> tuple[str, ...]:
    """The VerbNet classes, without their subclasses' numbers, and the FrameNet frames."""
    links = (link for tag in ("lexlink", "rolelink") for link in node.iter(tag))
    names = (re.sub(r"(-\d[\d.]*)(-\d+)+$", r"\1", link.get("class", "").strip()) for link in links)
    return tuple(sorted({name for name in names if name[:1].isalpha() and name.lower() != "nm"}))


def _role(node: Element) -> Role:
    """A `<role>` with its newest VerbNet and FrameNet names. Before 3.4, VerbNet's is `vnrole`."""
    links = sorted(
        node.iter("rolelink"),
        key=lambda link: re.findall(r"\d", link.get("version", "")),
        reverse=True,
    )
    names = [(link.get("resource", "").lower(), link.text or "") for link in links]
    names += [("verbnet", link.get("vntheta", "")) for link in node.iter("vnrole")]
    first: dict[str, str] = {}
    for resource, text in names:
        name = "_".join(re.findall(r"[^\W_]+", text.lower()))
        if name := _MENDED_NAMES.get(name, name):
            first.setdefault(resource, name)
    return Role(
        node.get("descr", "").strip(),
        node.get("f", "").strip().upper(),
        first.get("verbnet", ""),
        first.get("framenet", ""),
    )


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
    sentence = sentence_from_words([TREEBANK_SPELLINGS.get(word, word) for word in words])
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
