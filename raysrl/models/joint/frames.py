"""From what the stages found to the columns of a batch's frames. Needs no torch."""

from collections.abc import Mapping
from functools import lru_cache
from itertools import chain

import numpy as np

from raysrl.core.annotation import KINDS, Distributions, Kind
from raysrl.core.columns import Arguments, Coded, Frames, Words, bounds_of, ranges
from raysrl.core.lexicon import Lexicon, find_roleset, role_definition
from raysrl.models.decoding.spans import PARTICLE, Spans
from raysrl.models.joint.arguments import LEAST_STORED, FoundArguments
from raysrl.models.joint.predicates import Predicates, WordTable
from raysrl.models.joint.spec import JointSpec
from raysrl.text.inflection import guess_lemma

_CACHED = 50_000


class FrameMaker:
    """Builds a batch's Frames. The lexicon supplies definitions, and changes no label."""

    def __init__(self, spec: JointSpec, lexicon: Lexicon | None) -> None:
        self._spec, self._lexicon = spec, lexicon
        self._described = lru_cache(_CACHED)(self._describe)
        self._defined = lru_cache(_CACHED)(self._define_role)

    def frames(
        self,
        words: Words,
        found: Predicates,
        arguments: FoundArguments,
        outputs: Mapping[str, np.ndarray],
        distributions: list[Distributions] | None,
    ) -> Frames:
        spec, queries, count = self._spec, found.queries, len(found.kinds)
        firsts, senses = words.bounds[found.sentences], queries.senses.tolist()
        forms = [words.forms[form] for form in words.form_ids[queries.predicates].tolist()]
        for index in np.flatnonzero(found.prefixes).tolist():
            first = words.forms[words.form_ids[queries.predicates[index] - found.prefixes[index]]]
            forms[index] = f"{first}-{forms[index]}"
        described = list(map(self._described, forms, senses, found.kinds))

        is_particle = arguments.spans.roles == spec.labels.roles.index(PARTICLE)
        particles, spans = arguments.spans.take(is_particle), arguments.spans.take(~is_particle)
        sizes, shifts = particles.ends - particles.starts, firsts[spans.rows]
        return Frames(
            bounds_of(np.bincount(found.sentences, minlength=len(words.bounds) - 1)),
            queries.predicates - firsts,
            bounds_of(np.bincount(np.repeat(particles.rows, sizes), minlength=count)),
            ranges(particles.starts - firsts[particles.rows], sizes),
            Coded.of([lemma for lemma, _ in described]),
            Coded.of([spec.inventory.senses[sense] for sense in senses]),
            Coded.of(found.kinds),
            Coded.of([definition for _, definition in described]),
            spec.confidence.frames(found.scores) if spec.confidence else found.scores,
            bounds_of(np.bincount(spans.rows, minlength=count)),
            Arguments(
                Coded(spec.labels.roles, spans.roles),
                self._role_definitions(found, spans),
                spans.starts - shifts,
                spans.ends - shifts,
                spans.heads - shifts,
                spans.scores,
                spec.labels.properties,
                arguments.is_rated[~is_particle],
                arguments.ratings[:, 0],
                arguments.ratings[:, 1],
            ),
            outputs,
            distributions,
        )

    def _describe(self, word: str, sense: int, kind: Kind) -> tuple[str, str | None]:
        """A predicate's lemma, and its sense's definition."""
        inventory = self._spec.inventory
        lemma = inventory.lemma_of(word, sense, kind)
        roleset = find_roleset(self._lexicon or {}, inventory.senses[sense], kind)
        return (
            lemma or guess_lemma(word.lower(), kind in ("verb", "auxiliary")),
            roleset.definition if roleset else None,
        )

    def _role_definitions(self, found: Predicates, spans: Spans) -> Coded:
        if not self._lexicon:
            return Coded([None], np.zeros(len(spans.rows), int))
        kinds = np.fromiter(map(KINDS.index, found.kinds), int, len(found.kinds))
        frames = found.queries.senses * len(KINDS) + kinds
        keys = frames[spans.rows] * len(self._spec.labels.roles) + spans.roles
        distinct, codes = np.unique(keys, return_inverse=True)
        return Coded(list(map(self._defined, distinct.tolist())), codes)

    def _define_role(self, key: int) -> str | None:
        frame, role = divmod(key, len(self._spec.labels.roles))
        sense, kind = divmod(frame, len(KINDS))
        roleset = find_roleset(self._lexicon or {}, self._spec.inventory.senses[sense], KINDS[kind])
        return role_definition(roleset, self._spec.labels.roles[role])


def distributions_of(
    spec: JointSpec, words: Words, table: WordTable, found: Predicates, spans: Spans
) -> list[Distributions]:
    firsts, count = words.bounds.tolist(), len(words.bounds) - 1
    kinds: list[list[tuple[int, str, float]]] = [[] for _ in range(count)]
    senses: list[list[tuple[int, str, float]]] = [[] for _ in range(count)]
    roles: list[list[tuple[int, str, int, int, float]]] = [[] for _ in range(count)]

    chances = np.exp(table.kinds[:, 1:])
    rows, columns = np.nonzero(chances >= LEAST_STORED)
    owners = np.searchsorted(words.bounds, rows, "right") - 1
    for owner, row, kind, chance in zip(
        *(array.tolist() for array in (owners, rows, columns, chances[rows, columns])), strict=True
    ):
        kinds[owner].append((row - firsts[owner], KINDS[kind], chance))

    sentences, predicates = found.sentences.tolist(), found.queries.predicates.tolist()
    indices = np.repeat(np.arange(len(sentences)), list(map(len, found.options))).tolist()
    candidates = chain.from_iterable(found.options)
    for index, candidate, chance in zip(indices, candidates, found.chances.tolist(), strict=True):
        if chance >= LEAST_STORED:
            word = predicates[index] - firsts[sentences[index]]
            name = spec.inventory.senses[candidate.sense] or ""
            senses[sentences[index]].append((word, name, chance))

    for index, role, start, end, _, chance in zip(*(c.tolist() for c in spans), strict=True):
        first, name = firsts[sentences[index]], spec.labels.roles[role]
        span = (predicates[index] - first, name, start - first, end - first, chance)
        roles[sentences[index]].append(span)
    return list(map(Distributions, kinds, senses, roles))
