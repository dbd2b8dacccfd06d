"""Joins SPR1's ratings with the Penn Treebank, or SPR2's with Universal Dependencies 1.2."""

import re
from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import cache
from typing import NamedTuple

from raysrl.annotations.corpus.own_files import opened
from raysrl.annotations.formats.columns import TREEBANK_SPELLINGS, FormatError
from raysrl.annotations.formats.conllu import Tree, read_trees
from raysrl.annotations.formats.roles import long_role
from raysrl.annotations.formats.spr import RatedArgument, read_ratings, whole_number
from raysrl.annotations.formats.treebank import Node, PhraseTree, read_phrase_trees
from raysrl.core.annotation import (
    Frame,
    GoldSentence,
    RatedPair,
    argument_over,
    sentence_from_words,
    with_frames,
)
from raysrl.core.errors import RaysrlError
from raysrl.files.storage.compression import split_codec
from raysrl.files.storage.opening import files_in

MAX_TREEBANK_FILE_BYTES = 2**26


class Joined(NamedTuple):
    """The sentences by split, and the line and reason of each rated argument that was left out."""

    splits: dict[str, list[GoldSentence]]
    unjoined: list[tuple[int, str]]


def join_ratings(ratings: str, treebank: str) -> Joined:
    paths = {_plain_name(path): path for path in files_in(treebank)}
    joined = Joined(defaultdict(list), [])
    trees_in = cache(_read_trees)
    with opened(ratings) as stream:
        by_sentence: dict[tuple[str, str], list[RatedArgument]] = defaultdict(list)
        for argument in read_ratings(stream):
            by_sentence[argument.split, argument.sentence].append(argument)
        for (split, _), arguments in by_sentence.items():
            tree = _tree_of(arguments[0], paths, trees_in, treebank)
            gold = (
                _spr1(tree, arguments, joined)
                if isinstance(tree, PhraseTree)
                else _spr2(tree, arguments)
            )
            joined.splits[split] += [gold] * bool(gold.rated_pairs)
    if not any(joined.splits.values()):
        raise RaysrlError(f"{ratings}: holds no ratings that could be joined")
    return joined


def _plain_name(location: str) -> str:
    return split_codec(location.rpartition("/")[2].lower())[0]


def _read_trees(address: str) -> Sequence[Tree | PhraseTree]:
    with opened(address) as stream:
        if _plain_name(address).endswith(".conllu"):
            return list(read_trees(stream))
        if len(content := stream.read(MAX_TREEBANK_FILE_BYTES + 1)) > MAX_TREEBANK_FILE_BYTES:
            raise FormatError(1, f"a file of trees may have {MAX_TREEBANK_FILE_BYTES:,} bytes")
        return list(read_phrase_trees(content.decode("utf-8-sig", "replace")))


def _tree_of(
    argument: RatedArgument,
    paths: dict[str, str],
    trees_in: Callable[[str], Sequence[Tree | PhraseTree]],
    treebank: str,
) -> Tree | PhraseTree:
    like = "0003_21" if argument.is_spr1 else "en-ud-train.conllu 12"
    pattern = r"(\d{4})_(\d{1,6})" if argument.is_spr1 else r"(\S+\.conllu)\s+(\d{1,9})"
    if not (match := re.fullmatch(pattern, argument.sentence.lower())):
        raise FormatError(argument.line, f"Sentence.ID is not like {like}")
    name = f"wsj_{match[1]}.mrg" if argument.is_spr1 else match[1]
    if name not in paths:
        raise FormatError(argument.line, f"needs {name}, which is not in {treebank}")
    trees, index = trees_in(paths[name]), int(match[2]) - (not argument.is_spr1)
    if not 0 <= index < len(trees):
        raise FormatError(argument.line, f"{name} has only {len(trees)} sentences")
    return trees[index]


def _spr2(tree: Tree, arguments: Sequence[RatedArgument]) -> GoldSentence:
    """A sentence of SPR2, which has rated pairs but no PropBank roles, and so no frames."""
    pairs, size = [], len(tree.sentence.tokens)
    for line, _, _, predicate, place, ratings in arguments:
        start, last = (whole_number(cell, "Arg.Tokens", line) for cell in place)
        if predicate >= size or not start <= last < size:
            raise FormatError(line, f"its tokens are not among the sentence's {size}; use UD 1.2")
        pairs.append(
            RatedPair(predicate, tree.head_of(start, last + 1), ratings, (start, last + 1))
        )
    return GoldSentence(
        document=arguments[0].sentence,
        sentence=tree.sentence,
        marks_every_predicate=False,
        rated_pairs=tuple(pairs),
    )


def _spr1(tree: PhraseTree, arguments: Sequence[RatedArgument], joined: Joined) -> GoldSentence:
    """A sentence of SPR1, whose frames have only the arguments that were rated."""
    sentence = sentence_from_words([TREEBANK_SPELLINGS.get(word, word) for word in tree.words])
    frames: dict[int, Frame] = {}
    pairs = []
    for line, _, _, leaf, (position, roleset, number), ratings in arguments:
        predicate = _node_at(tree, f"{leaf}:0", line)
        # A chain of traces has one member with words, which may itself be split.
        chain = (
            [_node_at(tree, p, line) for p in member.split(",")] for member in position.split("*")
        )
        spoken = ([node for node in nodes if node.start < node.end] for nodes in chain)
        nodes = sorted(next(filter(None, spoken), []), key=lambda node: node.start)
        word, role = predicate.start, long_role(f"ARG{number}" if number[:1].isdigit() else number)
        lemma = roleset.rpartition(".")[0]
        frame = frames.get(word) or Frame(predicate=word, lemma=lemma, sense=roleset, kind="verb")
        added = [
            argument_over(sentence, "C-" * bool(index) + role, node.start, node.end, node.head())
            for index, node in enumerate(nodes)
        ]
        covered = [w for span in (*frame.arguments, *added) for w in range(span.start, span.end)]
        if predicate.start == predicate.end or not nodes:
            joined.unjoined.append((line, "its predicate or argument is an empty element"))
        elif len({word, *covered}) <= len(covered):
            joined.unjoined.append((line, "it overlaps its predicate or another argument"))
        else:
            in_order = sorted([*frame.arguments, *added], key=lambda span: span.start)
            frames[word] = replace(frame, arguments=tuple(in_order))
            pairs.append(RatedPair(word, nodes[0].head(), ratings))
    return GoldSentence(
        document=f"wsj_{arguments[0].sentence.partition('_')[0]}",
        sentence=with_frames(sentence, (frames[word] for word in sorted(frames))),
        marks_every_predicate=False,
        rated_pairs=tuple(pairs),
    )


def _node_at(tree: PhraseTree, pointer: str, line: int) -> Node:
    if not (match := re.fullmatch(r"\s*(\d{1,6}):(\d{1,3})\s*", pointer)):
        raise FormatError(line, f"Arg.Pos has {pointer[:40]!r}, which is not like 4:1")
    node = tree.leaves[int(match[1])] if int(match[1]) < len(tree.leaves) else None
    for _ in range(int(match[2])):
        node = node and node.parent
    if node is None:
        raise FormatError(line, f"{pointer} is not in the sentence's tree")
    return node
