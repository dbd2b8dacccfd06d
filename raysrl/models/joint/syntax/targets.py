"""Trees to the arrays that the parser learns from."""

from collections.abc import Sequence
from itertools import chain

import numpy as np

from raysrl.core.annotation import Syntax
from raysrl.core.columns import Coded, Trees, bounds_of, owners_of
from raysrl.models.contract import UNKNOWN, Arrays
from raysrl.models.joint.syntax.arcs import distance_buckets, distance_cells
from raysrl.models.joint.syntax.labels import (
    RELATION_CODES,
    RELATIONS,
    TAG_CODES,
    TAGS,
    common_relation,
)
from raysrl.models.joint.syntax.parsing import padded_rows, parent_rows


def coded_trees(parses: Sequence[Syntax]) -> Trees:
    """Their columns, coded as the parser's are. A label that it lacks has the code UNKNOWN."""
    tags = [TAG_CODES.get(tag, UNKNOWN) for parse in parses for tag in parse.tags]
    names = Coded.of([relation for parse in parses for relation in parse.relations])
    codes = [RELATION_CODES.get(common_relation(name or ""), UNKNOWN) for name in names.values]
    return Trees(
        Coded(TAGS, np.array(tags)),
        np.fromiter(chain.from_iterable(parse.parents for parse in parses), np.int64),
        Coded(RELATIONS, np.array(codes)[names.codes]),
        np.ones(len(parses), bool),
    )


def tree_targets(placed: Sequence[tuple[range, Syntax]], capitals: np.ndarray) -> Arrays:
    """What `syntax_loss` reads, from each tree with its rows among the batch's words."""
    words = np.fromiter(chain.from_iterable(rows for rows, _ in placed), np.int64)
    trees, bounds = coded_trees([t for _, t in placed]), bounds_of(len(r) for r, _ in placed)
    rows, is_word = padded_rows(bounds[:-1], np.diff(bounds))
    parents = parent_rows(trees, bounds)
    return {
        "words": words,
        "capitals": capitals[words],
        "rows": rows,
        "cells": distance_cells(rows.shape[1]),
        "tags": trees.tags.codes,
        "parents": np.where(is_word, (parents - bounds[owners_of(bounds)])[rows], UNKNOWN),
        "parent_rows": parents,
        "distances": distance_buckets(parents - np.arange(len(parents))),
        "relations": trees.relations.codes,
    }
