"""From rows of the table, in its latest version, to a batch's columns, and to Sentences."""

from dataclasses import replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from raysrl.core.annotation import FRAME_OUTPUTS, Distributions, Sentence
from raysrl.core.arrow_types import fields_of, list_bounds
from raysrl.core.columns import (
    Arguments,
    Coded,
    Frames,
    Labelled,
    TokenItems,
    Tokens,
    Trees,
    bounds_of,
    owners_of,
)
from raysrl.core.document_outputs import DOCUMENT_OUTPUTS
from raysrl.core.gc_pause import gc_paused
from raysrl.core.objects import sentences_of


@gc_paused()
def sentences_in(table: pa.Table) -> list[Sentence]:
    """A Sentence for each row. `table` needs only the columns that a Sentence has."""
    return sentences_of(*labelled_in(table)) if len(table) else []


def distributions_in(table: pa.Table) -> list[Distributions | None]:
    """The teacher's likeliest answers in each row, or None where none were stored."""
    if "distributions" not in table.column_names:
        return [None] * len(table)
    column = table["distributions"].combine_chunks()
    parts = []
    for lists in column.flatten():
        items = list(zip(*(field.to_pylist() for field in fields_of(lists).values()), strict=True))
        bounds = list_bounds(lists).tolist()
        parts.append(map(items.__getitem__, map(slice, bounds, bounds[1:])))
    rows = zip(column.is_valid().to_pylist(), *parts, strict=True)
    return [Distributions(*row) if is_valid else None for is_valid, *row in rows]


def labelled_in(table: pa.Table) -> Labelled:
    """The rows as a batch, each as a document of its own. It has no cleaned word forms."""
    texts, lists, frames = (table[name].combine_chunks() for name in ("text", "tokens", "frames"))
    token, bounds = fields_of(lists), list_bounds(lists)
    shifts = table["start"].to_numpy() - bounds_of(pc.utf8_length(texts).to_numpy())[:-1]
    starts, ends = (token[name].to_numpy() - shifts[owners_of(bounds)] for name in ("start", "end"))
    tokens = Tokens(
        text="".join(texts.to_pylist()),
        starts=starts,
        ends=ends,
        forms=[""],
        form_ids=np.zeros(len(starts), int),
        bounds=bounds,
        documents=np.arange(len(table)),
        indices=np.zeros(len(table), int),
        shifts=shifts,
        english=table["english"].fill_null(True).to_numpy(),
    )
    outputs = {name: _items(table[name].combine_chunks()) for name in DOCUMENT_OUTPUTS}
    trees = _trees(table["syntax"].combine_chunks(), bounds)
    return Labelled(tokens, replace(_frames(frames), trees=trees), outputs)


def _trees(parses: pa.StructArray, bounds: np.ndarray) -> Trees | None:
    is_parsed = parses.is_valid().to_numpy(zero_copy_only=False)
    if not is_parsed.any():
        return None
    # A token of a sentence with no parse repeats another token's values.
    places = np.maximum(np.cumsum(is_parsed[owners_of(bounds)]) - 1, 0)
    tags, parents, relations = (lists.flatten().take(places) for lists in parses.flatten())
    return Trees(_coded(tags), parents.to_numpy(), _coded(relations), is_parsed)


def _items(lists: pa.ListArray) -> TokenItems:
    fields = {name: v.to_numpy(zero_copy_only=False) for name, v in fields_of(lists).items()}
    return TokenItems(list_bounds(lists), fields)


def _frames(lists: pa.ListArray) -> Frames:
    frame = fields_of(lists)
    return Frames(
        bounds=list_bounds(lists),
        predicates=frame["predicate"].to_numpy(),
        particle_bounds=list_bounds(frame["particles"]),
        particles=frame["particles"].flatten().to_numpy(),
        lemmas=_coded(frame["lemma"]),
        senses=_coded(frame["sense"]),
        kinds=_coded(frame["kind"]),
        definitions=_coded(frame["definition"]),
        scores=frame["score"].to_numpy(),
        argument_bounds=list_bounds(frame["arguments"]),
        arguments=_arguments(fields_of(frame["arguments"])),
        outputs={name: frame[name].to_numpy(zero_copy_only=False) for name in FRAME_OUTPUTS},
    )


def _arguments(argument: dict[str, pa.Array]) -> Arguments:
    absent = pa.nulls(len(argument["role"]))
    roles, ratings = (argument.get(name, absent) for name in ("proto_roles", "proto_ratings"))
    is_rated = roles.is_valid().to_numpy(zero_copy_only=False)
    properties = roles.type.names if is_rated.any() else []

    def rows_of(column: pa.Array) -> np.ndarray | None:
        if column.null_count == len(column):
            return None
        return np.stack([f.to_numpy(zero_copy_only=False)[is_rated] for f in column.flatten()], 1)

    probabilities = rows_of(roles)
    return Arguments(
        roles=_coded(argument["role"]),
        definitions=_coded(argument["definition"]),
        starts=argument["start"].to_numpy(),
        ends=argument["end"].to_numpy(),
        heads=argument["head"].to_numpy(),
        scores=argument["score"].to_numpy(),
        properties=properties,
        is_rated=is_rated,
        proto_roles=np.zeros((0, 0)) if probabilities is None else probabilities,
        proto_ratings=rows_of(ratings),
    )


def _coded(strings: pa.Array) -> Coded:
    encoded = strings.dictionary_encode(null_encoding="encode")
    return Coded(encoded.dictionary.to_pylist(), encoded.indices.to_numpy())
