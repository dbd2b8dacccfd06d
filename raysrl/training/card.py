"""The model card that every trained bundle carries."""

from collections.abc import Mapping
from typing import Any

import yaml

from raysrl.annotations.corpus.splits import is_split, needs_corpus, pronoun_corpora
from raysrl.annotations.metrics.summary import MEASURES, headline, shown
from raysrl.models.contract import LEXICON, Spec
from raysrl.training.silver_stream import silver_summary

_CREDITS = """\
People labelled this data, in four public projects:

| Source | Gives | Licence |
|---|---|---|
| UniversalDependencies/UD_English-EWT r2.6 | words and trees | annotations CC BY-SA 4.0 |
| propbank/propbank-release | senses and role spans | CC BY-SA 4.0 |
| propbank/propbank-frames 3.4.0 | rolesets, definitions and examples | CC BY-SA 4.0 |
| decompositional-semantics-initiative/decomp | proto-role and factuality ratings | CC BY-SA 4.0 |

The bundle holds roleset ids, aliases and role numbers from the frames, and {definitions}.
It holds no sentence. Share it under CC BY-SA 4.0, with this credit, and subject to the licence of
the encoder that it is built on."""

_PRONOUN_CREDITS = {
    "gap": "google-research-datasets/gap-coreference (Apache-2.0)",
    "gum": "ten genres of amir-zeldes/gum, which has trees too (annotations CC BY 4.0)",
    "litbank": "dbamman/litbank (CC BY 4.0)",
}

_GIVEN = {
    "words": "finding its own predicates in gold tokens",
    "predicates": "given the gold predicates",
    "senses": "given the gold predicates, and any senses that it reads",
}
_ARGUMENTS = {
    "spans": "It labels arguments as spans, each with a head.",
    "heads": "It labels arguments by their heads alone, so every span is one token.",
    "none": "It labels no arguments.",
}

_READS_GOLD = " It reads gold spans or heads, so it can be evaluated, but cannot label text."
_LIMITS = """\
- English only. It is weaker on text unlike its training data, and on senses that the data lacks.
- A word outside the lexicon gets no sense.
- An argument far from its predicate is not looked for; see `model` in the recipe."""
_SILVER = "It also learned from model-labelled text, whose terms bear on it."


def model_card(provenance: Mapping[str, Any], spec: Spec) -> str:
    recipe, abilities = provenance["recipe"], spec.abilities
    splits = " and ".join(f"`{s}` ({n:,} sentences)" for s, n in provenance["sentences"].items())
    sources = [*provenance["sentences"], *recipe["frames"]]
    credits = []
    if needs_corpus(sources):
        held = "their definitions" if LEXICON in spec.files() else "vectors of their definitions"
        credits.append(_CREDITS.format(definitions=held))
    if corpora := pronoun_corpora(provenance["splits"]):
        credited = "; ".join(_PRONOUN_CREDITS[name] for name in corpora)
        credits.append(f"People marked what its pronouns stand for, in {credited}.")
    if any(source.startswith("senses:") for source in sources):
        credits.append("The sentences of `senses:train` are raysrl's own, and model-labelled.")
    if files := [f"`{source}`" for source in sources if not is_split(source)]:
        credits.append(
            f"The terms of {', '.join(files)} bear on this bundle. It holds any frames' text."
        )
    if not abilities.finds_predicates and not abilities.reads_gold:
        credits.append(
            "It holds a copy of the model that finds its predicates, with its own terms."
        )
    if digest := provenance["started_from"]:
        credits.append(f"It went on from the model {digest[:12]}, whose terms bear on it too.")
    terms = "\n\n".join(credits) or "The sentences are generated."
    scores = "\n".join(
        f"| {MEASURES[name]} | {shown(name, value)} |"
        for name, value in headline(provenance["dev_scores"]).items()
    )
    return f"""\
# Model card: {provenance["name"]}

A `{spec.architecture}` model of English, built on `{recipe["model"]["encoder"]}`.
{_ARGUMENTS[abilities.arguments]}{_READS_GOLD * abilities.reads_gold}

## Data and licences

Trained on {splits}.{_silver(provenance)}

{terms}

## Recipe

```yaml
{yaml.safe_dump(recipe, sort_keys=False)}```

Epoch {provenance["best_epoch"]:.4g} was chosen on `{provenance["dev"]}`. `training.json` has \
every epoch's metrics, the data's digest and the code's version.

## Limits

{_LIMITS}
- Scores are fitted to how often labels were right on dev. Other text may differ.

## Scores on `{provenance["dev"]}`

The exported bundle, {_GIVEN[provenance["dev_given"]]}:

| Measure | Score |
|---|---|
{scores}
"""


def _silver(provenance: Mapping[str, Any]) -> str:
    if not provenance["silver"]:
        return ""
    outputs = "".join(
        f"\n- `{output['data']}`: {output['words']:,} words, labelled by the model with the digest "
        f"{output['teacher_digest'][:12]}"
        for output in provenance["silver"]
    )
    summary = silver_summary(provenance["history"][-1])
    return f"\n\n{_SILVER}\n{summary}\n{outputs}"
