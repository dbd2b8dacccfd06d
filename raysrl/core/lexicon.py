"""Rolesets and their definitions."""

import json
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

from raysrl.core.annotation import Argument, Kind, base_role
from raysrl.core.gc_pause import gc_paused


class Alias(NamedTuple):
    """Words that evoke a roleset, joined by `_`, and PropBank's letter for their class."""

    words: str
    pos: str


class Role(NamedTuple):
    """What a numbered role means, and PropBank's tag for its function, such as `PAG`.

    `verbnet` and `framenet` are its names there, such as `recipient`, where the frames give them.
    """

    definition: str
    function: str
    verbnet: str = ""
    framenet: str = ""


@dataclass(frozen=True, slots=True)
class Roleset:
    """One sense of a predicate. `roles` is keyed by label, such as `ARG0`, in its file's order.

    Older lexicons give a noun and a verb the same id with other roles. `namesakes` holds the later
    ones, by the letter of their word class. `classes` are its VerbNet classes and FrameNet frames.
    """

    id: str
    definition: str
    aliases: tuple[Alias, ...]
    roles: Mapping[str, Role]
    namesakes: Mapping[str, "Roleset"] = field(default_factory=dict)
    classes: tuple[str, ...] = ()


Lexicon = Mapping[str, Roleset]

_MODIFIER_DEFINITIONS = {
    "ARGM-ADJ": "describes the noun",
    "ARGM-ADV": "qualifies the whole event",
    "ARGM-CAU": "why it happened",
    "ARGM-COM": "with whom",
    "ARGM-CXN": "part of a construction, such as a comparison",
    "ARGM-DIR": "in which direction",
    "ARGM-DIS": "links to the discourse",
    "ARGM-EXT": "how much",
    "ARGM-GOL": "for whom, or to what end point",
    "ARGM-LOC": "where",
    "ARGM-LVB": "the light verb that supports this predicate",
    "ARGM-MNR": "how",
    "ARGM-MOD": "modal verb",
    "ARGM-NEG": "negation",
    "ARGM-PRD": "says something more of a participant",
    "ARGM-PRP": "for what purpose",
    "ARGM-PRR": "the real predicate of this light verb",
    "ARGM-REC": "refers back to another argument",
    "ARGM-TMP": "when",
}
# A model reads these words for a role's function tag, so stored weights depend on them.
FUNCTION_WORDS = {
    "CAU": "cause",
    "COM": "companion",
    "DIR": "direction",
    "EXT": "extent",
    "GOL": "goal",
    "LOC": "location",
    "MNR": "manner",
    "PAG": "agent",
    "PPT": "patient",
    "PRD": "attribute",
    "PRP": "purpose",
    "SRC": "source",
    "TMP": "time",
}
# PropBank's function tags, which modifiers share: ARGM-MNR is a manner.
_FUNCTION_NAMES = FUNCTION_WORDS | {
    "ADJ": "description",
    "ADV": "circumstance",
    "CXN": "construction",
    "DIS": "discourse",
    "LVB": "light_verb",
    "MOD": "modal",
    "NEG": "negation",
    "PNC": "purpose",
    "PRR": "predicate",
    "REC": "reciprocal",
}


def role_of(roleset: Roleset | None, argument: Argument) -> Role | None:
    """The argument's Role. None if it has none, or was labelled under another definition."""
    role = roleset.roles.get(base_role(argument.role)) if roleset else None
    return role if role and argument.definition in (None, role.definition) else None


def role_name(roleset: Roleset | None, argument: Argument) -> str:
    """A role's plain name: from VerbNet, else from its function tag, else its label (`arg2`)."""
    label = base_role(argument.role)
    if label.startswith("ARGM-"):
        return _FUNCTION_NAMES.get(label[5:]) or label.lower()
    role = role_of(roleset, argument)
    return (role and (role.verbnet or _FUNCTION_NAMES.get(role.function))) or label.lower()


def role_definition(roleset: Roleset | None, label: str) -> str | None:
    """A role's definition: the roleset's if it is numbered, or the shared one of a modifier."""
    label = base_role(label)
    if roleset and label in roleset.roles:
        return roleset.roles[label].definition
    return _MODIFIER_DEFINITIONS.get(label)


def word_class(kind: Kind | None) -> str:
    return "n" if kind == "noun" else "j" if kind == "adjective" else "v"


def find_roleset(lexicon: Lexicon, sense: str | None, kind: Kind | None) -> Roleset | None:
    roleset = lexicon.get(sense or "")
    if roleset and roleset.namesakes:
        return roleset.namesakes.get(word_class(kind), roleset)
    return roleset


def merged(rolesets: Iterable[Roleset]) -> dict[str, Roleset]:
    """A lexicon of rolesets. For each id and word class, the first roleset wins."""
    lexicon: dict[str, Roleset] = {}
    for roleset in rolesets:
        first = lexicon.setdefault(roleset.id, roleset)
        if first is not roleset:
            covered = {alias.pos for alias in first.aliases}
            added = [alias for alias in roleset.aliases if alias.pos not in covered]
            namesakes = {
                alias.pos: roleset.namesakes.get(alias.pos) or replace(roleset, namesakes={})
                for alias in added
            }
            lexicon[roleset.id] = replace(
                first, aliases=(*first.aliases, *added), namesakes={**first.namesakes, **namesakes}
            )
    return lexicon


@gc_paused()
def lexicon_to_json(lexicon: Lexicon) -> str:
    return json.dumps(list(map(_row, lexicon.values())), separators=(",", ":"))


@gc_paused()
def lexicon_from_json(data: bytes) -> Lexicon:
    return {row[0]: _roleset(*row) for row in json.loads(data)}


def _row(roleset: Roleset) -> list[Any]:
    namesakes = {pos: _row(namesake) for pos, namesake in roleset.namesakes.items()}
    roles = {label: role if any(role[2:]) else role[:2] for label, role in roleset.roles.items()}
    row = [roleset.id, roleset.definition, roleset.aliases, roles]
    if roleset.classes:
        return [*row, namesakes, roleset.classes]
    return [*row, namesakes] if namesakes else row


def _roleset(
    id_: str,
    definition: str,
    aliases: Any,
    roles: Any,
    namesakes: Any = None,
    classes: Iterable[str] = (),
) -> Roleset:
    return Roleset(
        id_,
        definition,
        tuple(Alias(*alias) for alias in aliases),
        {label: Role(*role) for label, role in roles.items()},
        {pos: _roleset(*row) for pos, row in namesakes.items()} if namesakes else {},
        tuple(classes),
    )
