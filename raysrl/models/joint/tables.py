"""The tables from which `joint` reads each sense's and role's definition vector."""

from collections.abc import Mapping, Sequence

import numpy as np

from raysrl.annotation import NUMBERED_ROLES
from raysrl.lexicon import Lexicon, Role, Roleset

# int8 steps per standard deviation.
STEPS_PER_UNIT = 24.0
STORED_AS = "senses.definitions."
# Beside vectors of unit scale: the weight of a sense's learned part, and a role's mark of being.
LEARNED_GAIN, EXISTS = 4, 4

_FUNCTION_WORDS = {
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


def definition_texts(lexicon: Lexicon) -> list[str]:
    return sorted(
        {_sense_text(roleset) for roleset in lexicon.values()}
        | {_role_text(role) for roleset in lexicon.values() for role in roleset.roles.values()}
    )


def point_at_definitions(
    of_sense: np.ndarray,
    of_roles: np.ndarray,
    numbers: Mapping[str | None, int],
    lexicon: Lexicon,
    texts: Sequence[str],
    first_row: int,
) -> None:
    """Fill in the lexicon's senses. The vectors of `texts` lie in order from `first_row`."""
    rows = {text: row for row, text in enumerate(texts, first_row)}
    for sense, roleset in lexicon.items():
        of_sense[numbers[sense]] = rows[_sense_text(roleset)]
        of_roles[numbers[sense]] = [
            rows[_role_text(roleset.roles[label])] if label in roleset.roles else 0
            for label in NUMBERED_ROLES
        ]


def _sense_text(roleset: Roleset) -> str:
    return f"{roleset.id.rpartition('.')[0].replace('_', ' ')}: {roleset.definition}".lower()


def _role_text(role: Role) -> str:
    return f"{_FUNCTION_WORDS.get(role.function, 'other')}: {role.definition}".lower()
