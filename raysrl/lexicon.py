"""Rolesets and their definitions."""

import json
from collections.abc import Mapping
from dataclasses import dataclass
from typing import NamedTuple

from raysrl.annotation import base_role


class Alias(NamedTuple):
    """Words that evoke a roleset, joined by `_`, and PropBank's letter for their class."""

    words: str
    pos: str


class Role(NamedTuple):
    """What a numbered role means, and PropBank's tag for its function, such as `PAG`."""

    definition: str
    function: str


@dataclass(frozen=True, slots=True)
class Roleset:
    """One sense of a predicate. `roles` is keyed by label, such as `ARG0`."""

    id: str
    definition: str
    aliases: tuple[Alias, ...]
    roles: Mapping[str, Role]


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


def role_definition(roleset: Roleset | None, label: str) -> str | None:
    """A numbered role means what its roleset says; a modifier means the same everywhere."""
    label = base_role(label)
    if roleset and label in roleset.roles:
        return roleset.roles[label].definition
    return _MODIFIER_DEFINITIONS.get(label)


def lexicon_to_json(lexicon: Lexicon) -> str:
    rows = [[r.id, r.definition, r.aliases, r.roles] for r in lexicon.values()]
    return json.dumps(rows, separators=(",", ":"))


def lexicon_from_json(data: bytes) -> Lexicon:
    return {
        id_: Roleset(
            id_,
            definition,
            tuple(Alias(*alias) for alias in aliases),
            {label: Role(*role) for label, role in roles.items()},
        )
        for id_, definition, aliases, roles in json.loads(data)
    }
