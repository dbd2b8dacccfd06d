"""A control that tells what definitions mean from their mere presence."""

import random
from collections import defaultdict
from dataclasses import replace

from raysrl.core.lexicon import Lexicon, Role, Roleset


def with_shuffled_definitions(lexicon: Lexicon, seed: int) -> Lexicon:
    """Each sense keeps its aliases and its role numbers, and gets other senses' definitions.

    A role trades with those of the same number. Otherwise nothing in an example of ACD would say
    which role it asks for.
    """
    generator = random.Random(seed)
    rolesets = [r for first in lexicon.values() for r in (first, *first.namesakes.values())]
    senses, roles = [roleset.definition for roleset in rolesets], defaultdict[str, list[Role]](list)
    for roleset in rolesets:
        for label, role in roleset.roles.items():
            roles[label].append(role)
    generator.shuffle(senses)
    for pile in roles.values():
        generator.shuffle(pile)

    def dealt(roleset: Roleset) -> Roleset:
        return replace(
            roleset,
            definition=senses.pop(),
            roles={label: roles[label].pop() for label in roleset.roles},
            namesakes={pos: dealt(namesake) for pos, namesake in roleset.namesakes.items()},
        )

    return {sense: dealt(roleset) for sense, roleset in lexicon.items()}
