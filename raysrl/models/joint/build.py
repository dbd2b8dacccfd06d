"""An untrained `joint` model, fitted to its lexicon and training data."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import asdict
from pathlib import Path

import torch

from raysrl.annotation import NUMBERED_ROLES, GoldSentence
from raysrl.lexicon import Lexicon, Role, Roleset
from raysrl.models.definition_vectors import encode_definitions
from raysrl.models.encoder import TINY_ENCODER, blank_encoder, describe_encoder, load_encoder
from raysrl.models.joint.config import JointConfig
from raysrl.models.joint.labels import collect_labels
from raysrl.models.joint.network import JointNetwork, TableSizes
from raysrl.models.joint.schema import JointSchema
from raysrl.models.joint.senses import build_inventory

_FREQUENT_SENSE_COUNT = 5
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


def build_model(
    config: JointConfig, lexicon: Lexicon, training: Sequence[GoldSentence], cache: Path
) -> tuple[JointSchema, JointNetwork]:
    encoder = load_encoder(config.encoder)
    labels = collect_labels(training, config.rating_threshold)
    inventory = build_inventory(lexicon, training)
    texts = sorted(
        {_sense_text(roleset) for roleset in lexicon.values()}
        | {_role_text(role) for roleset in lexicon.values() for role in roleset.roles.values()}
    )
    rows = {text: row for row, text in enumerate(texts, 1)}
    counts = Counter(f.sense for gold in training for f in gold.sentence.frames if f.kind)
    frequent = [
        number
        for number, sense in enumerate(inventory.senses)
        if sense and (counts[sense] >= _FREQUENT_SENSE_COUNT or sense not in lexicon)
    ]
    sizes = TableSizes(len(inventory.senses), len(texts) + 1, len(frequent))
    vectors = encode_definitions(
        texts, encoder, config.definition_width, None if config.encoder == TINY_ENCODER else cache
    )

    network = JointNetwork(encoder.module, labels, sizes, config)
    tables = network.roles.definitions
    tables.vectors[1:] = torch.from_numpy(vectors)
    tables.learned_row[frequent] = torch.arange(1, len(frequent) + 1, dtype=torch.int32)
    for number, sense in enumerate(inventory.senses):
        if roleset := lexicon.get(sense or ""):
            tables.of_sense[number] = rows[_sense_text(roleset)]
            for column, label in enumerate(NUMBERED_ROLES):
                if label in roleset.roles:
                    tables.of_roles[number, column] = rows[_role_text(roleset.roles[label])]
    schema = JointSchema(
        config,
        labels,
        inventory,
        encoder.tokenizer_json,
        encoder.unknown_piece,
        describe_encoder(encoder.module),
        asdict(sizes),
    )
    return schema, network


def blank_network(schema: JointSchema) -> JointNetwork:
    """A network of the schema's shape, for weights to be loaded into."""
    sizes = TableSizes(**schema.table_sizes)
    return JointNetwork(blank_encoder(schema.encoder), schema.labels, sizes, schema.config)


def _sense_text(roleset: Roleset) -> str:
    return f"{roleset.id.rpartition('.')[0].replace('_', ' ')}: {roleset.definition}".lower()


def _role_text(role: Role) -> str:
    return f"{_FUNCTION_WORDS.get(role.function, 'other')}: {role.definition}".lower()
