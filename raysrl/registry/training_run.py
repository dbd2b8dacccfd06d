"""What a training run leaves in MLflow beside its metrics: datasets, checksums and its model."""

import hashlib
from collections.abc import Sequence
from typing import TYPE_CHECKING

from raysrl.annotations.corpus.overlap import SeenSentences
from raysrl.annotations.corpus.splits import is_split
from raysrl.annotations.formats.gold_json import gold_to_json
from raysrl.core.annotation import GoldSentence
from raysrl.files.storage.addresses import address_of
from raysrl.inference.bundle import FINGERPRINTS, Bundle
from raysrl.registry.lineage import CHECKSUMS_TAG, DIGEST_TAG, parent_tags, seen_by
from raysrl.registry.pyfunc import log_model
from raysrl.registry.tracking import Input, Run

if TYPE_CHECKING:
    from raysrl.training.data import TrainingData
    from raysrl.training.recipe import Recipe


def gold_input(source: str, golds: Sequence[GoldSentence], use: str) -> Input:
    digest = hashlib.sha256("".join(map(gold_to_json, golds)).encode()).hexdigest()
    profile = {"sentences": len(golds), "words": sum(len(gold.sentence.tokens) for gold in golds)}
    return Input(source if is_split(source) else address_of(source), digest, use, profile)


def log_training_data(run: Run, recipe: "Recipe", data: "TrainingData") -> None:
    """Log each source as a dataset, and tag the run with the model that it starts from."""
    inputs = [gold_input(source, golds, "training") for source, golds in data.train.items()]
    dev = gold_input(data.dev_name, data.dev, "dev")
    inputs.append(dev if recipe.dev else dev._replace(source=data.dev_name))
    inputs += [gold_input(source, golds, "comparison") for source, golds in data.general.items()]
    for output in data.silver.records if data.silver else ():
        profile = {key: output[key] for key in ("sentences", "words", "teacher_digest")}
        inputs.append(Input(output["address"], output["digest"], "silver", profile))
    run.log_inputs(inputs)
    parent = parent_tags(data.start.digest if data.start else None, recipe.register_as)
    run.set_tags({f"raysrl.{name}": value for name, value in parent.items()})


def log_trained_model(
    run: Run, bundle: Bundle, seen: SeenSentences, parent: Bundle | None
) -> SeenSentences:
    """Log the model and, outside its folder, the checksums of all that it and its parent saw."""
    inherited, is_complete = seen_by(parent) if parent else (SeenSentences(), True)
    run.log_bytes(bytes(seen := seen | inherited), FINGERPRINTS)
    log_model(run, bundle)
    run.set_tags(
        {DIGEST_TAG: bundle.digest, CHECKSUMS_TAG: "complete" if is_complete else "partial"}
    )
    return seen
