"""`raysrl parse`."""

import io
import json
import os
import sys
from dataclasses import replace
from typing import Annotated, Literal

import typer

from raysrl.annotation import Argument, Frame, GoldSentence, Sentence
from raysrl.api import locate
from raysrl.cli.options import Device, Frames, Kinds, MinScore, Model, Roles, Senses, selection_of
from raysrl.cli.terminal import aligned, inert, result_stream, show
from raysrl.corpus.store import lexicon_if_fetched
from raysrl.errors import RaysrlError
from raysrl.formats.catalogue import FormatName, written
from raysrl.inference.labeler import Labeler, make_predictor
from raysrl.pages.events import EVENTS_LEGEND, sentence_list
from raysrl.pages.markup import page
from raysrl.readers.lines import read_whole_text
from raysrl.readers.rows import TOO_LONG, Reject


def parse(
    text: Annotated[str | None, typer.Argument(help="Default: standard input.")] = None,
    model: Model = None,
    frames: Frames = None,
    format: Annotated[Literal["table", "json", "html", FormatName], typer.Option()] = "table",
    device: Device = "cpu",
    kind: Kinds = None,
    sense: Senses = None,
    role: Roles = None,
    min_score: MinScore = 0,
) -> None:
    """Label one text, in this process."""
    selection = selection_of(kind, sense, role, min_score)
    bundle = locate(model, frames).load()
    labeler = Labeler(make_predictor(bundle, lexicon_if_fetched(), device), bundle.digest)
    (document,) = labeler([_checked(text)])
    document = replace(document, sentences=tuple(map(selection.apply, document.sentences)))
    if format == "json":
        print(json.dumps(document.to_dict()))
    elif format == "html":
        lexicon = lexicon_if_fetched() or {}
        shown = sentence_list(
            ((s, selection.events(s, 0, lexicon)) for s in document.sentences), lexicon
        )
        print(page("Who did what to whom", [EVENTS_LEGEND, shown]), end="")
    elif format != "table":
        has_spans = bundle.spec.abilities.arguments == "spans"
        golds = (
            GoldSentence(
                document=document.id,
                sentence=sentence,
                marks_every_predicate=not selection,
                marks_spans=has_spans,
            )
            for sentence in document.sentences
        )
        with result_stream(None) as stream:
            stream.writelines(part.encode() for part in written(golds, format))
    elif document.sentences:
        show("\n\n".join(map(_table, document.sentences)))


def _checked(text: str | None) -> str:
    row = read_whole_text(sys.stdin.buffer if text is None else io.BytesIO(os.fsencode(text)))
    if isinstance(row, Reject):
        reason = f"{TOO_LONG}; use `raysrl label`" if TOO_LONG in row.reason else row.reason
        origin = "standard input" if text is None else "TEXT"
        raise RaysrlError(f"{origin}:{row.position.line}: {reason}")
    return row.text if text is None else text


def _table(sentence: Sentence) -> str:
    lines = [_one_line(sentence.text)]
    for frame in sentence.frames:
        lines.append(f"  {_heading(sentence, frame)}")
        rows = [_row(sentence, argument) for argument in frame.arguments]
        lines += [f"    {line}" for line in aligned(rows)]
    return "\n".join(lines if sentence.frames else [*lines, "  (no predicates)"])


def _heading(sentence: Sentence, frame: Frame) -> str:
    words = " ".join(sentence.tokens[i].text for i in (frame.predicate, *frame.particles))
    definition = f": {frame.definition}" if frame.definition else ""
    sense = frame.sense or "no sense"
    return _one_line(f"{words} = {sense}{definition} ({frame.kind}, {frame.score:.2f})")


def _row(sentence: Sentence, argument: Argument) -> list[str]:
    """The head is in brackets, and the proto-roles that probably hold come last."""
    assert argument.head is not None, "predictions have heads"
    head, text = sentence.tokens[argument.head], argument.text
    start, end = head.start - argument.char_start, head.end - argument.char_start
    held = [name for name, chance in (argument.proto_roles or {}).items() if chance >= 0.5]
    cells = [
        argument.role,
        f"{text[:start]}[{head.text}]{text[end:]}",
        f"{argument.score:.2f}",
        argument.definition or "",
        " ".join(f"+{name}" for name in held),
    ]
    return list(map(_one_line, cells))


def _one_line(text: str) -> str:
    return inert(" ".join(text.split()))
