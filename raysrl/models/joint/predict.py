"""Runs `joint`'s stages in turn. Needs no torch."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import islice

import numpy as np

from raysrl.annotations.metrics.counts import Counts
from raysrl.core.annotation import KINDS, Distributions, GoldSentence, Sentence
from raysrl.core.columns import Frames, Words
from raysrl.core.lexicon import Lexicon
from raysrl.core.objects import sentences_of
from raysrl.models.batching.pieces import Windows
from raysrl.models.batching.threads import map_in_threads
from raysrl.models.contract import Arrays, ProtoRoles
from raysrl.models.document_step import DocumentStep, EncodedWords
from raysrl.models.engine import Engine, length_sorted_batches
from raysrl.models.joint.arguments import ArgumentFinder
from raysrl.models.joint.frames import FrameMaker, distributions_of
from raysrl.models.joint.predicates import Predicates, WordTable, find_predicates
from raysrl.models.joint.references.resolving import ReferenceStep
from raysrl.models.joint.spec import JointSpec
from raysrl.models.joint.syntax.parsing import parse
from raysrl.text.segmenting import tokens_of


class JointPredictor:
    def __init__(self, spec: JointSpec, engine: Engine, lexicon: Lexicon | None = None) -> None:
        self.spec, self.engine, self._cutter = spec, engine, spec.piece_cutter()
        self._finder, self._maker = ArgumentFinder(spec, engine), FrameMaker(spec, lexicon)
        self.document_steps: Sequence[DocumentStep] = (
            [ReferenceStep(spec, engine)] if spec.config.references else []
        )

    def label(
        self, words: Words, *, proto_roles: bool = True, distributions: bool = False
    ) -> Frames:
        table = self._encode(words, windows := self._cutter.windows_of(words))
        found = find_predicates(self.spec, self.engine, words, table, None)
        frames = self._frames(words, table, found, proto_roles, distributions)
        encoded = EncodedWords(words, windows, table.vectors, frames.trees)
        features = {step.output: step.features(encoded) for step in self.document_steps}
        return replace(frames, word_features=features)

    def word_vectors(self, words: Words) -> np.ndarray:
        return self._encode(words).vectors

    def predict(
        self, sentences: Sequence[Sentence], predicates: Sequence[Sequence[int]] | None = None
    ) -> list[Sentence]:
        return self._relabel(sentences, predicates, keep_senses=False)

    def complete(self, sentences: Sequence[Sentence]) -> list[Sentence]:
        predicates = [[frame.predicate for frame in sentence.frames] for sentence in sentences]
        return self._relabel(sentences, predicates, keep_senses=True)

    def rate(self, golds: Sequence[GoldSentence]) -> list[list[ProtoRoles]]:
        names, rated = self.spec.labels.properties, dict[int, list[ProtoRoles]]()
        for chunk in self._chunks([gold.sentence for gold in golds]):
            tokens = tokens_of([golds[index].sentence for index in chunk])
            words = Words(tokens.forms, tokens.form_ids, tokens.bounds)
            table, pairs = self._encode(words), [golds[index].rated_pairs for index in chunk]
            given = [[pair.predicate for pair in group] for group in pairs]
            found = find_predicates(self.spec, self.engine, words, table, given)
            heads = np.array([pair.head for group in pairs for pair in group], np.int64)
            ratings = self._finder.rate(table, found.queries, heads + words.bounds[found.sentences])
            answers = (
                ProtoRoles(*(dict(zip(names, row, strict=True)) for row in rows))
                for rows in ratings.tolist()
            )
            rated |= {i: list(islice(answers, len(p))) for i, p in zip(chunk, pairs, strict=True)}
        return [rated.get(index, []) for index in range(len(golds))]

    def distributions(self, sentences: Sequence[Sentence]) -> list[Distributions]:
        """The likely senses and spans of each sentence's predicates, which are given."""
        by_index = dict[int, Distributions]()
        for chunk in self._chunks(sentences):
            tokens = tokens_of(batch := [sentences[index] for index in chunk])
            words = Words(tokens.forms, tokens.form_ids, tokens.bounds)
            table, given = self._encode(words), [[f.predicate for f in s.frames] for s in batch]
            found = find_predicates(self.spec, self.engine, words, table, given)
            frames = self._frames(words, table, found, proto_roles=False, distributions=True)
            by_index.update(zip(chunk, frames.distributions or (), strict=True))
        return [by_index.get(index, Distributions()) for index in range(len(sentences))]

    def diagnose(self, golds: Sequence[GoldSentence]) -> Counts:
        return Counter()

    def _relabel(
        self,
        sentences: Sequence[Sentence],
        predicates: Sequence[Sequence[int]] | None,
        keep_senses: bool,
    ) -> list[Sentence]:
        labelled = list(sentences)

        def label(chunk: list[int]) -> None:
            batch = [sentences[index] for index in chunk]
            tokens = tokens_of(batch)
            words = Words(tokens.forms, tokens.form_ids, tokens.bounds)
            given = None if predicates is None else [predicates[index] for index in chunk]
            senses = [f.sense for s in batch for f in s.frames] if keep_senses else None
            table = self._encode(words)
            found = find_predicates(self.spec, self.engine, words, table, given, senses)
            frames = self._frames(words, table, found, proto_roles=True, distributions=False)
            for index, new in zip(chunk, sentences_of(tokens, frames), strict=True):
                labelled[index] = replace(sentences[index], frames=new.frames, syntax=new.syntax)

        list(map_in_threads(label, self._chunks(sentences), self.engine.threads))
        return labelled

    def _chunks(self, sentences: Sequence[Sentence]) -> Iterator[list[int]]:
        """Groups the indices of sentences of like length, which go through the stages together."""
        indices = [index for index, sentence in enumerate(sentences) if sentence.tokens]
        sizes = [len(sentences[index].tokens) for index in indices]
        for chunk in length_sorted_batches(sizes, self.engine.chunk_pieces):
            yield [indices[place] for place in chunk]

    def _encode(self, words: Words, windows: Windows | None = None) -> WordTable:
        windows, count = windows or self._cutter.windows_of(words), len(words.form_ids)
        widths = self.spec.encoder_width, self.spec.config.feature_width, 1 + len(KINDS)
        table = WordTable(*(np.empty((0, width), np.float32) for width in widths))
        lengths, engine = windows.lengths.tolist(), self.engine
        for batch in length_sorted_batches(lengths, engine.batch_pieces, pads=engine.pads):
            inputs, rows = self._cutter.stack(windows, np.array(batch))
            outputs = engine.run("words", **inputs)
            if not len(table.kinds):
                table = WordTable(*(np.empty_like(o, shape=(count, o.shape[1])) for o in outputs))
            for column, output in zip(table, outputs, strict=True):
                column[rows] = output
        return table

    def _frames(
        self,
        words: Words,
        table: WordTable,
        found: Predicates,
        proto_roles: bool,
        distributions: bool,
    ) -> Frames:
        arguments = self._finder.find(
            words, table, found, proto_roles=proto_roles, distributions=distributions
        )
        stored = None
        if distributions:
            stored = distributions_of(self.spec, words, table, found, arguments.alternatives)
        frames = self._maker.frames(words, found, arguments, self._outputs(table, found), stored)
        if self.spec.config.later_layers:
            return replace(frames, trees=parse(self.engine, words, table.vectors))
        return frames

    def _outputs(self, table: WordTable, found: Predicates) -> Arrays:
        outputs = {}
        senses = [self.spec.inventory.senses[sense] for sense in found.queries.senses.tolist()]
        for name, covered in self.spec.labels.outputs.items():
            kinds, unmarked = covered["kinds"], covered["unmarked_senses"]
            asked = [
                index
                for index, (kind, sense) in enumerate(zip(found.kinds, senses, strict=True))
                if kind in kinds and sense not in unmarked
            ]
            outputs[name] = np.full(len(senses), np.nan)
            if asked:
                vectors = table.vectors[found.queries.predicates[asked]]
                outputs[name][asked] = self.engine.run(name, vectors=vectors)[0]
        return outputs
