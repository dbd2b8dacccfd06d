"""A trained `joint` network to int8 weights, and a graph for each of its stages."""

import copy
from collections.abc import Sequence

import numpy as np
import torch

from raysrl.core.annotation import Sentence, words_of
from raysrl.engines.conversion import WEIGHTS
from raysrl.engines.conversion.graph_weights import places_by_content
from raysrl.engines.conversion.graphs import drop_idle_masks, graph_of
from raysrl.engines.conversion.quantise import quantise_encoder, quantise_linears
from raysrl.models.batching.pieces import stack_windows
from raysrl.models.builder import weights_file
from raysrl.models.engine import length_sorted_batches
from raysrl.models.joint.inputs import Query, query_for, role_inputs
from raysrl.models.joint.network import JointNetwork
from raysrl.models.joint.references.candidates import PAIR_FEATURES, SLOTS, STATE_WIDTH
from raysrl.models.joint.references.mentions import PIECES, TRAITS
from raysrl.models.joint.spec import JointSpec
from raysrl.models.joint.syntax.arcs import RELATION_WIDTH
from raysrl.models.layers.prunable import drop_dead_units
from raysrl.models.layers.rounded import quantise_rounded_linears
from raysrl.models.senses.inventory import FEATURE_COUNT, NO_SENSE

Tensors = dict[str, torch.Tensor]


def export_files(
    spec: JointSpec, network: JointNetwork, typical: Sequence[Sentence]
) -> dict[str, bytes]:
    network = copy.deepcopy(network).cpu().eval().requires_grad_(False)
    cutter = spec.piece_cutter()
    windows = [window for sentence in typical for window in cutter.windows(words_of(sentence))]

    def calibrate() -> None:
        for batch in length_sorted_batches([len(w.ids) for w in windows], 512, pads=False):
            network.words(**_tensors(stack_windows([windows[index] for index in batch])))

    drop_dead_units(network.words.encoder)
    quantise_rounded_linears(network.words.encoder)
    quantise_encoder(network.words.encoder, calibrate)
    if network.roles.marked:
        quantise_linears(network.roles.marked, lambda: _run_roles(spec, network, typical))
    if spec.config.references:
        network.mentions.embeddings = network.words.encoder.get_input_embeddings()
    drop_idle_masks(network.words.encoder)
    weights = weights_file(network)
    places, inputs = places_by_content(weights), _sample_inputs(spec, network)
    graphs = {
        f"{stage}.onnx": graph_of(network.get_submodule(stage), inputs[stage], places)
        for stage in spec.stages
    }
    return {**spec.files(), WEIGHTS: weights, **graphs}


def _run_roles(spec: JointSpec, network: JointNetwork, sentences: Sequence[Sentence]) -> None:
    cutter = spec.piece_cutter()
    for sentence in filter(lambda sentence: sentence.frames, sentences):
        words = words_of(sentence)
        vectors, features, _ = network.words(**_tensors(stack_windows(cutter.windows(words))))
        query = query_for(
            range(len(words)), sentence.frames[-1].predicate, NO_SENSE, (), spec.config.reach
        )
        network.roles(
            vectors, features, **_tensors(role_inputs([query], spec.constants.max_offset))
        )


def _sample_inputs(spec: JointSpec, network: JointNetwork) -> dict[str, Tensors]:
    ids = torch.full((2, spec.config.window), spec.unknown_piece)
    words = {"ids": ids, "picks": torch.arange(9)}
    vectors, features, _ = network.words(**words)
    queries = [Query(1, 0, 4, 0, ()), Query(5, 4, 9, 0, ()), Query(6, 4, 9, 0, ())]
    particles = {"particles": vectors.clone(), "partners": torch.arange(3)}
    return {
        **{name: {"vectors": vectors} for name in spec.labels.outputs},
        "words": words,
        "senses": {
            "vectors": vectors,
            "owners": torch.arange(3),
            "senses": torch.zeros(3, dtype=torch.int64),
            "features": torch.zeros(3, FEATURE_COUNT),
            **(particles if spec.config.reads_particles else {}),
        },
        "roles": {
            "vectors": vectors,
            "features": features,
            **_tensors(role_inputs(queries, spec.constants.max_offset)),
        },
        "proto_roles": {"predicates": vectors, "heads": vectors.clone(), "states": features},
        "syntax": {"vectors": vectors, "capitals": torch.zeros(9, 1)},
        "relations": {
            "children": torch.zeros(3, RELATION_WIDTH),
            "parents": torch.zeros(3, RELATION_WIDTH),
            "distances": torch.arange(3),
        },
        "mentions": {
            "vectors": vectors,
            "rows": torch.arange(3),
            "governors": torch.arange(3),
            "pieces": torch.arange(2),
            "spellings": torch.zeros(3, PIECES, dtype=torch.int64),
            "traits": torch.zeros(3, TRAITS),
        },
        "antecedents": {
            "states": torch.zeros(5, STATE_WIDTH),
            "pronouns": torch.arange(3),
            "candidates": torch.zeros(3, SLOTS, dtype=torch.int64),
            "agreements": torch.zeros(3, SLOTS, dtype=torch.int64),
            "namesakes": torch.zeros(3, SLOTS, dtype=torch.int64),
            "features": torch.zeros(3 * SLOTS, PAIR_FEATURES),
            "filled": torch.ones(3, SLOTS),
            "subjects": torch.ones(3, SLOTS),
        },
    }


def _tensors(arrays: dict[str, np.ndarray]) -> Tensors:
    return {name: torch.from_numpy(array) for name, array in arrays.items()}
