"""The tables from which `joint` reads each sense's and role's definition vector."""

from collections.abc import Sequence

import numpy as np

from raysrl.core.annotation import NUMBERED_ROLES
from raysrl.core.lexicon import FUNCTION_WORDS, Lexicon, Role, Roleset
from raysrl.models.senses.inventory import SenseInventory

STORED_AS = "senses.definitions."


def definition_texts(lexicon: Lexicon) -> list[str]:
    rolesets = [r for first in lexicon.values() for r in (first, *first.namesakes.values())]
    return sorted(
        {_sense_text(roleset) for roleset in rolesets}
        | {_role_text(role) for roleset in rolesets for role in roleset.roles.values()}
    )


def point_at_definitions(
    of_sense: np.ndarray,
    of_roles: np.ndarray,
    inventory: SenseInventory,
    lexicon: Lexicon,
    texts: Sequence[str],
    first_row: int,
) -> None:
    """Fill in the lexicon's senses. The vectors of `texts` lie in order from `first_row`."""
    rows = {text: row for row, text in enumerate(texts, first_row)}
    for sense, first in lexicon.items():
        numbers = {"": inventory.numbers[sense], **inventory.namesakes.get(sense, {})}
        for word_class, number in numbers.items():
            roleset = first.namesakes.get(word_class, first)
            of_sense[number] = rows[_sense_text(roleset)]
            of_roles[number] = [
                rows[_role_text(roleset.roles[label])] if label in roleset.roles else 0
                for label in NUMBERED_ROLES
            ]


def _sense_text(roleset: Roleset) -> str:
    return f"{roleset.id.rpartition('.')[0].replace('_', ' ')}: {roleset.definition}".lower()


def _role_text(role: Role) -> str:
    return f"{FUNCTION_WORDS.get(role.function, 'other')}: {role.definition}".lower()
