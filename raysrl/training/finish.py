"""From a finished run to a bundle that says how it was made and how well it scores."""

import hashlib
import json
import random
from collections.abc import Mapping
from dataclasses import replace
from importlib import metadata
from pathlib import Path
from typing import Any

from raysrl.annotations.corpus.splits import is_split, load_lexicon
from raysrl.annotations.metrics.references import judged_pronouns
from raysrl.core.lexicon import lexicon_to_json
from raysrl.evaluation.evaluate import evaluate, predictions_for
from raysrl.evaluation.references import resolved_documents
from raysrl.inference.bundle import CARD, FINGERPRINTS, PROVENANCE, Bundle
from raysrl.inference.labeler import make_predictor
from raysrl.models.architectures import architecture_of, blank_network
from raysrl.models.confidence import Confidence, fit_confidence
from raysrl.models.contract import LEXICON, Predictor, Spec
from raysrl.training.card import model_card
from raysrl.training.checkpoint import Checkpoint, best_epoch
from raysrl.training.data import TrainingData, dev_given
from raysrl.training.lineage import has_only_public_checksums, lacks_checksums, splits_learned
from raysrl.training.recipe import Recipe
from raysrl.training.seen import public_checksums

_CALIBRATION_SENTENCES = 400
# A bundle may be shared, so the addresses on its maker's machines go to MLflow alone.
_SILVER_FACTS = ("digest", "teacher_digest", "sentences", "words")


def finished_bundle(
    recipe: Recipe,
    spec: Spec,
    data: TrainingData,
    checkpoint: Checkpoint,
    assistants: Mapping[str, Bundle],
) -> Bundle:
    """The best epoch, exported, calibrated, scored on dev, and described."""
    network = blank_network(spec)
    network.load_state_dict(checkpoint.best)
    sentences = [gold.sentence for gold in data.all_training()]
    count = min(_CALIBRATION_SENTENCES, len(sentences))
    typical = random.Random(recipe.seed).sample(sentences, count)
    bundle = Bundle(architecture_of(spec).builder.export(spec, network, typical))
    given = dev_given(data, spec.abilities)
    # The exported files are what users will run, so they are what is calibrated and scored.
    device = "cpu" if spec.stages else "auto"
    uncalibrated = make_predictor(bundle, device=device, to_score=True)
    spec = replace(spec, confidence=_confidence(recipe, data, uncalibrated))  # type: ignore[type-var]
    bundle = Bundle({**bundle.files, **spec.files()})
    # Other machines can fetch the open lexicon's text, but not the user's own.
    added = load_lexicon(source for source in recipe.frames if not is_split(source))
    if rolesets := {**(data.start.lexicon if data.start else {}), **added}:
        bundle = Bundle({LEXICON: lexicon_to_json(rolesets).encode(), **bundle.files})
    for name, assistant in assistants.items():
        bundle = bundle.holding(name, assistant)

    predictor = make_predictor(bundle, device=device, to_score=True)
    silver = data.silver.records if data.silver else []
    settings = recipe.learning_settings() | {"model": spec.config.model_dump(mode="json")}
    inherited_splits = splits_learned(data.start) if data.start else []
    held_out = f"{len(data.dev):,} sentences held out of {', '.join(_shared(list(recipe.train)))}"
    provenance = {
        "name": recipe.name,
        "run": run_name(recipe, data),
        "recipe": _without_paths(settings),
        "dev": _shared(recipe.dev) or held_out,
        "data_digest": data.digest,
        "code_version": code_version(),
        "sentences": _shared({source: len(golds) for source, golds in data.train.items()}),
        "splits": sorted({*inherited_splits, *filter(is_split, data.train)}),
        "has_private_data": _has_private_data(data),
        "silver": [
            {"data": _shared(output["data"]), **{key: output[key] for key in _SILVER_FACTS}}
            for output in silver
        ],
        "started_from": data.start and data.start.digest,
        "best_epoch": best_epoch(checkpoint.history)["epoch"],
        "history": checkpoint.history,
        "dev_given": given,
        "dev_scores": evaluate(predictor, data.dev, given),
    }
    descriptions = {
        PROVENANCE: json.dumps(provenance, indent=1).encode(),
        CARD: model_card(provenance, spec).encode(),
        FINGERPRINTS: bytes(public_checksums(data)),
    }
    return Bundle({**bundle.files, **descriptions})


