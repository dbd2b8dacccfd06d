"""Sentences with given frames, written briefly."""

import re

from raysrl import Document
from raysrl.core.annotation import Frame, Sentence, Token, argument_over, with_frames
from raysrl.document import document_with

_TOKEN = re.compile(r"[DM]r\.|\w+(?=n['’]t)|n['’]t|['’](?:s|ll|d)\b|\w+|\S")


def frame(word, sense, *roles, kind="verb", **fields):
    """Each role is `LABEL words`. `*` goes before the head, if that is not the last word."""
    return word, sense, roles, {"kind": kind, **fields}


def auxiliary(word, sense):
    return frame(word, sense, kind="auxiliary")


def sentence(text, *frames, start=100):
    tokens = tuple(Token(m[0], start + m.start(), start + m.end()) for m in _TOKEN.finditer(text))
    bare = Sentence(text, start, start + len(text), tokens)
    words = [token.text for token in tokens]

    def argument(role):
        label, phrase = role.split(" ", 1)
        label, _, score = label.partition("@")
        its_words = _TOKEN.findall(phrase.replace("*", ""))
        size = len(its_words)
        first = next(i for i in range(len(words)) if words[i : i + size] == its_words)
        head = len(_TOKEN.findall(phrase.partition("*")[0])) if "*" in phrase else size - 1
        return argument_over(
            bare, label, first, first + size, first + head, score=float(score or 1)
        )

    def made(word, sense, roles, fields):
        word, *particles = map(words.index, word.split())
        fields = {"lemma": re.split(r"[._]", sense or "")[0], **fields}
        arguments = tuple(sorted(map(argument, roles), key=lambda each: each.start))
        return Frame(
            predicate=word, particles=tuple(particles), sense=sense, arguments=arguments, **fields
        )

    return with_frames(bare, (made(*each) for each in frames))


def document(text, *frames, lexicon=None) -> Document:
    return document_with("d", text, (sentence(text, *frames, start=0),), lexicon or {})
