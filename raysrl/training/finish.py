"""From a finished run to a bundle that says how it was made and how well it scores."""

import hashlib
import json
import random
from collections.abc import Mapping
from importlib import metadata
from itertools import chain
from pathlib import Path

from raysrl.annotations.corpus.overlap import SeenSentences
from raysrl.annotations.corpus.splits import is_split, load_lexicon
from raysrl.core.lexicon import lexicon_to_json
from raysrl.evaluation.evaluate import evaluate, predictions_for
from raysrl.inference.bundle import CARD, FINGERPRINTS, PROVENANCE, Bundle
from raysrl.inference.labeler import make_predictor
from raysrl.models.architectures import architecture_of, blank_network
from raysrl.models.confidence import fit_confidence
from raysrl.models.contract import LEXICON, Spec
from raysrl.training.card import model_card
from raysrl.training.checkpoint import Checkpoint, best_epoch
from raysrl.training.data import TrainingData, dev_given
from raysrl.training.recipe import Recipe
from raysrl.training.silver_stream import silver_seen

_CALIBRATION_SENTENCES = 400
# A bundle is shared, so the addresses on its maker's machines go to MLflow alone.
_SILVER_FACTS = ("data", "digest", "teacher_digest", "sentences", "words")


def finished_bundle(
    recipe: Recipe,
    spec: Spec,
    data: TrainingData,
    checkpoint: Checkpoint,
    assistants: Mapping[str, Bundle],
) -> Bundle:
    network = blank_network(spec)
    network.load_state_dict(checkpoint.best)
    sentences = [gold.sentence for gold in data.all_training()]
    count = min(_CALIBRATION_SENTENCES, len(sentences))
    typical = random.Random(recipe.seed).sample(sentences, count)
    bundle = Bundle(architecture_of(spec).builder.export(spec, network, typical))
    given = dev_given(data, spec.abilities)
    # The exported files are what users will run, so they are what is calibrated and scored.
    device = "cpu" if spec.stages else "auto"
    golds, heads_only = data.calibration(), spec.abilities.arguments == "heads"
    raw = predictions_for(make_predictor(bundle, device=device, to_score=True), golds, given)
    spec = spec.calibrated(fit_confidence(golds, raw, heads_only))
    bundle = Bundle({**bundle.files, **spec.files()})
    # Other machines can fetch the open lexicon's text, but not the user's own.
    own = load_lexicon(source for source in recipe.frames if not is_split(source))
    if own := {**(data.start.lexicon if data.start else {}), **own}:
        bundle = Bundle({LEXICON: lexicon_to_json(own).encode(), **bundle.files})
    for name, assistant in assistants.items():
        bundle = bundle.holding(name, assistant)

    predictor = make_predictor(bundle, device=device, to_score=True)
    silver = data.silver.records if data.silver else []
    provenance = {
        "name": recipe.name,
        "recipe": recipe.learning_settings() | {"model": spec.config.model_dump(mode="json")},
        "dev": data.dev_name,
        "data_digest": data.digest,
        "code_version": code_version(),
        "sentences": {split: len(golds) for split, golds in data.train.items()},
        "silver": [{key: each[key] for key in _SILVER_FACTS} for each in silver],
        "started_from": data.start and data.start.digest,
        "best_epoch": best_epoch(checkpoint.history)["epoch"],
        "history": checkpoint.history,
        "dev_given": given,
        "dev_scores": evaluate(predictor, data.dev, given),
    }
    seen = chain(sentences, silver_seen(recipe, data, checkpoint.history))
    earlier = data.start.files if data.start else {}
    descriptions = {
        PROVENANCE: json.dumps(provenance, indent=1).encode(),
        CARD: model_card(provenance, spec).encode(),
        FINGERPRINTS: SeenSentences.pack(seen, earlier.get(FINGERPRINTS, b"")),
    }
    return Bundle({**bundle.files, **descriptions})


def code_version() -> str:
    """The release and a digest of the source, since an uploaded job has no git history."""
    package = Path(__file__).parent.parent
    source = hashlib.sha256(b"".join(path.read_bytes() for path in sorted(package.rglob("*.py"))))
    try:
        release = metadata.version("raysrl")
    except metadata.PackageNotFoundError:
        release = "0"
    return f"{release}+{source.hexdigest()[:12]}"
