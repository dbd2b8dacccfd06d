"""What choosing needs to know of each labelled sentence, worked out a table at a time."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from raysrl.silver.selection.minhash import HASHES, hashed, signatures, word_hashes

# `row` counts through the whole output. `predicate` is the sense that the model is least sure of.
CANDIDATE = np.dtype(
    [
        ("row", np.int64),
        ("words", np.int32),
        ("value", np.float32),
        ("predicate", np.uint32),
        ("document", np.uint32),
        ("source", np.uint32),
        ("signature", np.uint16, HASHES),
    ]
)
# The columns and nested fields that a candidate is made from.
CANDIDATE_FIELDS = (
    *("doc_key", "source", "english", "tokens.text"),
    *("frames.sense", "frames.lemma", "frames.score", "frames.arguments.score"),
)
# A word outside the lexicon is likely to be one of the domain's own verbs.
_DOUBT_WITHOUT_SENSE = 0.5
# Phrasal senses are rare in gold data, and are missed more often than their scores say.
_DOUBT_OF_PHRASAL = 0.1
# A prior, so that one doubtful label does not outweigh a sentence full of them.
_PRIOR_ERRORS, _PRIOR_LABELS = 0.2, 3
# Fragments teach little, and run-on text is slow to correct. They come last.
_FEWEST_WORDS, _MOST_WORDS, _VALUE_OF_ODD_LENGTH = 4, 60, 0.01


def candidates_in(table: pa.Table, first_row: int) -> np.ndarray:
    """A CANDIDATE for each English sentence, valued by the share of its labels in doubt."""
    size = len(table)
    tokens, frames = (table[name].combine_chunks() for name in ("tokens", "frames"))
    words = pc.list_value_length(tokens).to_numpy()
    spellings = pc.struct_field(tokens.flatten(), "text").dictionary_encode()
    hashes = word_hashes(spellings.dictionary)[spellings.indices.to_numpy()]

    frame, sentence_of = frames.flatten(), pc.list_parent_indices(frames).to_numpy()
    senses, arguments = frame.field("sense"), frame.field("arguments")
    frame_of = pc.list_parent_indices(arguments).to_numpy()
    is_phrasal = pc.match_substring(senses, "_").fill_null(False)
    errors = (
        (1 - _numbers(frame.field("score")))
        + _DOUBT_WITHOUT_SENSE * _numbers(senses.is_null())
        + _DOUBT_OF_PHRASAL * _numbers(is_phrasal)
        + np.bincount(frame_of, 1 - _numbers(arguments.flatten().field("score")), len(frame))
    )
    labels = np.bincount(sentence_of, 1 + _numbers(pc.list_value_length(arguments)), size)
    value = (np.bincount(sentence_of, errors, size) + _PRIOR_ERRORS) / (labels + _PRIOR_LABELS)

    found = np.zeros(size, CANDIDATE)
    found["row"], found["words"] = first_row + np.arange(size), words
    is_odd = (words < _FEWEST_WORDS) | (words > _MOST_WORDS)
    found["value"] = np.where(is_odd, _VALUE_OF_ODD_LENGTH, 1) * value
    worst_first = np.argsort(-errors, kind="stable")
    sentences, firsts = np.unique(sentence_of[worst_first], return_index=True)
    predicates = _hashes(pc.coalesce(senses, frame.field("lemma")))
    found["predicate"][sentences] = predicates[worst_first[firsts]]
    found["document"], found["source"] = (
        _hashes(table[name].combine_chunks()) for name in ("doc_key", "source")
    )
    found["signature"][words > 0] = signatures(hashes, words[words > 0])
    return found[(words > 0) & table["english"].to_numpy()]


def _numbers(values: pa.Array) -> np.ndarray:
    return np.asarray(values.to_numpy(zero_copy_only=False), np.float64)


def _hashes(strings: pa.Array) -> np.ndarray:
    coded = strings.fill_null("").dictionary_encode()
    return np.asarray(hashed(coded.dictionary)[coded.indices.to_numpy()])
