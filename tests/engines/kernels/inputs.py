"""Inputs for the stages that have kernels. Needs no torch."""

import numpy as np
from tokenizers import Tokenizer

from raysrl.models.engine import mirror_of
from raysrl.models.joint.inputs import MARKS

TEXT = (
    "After the storm had passed , the crew that mended the pier said they would want more timber "
    "by Friday , although nobody expected the mill to deliver it before the thaw ."
).split()


def word_inputs(spec, lengths):
    """Windows with these numbers of pieces. Every third piece, and the last, is not picked."""
    tokenizer = Tokenizer.from_str(spec.tokenizer_json)
    tokenizer.no_padding()
    tokenizer.no_truncation()
    first, *pieces, last = tokenizer.encode(" ".join(TEXT * 9)).ids
    ids = np.zeros((len(lengths), max(lengths)), np.int64)
    for row, length in zip(ids, lengths, strict=True):
        row[:length] = [first, *pieces[length % 31 :][: length - 2], last]
    places, ends = np.arange(ids.shape[1]), np.array(lengths)[:, None]
    inputs = {"ids": ids, "picks": np.flatnonzero((places < ends - 1) & (places % 3 > 0))}
    return inputs if len(set(lengths)) == 1 else inputs | {"mask": places < ends}


def role_inputs(spec, vectors, features, lengths):
    """Queries of these lengths. Each depends on its length alone, not on the others."""
    lengths, reach = np.array(lengths), spec.constants.max_offset
    starts = lengths * 7 % (len(vectors) - lengths + 1)
    predicates = starts + lengths // 3
    rows = starts[:, None] + np.minimum(np.arange(lengths.max()), lengths[:, None] - 1)
    offsets = rows - predicates[:, None]
    return {
        "vectors": vectors,
        "features": features,
        "predicates": predicates,
        "senses": lengths * 1009 % len(spec.inventory.senses),
        "rows": rows,
        "positions": (offsets.clip(-reach, reach) + reach) * MARKS + (offsets == 0),
        "mirror": mirror_of(lengths),
    }


def unpadded(outputs, lengths):
    return [each[np.arange(max(lengths)) < np.array(lengths)[:, None]] for each in outputs]
