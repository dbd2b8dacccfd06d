"""Reads `.frames`, the text that a person corrects. docs/adapting.md describes it."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import IO

from raysrl.annotations.formats.bracket_syntax import HEAD_MARK, WORD, role_named, unescaped
from raysrl.annotations.formats.columns import (
    MAX_SENTENCE_ROWS,
    FormatError,
    ReadSentence,
    text_lines,
)
from raysrl.annotations.formats.roles import PREDICATE_SPANS
from raysrl.core.annotation import (
    KINDS,
    Frame,
    GoldSentence,
    Sentence,
    argument_over,
    sentence_from_words,
    with_frames,
)

UNKNOWN = "?"
# Each note, and the field of GoldSentence that it turns off.
NOTES = {
    "@some predicates": "marks_every_predicate",
    "@some arguments": "marks_every_argument",
    "@heads only": "marks_spans",
}

_BRACKET_OR_WORD = re.compile(rf"\[\s*(?P<label>{WORD})?|\]|(?P<word>{WORD})")
_SENSE = re.compile(r".+\.\w+|.*\\u\{.*")
_EXAMPLE = "stir.01 verb: [ARG0 The cook] [V stirred] [ARG1 it] ."


@dataclass
class _Span:
    role: str
    start: int
    end: int = 0
    head: int | None = None


@dataclass
class _Entry:
    """A sentence, with the frames and notes that have been read below it."""

    line: int
    document: str
    sentence: Sentence
    frames: dict[int, tuple[int, Frame]] = field(default_factory=dict)
    flags: dict[str, bool] = field(default_factory=dict)

    def add(self, frame: Frame, line: int) -> None:
        if (earlier := self.frames.setdefault(frame.predicate, (line, frame))[0]) != line:
            word = self.sentence.tokens[frame.predicate].text[:40]
            raise FormatError(line, f"{word!r} has a frame already, on line {earlier}")

    def finished(self) -> ReadSentence:
        frames = [self.frames[predicate] for predicate in sorted(self.frames)]
        for line, frame in frames if "marks_spans" in self.flags else ():
            if any((a.head, a.end) != (a.start, a.start + 1) for a in frame.arguments):
                raise FormatError(line, "with @heads only, each argument is one word, after a *")
        gold = GoldSentence(
            document=self.document,
            sentence=with_frames(self.sentence, (frame for _, frame in frames)),
            **self.flags,  # type: ignore[arg-type]
        )
        return ReadSentence(gold, [self.line] * len(self.sentence.tokens))


def read(stream: IO[bytes], name: str) -> Iterator[ReadSentence]:
    document, entry = None, None
    for line, text in text_lines(stream):
        if not text or text.startswith("#"):
            continue
        first, *rest = text.split()
        if first.lower() == "@document":
            document = unescaped(" ".join(rest), line)
        elif text.startswith(">"):
            if entry:
                yield entry.finished()
            document_name = f"{name}:{line}" if document is None else document
            entry = _Entry(line, document_name, _sentence(text[1:].split(), line))
        elif entry is None:
            cause = "a sentence starts with >, and comes before its frames; a comment starts with #"
            raise FormatError(line, cause)
        elif text.startswith("@"):
            if (note := " ".join([first, *rest]).lower()) not in NOTES:
                raise FormatError(line, f"{text[:40]!r} is none of @document, {', '.join(NOTES)}")
            entry.flags[NOTES[note]] = False
        else:
            entry.add(_frame(text, line, entry), line)
    if entry:
        yield entry.finished()


def _sentence(words: Sequence[str], line: int) -> Sentence:
    if not 0 < len(words) <= MAX_SENTENCE_ROWS:
        raise FormatError(line, f"a sentence has 1 to {MAX_SENTENCE_ROWS:,} words after its >")
    return sentence_from_words([unescaped(word, line) for word in words])


def _frame(text: str, line: int, entry: _Entry) -> Frame:
    heading, colon, body = text.partition(":")
    if not colon or not 0 < len(fields := heading.split()) <= 3 or re.search(r"(?<!\\)\[", heading):
        cause = f"a frame takes one line, like `{_EXAMPLE}`"
        raise FormatError(line, f"{cause}; a sentence starts with >, and a comment with #")
    sense, kind, lemma = (*fields, UNKNOWN, UNKNOWN)[:3]
    if sense != UNKNOWN and not _SENSE.fullmatch(sense):
        raise FormatError(line, f"{sense[:40]!r} is not a sense such as stir.01, or ? for none")
    if (kind := kind.lower()) not in (*KINDS, UNKNOWN):
        raise FormatError(line, f"{kind[:40]!r} is none of {', '.join(KINDS)} and ?")
    spans = _spans(body, line, entry)
    predicates = [span.start for span in spans if span.role == "V"]
    if len(predicates) != 1:
        cause = f"a frame has one [V predicate], and this has {len(predicates)}"
        raise FormatError(line, f"{cause}; mark a particle as [C-V off]")
    marked = [
        w for span in spans if span.role in PREDICATE_SPANS for w in range(span.start, span.end)
    ]
    return Frame(
        predicate=predicates[0],
        particles=tuple(word for word in marked if word != predicates[0]),
        lemma="" if lemma == UNKNOWN else unescaped(lemma, line),
        sense=None if sense == UNKNOWN else unescaped(sense, line),
        kind=next((known for known in KINDS if known == kind), None),
        arguments=tuple(
            argument_over(entry.sentence, span.role, span.start, span.end, span.head)
            for span in spans
            if span.role not in PREDICATE_SPANS
        ),
    )


def _spans(body: str, line: int, entry: _Entry) -> list[_Span]:
    """A frame's bracketed spans, in order. Only the predicate's words may nest in another span."""
    spans: list[_Span] = []
    opened: list[_Span] = []
    tokens, place = entry.sentence.tokens, 0
    for part in _BRACKET_OR_WORD.finditer(body):
        if word := part["word"]:
            is_head = word.startswith(HEAD_MARK) and word != HEAD_MARK
            _check_word(unescaped(word[is_head:], line), place, line, entry)
            # A * that is left over from a deleted argument means nothing.
            if is_head and opened:
                if opened[0].head is not None:
                    raise FormatError(line, f"{opened[0].role} has two heads; keep one *")
                opened[0].head = place
            place += 1
        elif part[0] == "]":
            if not opened:
                before = f" after {tokens[place - 1].text[:40]!r}" if place else ""
                raise FormatError(line, f"the ]{before} closes nothing; the word is written \\]")
            (span := opened.pop()).end = place
            if span.start == place:
                raise FormatError(line, f"[{span.role}] has no words")
        else:
            role = role_named(part["label"] or "", line)
            if opened and (role not in PREDICATE_SPANS or opened[-1].role in PREDICATE_SPANS):
                raise FormatError(line, f"[{opened[-1].role} is not closed before [{role} opens")
            opened.append(_Span(role, place))
            spans.append(opened[-1])
    if place < len(tokens):
        cause = f"stops before {tokens[place].text[:40]!r} of the sentence on line {entry.line}"
        raise FormatError(line, f"{cause}; a frame repeats its whole sentence, on one line")
    if opened:
        raise FormatError(line, f"[{opened[0].role} is never closed")
    return spans


def _check_word(word: str, place: int, line: int, entry: _Entry) -> None:
    tokens = entry.sentence.tokens
    if place == len(tokens) or word != tokens[place].text:
        wanted = f"has {tokens[place].text[:40]!r}" if place < len(tokens) else "has ended"
        cause = f"has {word[:40]!r} where the sentence on line {entry.line} {wanted}"
        raise FormatError(line, f"{cause}; a frame repeats its sentence word for word")
