"""Rearranges a labelled sentence's words, and carries its labels over."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from itertools import accumulate, chain

from raysrl.core.annotation import (
    Distributions,
    Frame,
    GoldSentence,
    GoldSyntax,
    Sentence,
    argument_over,
    sentence_from_words,
    with_frames,
    words_of,
)

# A new sentence's words, each with the place that it had, or None if it is added.
Rewriting = Sequence[tuple[int | None, str]]


def rewritten(gold: GoldSentence, new: Rewriting) -> GoldSentence:
    """The sentence in those words, with their labels. A span's kept words must stay together."""
    sentence = sentence_from_words([word for _, word in new])
    places = {old: place for place, (old, _) in enumerate(new) if old is not None}
    return _Carrier(sentence, places).carry(gold)


def joined(golds: Sequence[GoldSentence]) -> GoldSentence:
    """The sentences run together as one. They must mark the same layers."""
    sentence = sentence_from_words([word for gold in golds for word in words_of(gold.sentence)])
    starts = [0, *accumulate(len(gold.sentence.tokens) for gold in golds)]
    parts = [
        _Carrier(sentence, dict(enumerate(range(start, end)))).carry(gold, with_tree=False)
        for gold, start, end in zip(golds, starts, starts[1:], strict=False)
    ]
    trees = [gold.syntax for gold in golds if gold.syntax]
    stored = [part.distributions for part in parts if part.distributions]
    together = (list(chain(*layer)) for layer in zip(*stored, strict=True))
    return replace(
        parts[0],
        sentence=with_frames(sentence, chain(*(part.sentence.frames for part in parts))),
        rated_pairs=tuple(chain(*(part.rated_pairs for part in parts))),
        syntax=_joined_trees(trees, starts) if len(trees) == len(golds) else None,
        distributions=Distributions(*together) if stored else None,
    )


def _joined_trees(trees: Sequence[GoldSyntax], starts: Sequence[int]) -> GoldSyntax:
    def shifted(pointers: Sequence[tuple[int, ...]]) -> tuple[int, ...]:
        placed = zip(pointers, starts, strict=False) if all(pointers) else ()
        return tuple(word + start * (word >= 0) for words, start in placed for word in words)

    return GoldSyntax(
        tuple(chain(*(tree.tags for tree in trees))),
        shifted([tree.parents for tree in trees]),
        tuple(chain(*(tree.relations for tree in trees))),
        shifted([tree.subjects for tree in trees]),
        shifted([tree.objects for tree in trees]),
    )


class _Carrier:
    def __init__(self, sentence: Sentence, places: dict[int, int]) -> None:
        self._sentence, self._places = sentence, places

    def carry(self, gold: GoldSentence, with_tree: bool = True) -> GoldSentence:
        new = self._places
        frames = [self._frame(frame) for frame in gold.sentence.frames if frame.predicate in new]
        pairs = tuple(
            replace(p, predicate=new[p.predicate], head=new[p.head], span=None)
            for p in gold.rated_pairs
            if p.predicate in new and p.head in new
        )
        return replace(
            gold,
            sentence=with_frames(self._sentence, frames),
            rated_pairs=pairs,
            syntax=self._tree(gold.syntax) if with_tree and gold.syntax else None,
            distributions=gold.distributions and self._distributions(gold.distributions),
        )

    def _kept(self, words: Iterable[int]) -> list[int]:
        return sorted(self._places[word] for word in words if word in self._places)

    def _frame(self, frame: Frame) -> Frame:
        arguments = tuple(
            argument_over(
                self._sentence,
                argument.role,
                kept[0],
                kept[-1] + 1,
                None if argument.head is None else self._places.get(argument.head),
                definition=argument.definition,
                score=argument.score,
                proto_roles=argument.proto_roles,
                proto_ratings=argument.proto_ratings,
            )
            for argument in frame.arguments
            if (kept := self._kept(range(argument.start, argument.end)))
        )
        predicate, particles = self._places[frame.predicate], tuple(self._kept(frame.particles))
        return replace(frame, predicate=predicate, particles=particles, arguments=arguments)

    def _tree(self, tree: GoldSyntax) -> GoldSyntax | None:
        new = self._places | {-1: -1}
        order = sorted(self._places, key=new.__getitem__)
        if len(order) < len(self._sentence.tokens) or any(
            tree.parents[w] not in new for w in order
        ):
            return None
        return GoldSyntax(
            tuple(tree.tags[word] for word in order),
            tuple(new[tree.parents[word]] for word in order),
            tuple(tree.relations[word] for word in order),
            tree.subjects and tuple(new.get(tree.subjects[word], -1) for word in order),
            tree.objects and tuple(new.get(tree.objects[word], -1) for word in order),
        )

    def _distributions(self, stored: Distributions) -> Distributions:
        new = self._places
        return Distributions(
            [(new[word], kind, chance) for word, kind, chance in stored.kinds if word in new],
            [(new[word], sense, chance) for word, sense, chance in stored.senses if word in new],
            [
                (new[word], role, kept[0], kept[-1] + 1, chance)
                for word, role, start, end, chance in stored.spans
                if word in new and (kept := self._kept(range(start, end)))
            ],
        )
