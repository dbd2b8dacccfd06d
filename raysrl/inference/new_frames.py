"""A bundle that also knows the user's rolesets, made without training."""

import safetensors.numpy

from raysrl.core.lexicon import Lexicon, lexicon_to_json
from raysrl.engines.conversion.graph_weights import places_by_content, pointing_at, with_tensors
from raysrl.inference.bundle import PREDICATE_MODEL, SENSE_MODEL, WEIGHTS, Bundle
from raysrl.models.architectures import architecture_of
from raysrl.models.contract import LEXICON


def with_rolesets(bundle: Bundle, added: Lexicon) -> Bundle:
    """The bundle with rolesets added, replacing any of the same id. Its digest changes."""
    weights = bundle.files[WEIGHTS]
    tensors = safetensors.numpy.load(weights)
    spec, changed = architecture_of(bundle.spec).builder.with_rolesets(bundle.spec, added, tensors)
    lexicon = lexicon_to_json({**bundle.lexicon, **added}).encode()
    files = {**bundle.files, LEXICON: lexicon, **spec.files()}
    if changed:
        files[WEIGHTS] = safetensors.numpy.save(tensors | changed)
        places = places_by_content(files[WEIGHTS])
        for name in (f"{stage}.onnx" for stage in spec.stages):
            files[name] = pointing_at(with_tensors(files[name], weights, changed), places)
    extended = Bundle(files)
    for name in (PREDICATE_MODEL, SENSE_MODEL):
        if inner := bundle.inner(name):
            extended = extended.holding(name, with_rolesets(inner, added))
    return extended
