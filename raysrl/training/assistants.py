"""The bundles that find predicates and senses for a model that cannot."""

from dataclasses import replace

from raysrl.core.errors import RaysrlError
from raysrl.inference.bundle import PREDICATE_MODEL, SENSE_MODEL, STARTER, Bundle
from raysrl.inference.locating import locate_bundle
from raysrl.models.contract import Abilities
from raysrl.training.recipe import Recipe


def load_assistants(recipe: Recipe, abilities: Abilities) -> dict[str, Bundle]:
    if recipe.sense_model and abilities.finds_senses:
        raise RaysrlError(f"{SENSE_MODEL}: this model finds its own senses")
    if abilities.finds_predicates or abilities.reads_gold:
        if recipe.predicate_model or recipe.sense_model:
            cause = "finds its own" if abilities.finds_predicates else "is given gold"
            raise RaysrlError(f"{PREDICATE_MODEL}: this model {cause} predicates and senses")
        return {}
    finder = locate_bundle(recipe.predicate_model or str(STARTER)).load()
    if not finder.spec.abilities.finds_predicates:
        raise RaysrlError(f"{PREDICATE_MODEL}: {recipe.predicate_model} does not find predicates")
    finder = _frames_only(finder)
    if not recipe.sense_model:
        return {PREDICATE_MODEL: finder}
    senser = locate_bundle(recipe.sense_model).load()
    if not senser.spec.abilities.finds_senses or senser.spec.abilities.arguments != "none":
        raise RaysrlError(f"{SENSE_MODEL}: {recipe.sense_model} is not a model of senses alone")
    return {PREDICATE_MODEL: finder, SENSE_MODEL: senser}


def _frames_only(bundle: Bundle) -> Bundle:
    """The bundle with its parser and pronouns switched off, since an assistant's go unused."""
    spec = bundle.spec
    if not spec.abilities.layers:
        return bundle
    config = spec.config.model_copy(update=dict.fromkeys(spec.abilities.layers, False))
    return Bundle({**bundle.files, **replace(spec, config=config).files()})  # type: ignore[type-var]
