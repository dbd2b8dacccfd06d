"""The model card that every trained bundle carries."""

from collections.abc import Mapping
from typing import Any

import yaml

from raysrl.corpus.splits import needs_corpus
from raysrl.scoring.summary import MEASURES, headline, shown

_CREDITS = """\
People labelled this data, in four public projects:

| Source | Gives | Licence |
|---|---|---|
| UniversalDependencies/UD_English-EWT r2.6 | words and trees | annotations CC BY-SA 4.0 |
| propbank/propbank-release | senses and role spans | CC BY-SA 4.0 |
| propbank/propbank-frames 3.4.0 | rolesets, definitions and examples | CC BY-SA 4.0 |
| decompositional-semantics-initiative/decomp | proto-role ratings | CC BY-SA 4.0 |

The bundle holds roleset ids, aliases and role numbers from the frames, and vectors computed from
their definitions. It holds no sentence and no definition. Share it under CC BY-SA 4.0, with this
credit, and subject to the licence of the encoder that it was fine-tuned from."""

_LIMITS = """\
- English only. It is weaker on text unlike its training data, and on senses that the data lacks.
- A word outside the lexicon gets no sense.
- An argument is looked for within {reach} words of its predicate.
- Scores rank labels well, but are not calibrated probabilities."""


def model_card(provenance: Mapping[str, Any]) -> str:
    recipe = provenance["recipe"]
    splits = " and ".join(f"`{s}` ({n:,} sentences)" for s, n in provenance["sentences"].items())
    credits = _CREDITS if needs_corpus(recipe["train"]) else "The sentences are generated."
    scores = "\n".join(
        f"| {MEASURES[name]} | {shown(name, value)} |"
        for name, value in headline(provenance["dev_scores"]).items()
    )
    return f"""\
# Model card: {provenance["name"]}

A `joint` model that labels English predicates, senses, roles and proto-roles. It was fine-tuned
from `{recipe["model"]["encoder"]}`, and its encoder is stored in int8.

## Data and licences

Trained on {splits}.

{credits}

## Recipe

```yaml
{yaml.safe_dump(recipe, sort_keys=False)}```

Epoch {provenance["best_epoch"]} was chosen on `{recipe["dev"]}`. `training.json` has every \
epoch's metrics, the data's digest and the code's version.

## Limits

{_LIMITS.format(reach=recipe["model"]["reach"])}

## Scores on `{recipe["dev"]}`

The exported bundle, finding its own predicates in gold tokens:

| Measure | Score |
|---|---|
{scores}
"""