def run_name(recipe: Recipe, data: TrainingData) -> str:
    """A name that changes with the settings and data, since Ray resumes a run of the same name."""
    identity = json.dumps([recipe.identity(), data.digest], sort_keys=True)
    return f"{recipe.name}-{hashlib.sha256(identity.encode()).hexdigest()[:10]}"


def _confidence(recipe: Recipe, data: TrainingData, uncalibrated: Predictor) -> Confidence:
    """Fits each calibration on dev, but keeps the start bundle's where there is nothing to fit."""
    golds, abilities = data.calibration(), uncalibrated.spec.abilities
    earlier = data.start.spec.confidence if data.start else None
    if earlier and recipe.train_only:
        confidence = earlier
    else:
        raw = predictions_for(uncalibrated, golds, dev_given(data, abilities))
        confidence = fit_confidence(golds, raw, abilities.arguments == "heads")
    complete = [gold for gold in golds if gold.marks_mentions == "all"]
    judged = [
        (pronoun.reference.score, pronoun.is_right)
        for document in resolved_documents(uncalibrated, complete)
        for pronoun in judged_pronouns(document)
        if pronoun.reference
    ]
    if judged:
        return confidence.with_references(*zip(*judged, strict=True))
    return confidence._replace(of_references=earlier.of_references) if earlier else confidence


def code_version() -> str:
    """The release and a digest of the source, since an uploaded job has no git history."""
    package = Path(__file__).parent.parent
    source = hashlib.sha256(b"".join(path.read_bytes() for path in sorted(package.rglob("*.py"))))
    try:
        release = metadata.version("raysrl")
    except metadata.PackageNotFoundError:
        release = "0"
    return f"{release}+{source.hexdigest()[:12]}"


def _has_private_data(data: TrainingData) -> bool:
    """Whether the model, or one before it, trained on text that its bundle must not reveal."""
    if data.start and (lacks_checksums(data.start) or not has_only_public_checksums(data.start)):
        return True
    return bool(data.silver) or not all(map(is_split, data.train))


def _without_paths(settings: dict[str, Any]) -> dict[str, Any]:
    sources = {key: _shared(settings[key]) for key in ("train", "rehearse", "dev", "frames")}
    silver = settings["silver"] | {k: _shared(settings["silver"][k]) for k in ("data", "exclude")}
    model = {
        key: _shared_model(value) if key.endswith(("encoder", "embeddings")) else value
        for key, value in settings["model"].items()
    }
    start = _shared_model(settings["start_from"])
    return settings | sources | {"silver": silver, "model": model, "start_from": start}


def _shared(sources: Any) -> Any:
    """Each path without its folders. `sources` is a name, a list of them, or keyed by them."""
    if isinstance(sources, dict):
        names = _shared(list(sources))
        names = [n if names.count(n) == 1 else f"{n} ({i})" for i, n in enumerate(names, 1)]
        return dict(zip(names, sources.values(), strict=True))
    if isinstance(sources, list):
        return list(map(_shared, sources))
    return sources and (sources if is_split(sources) else Path(sources).name or "folder")


def _shared_model(name: object) -> object:
    """A model's name on the Hub or in a registry stays whole, and a path loses its folders."""
    if not isinstance(name, str):
        return name
    is_path = name.startswith(("/", ".", "~", "s3:", "file:")) or Path(name).exists()
    return _shared(name) if is_path else name
