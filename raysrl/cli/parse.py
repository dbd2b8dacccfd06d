"""`raysrl parse`."""

import io
import json
import os
import sys
from collections.abc import Sequence
from dataclasses import replace
from itertools import chain
from typing import Annotated, Literal

import typer

from raysrl.annotations.corpus.store import lexicon_if_fetched
from raysrl.annotations.formats.catalogue import FormatName, written
from raysrl.api import locate
from raysrl.cli import options
from raysrl.cli.tables import NOT_LABELLED, event_table, frame_table, triple_table
from raysrl.cli.terminal import result_stream, say, show
from raysrl.core.annotation import GoldSentence, Sentence
from raysrl.core.errors import RaysrlError
from raysrl.events import events_by_sentence, has_ratings, triples_by_sentence
from raysrl.events.pages.events import EVENTS_LEGEND, sentence_list
from raysrl.events.pages.markup import page
from raysrl.files.readers.lines import read_whole_text
from raysrl.files.readers.rows import TOO_LONG, Reject
from raysrl.inference.labeler import Labeler, make_predictor

_MOST_SENTENCES_QUOTED = 5


def parse(
    text: Annotated[str | None, typer.Argument(help="Default: standard input.")] = None,
    model: options.Model = None,
    frames: options.Frames = None,
    format: Annotated[
        Literal["table", "events", "triples", "json", "html", FormatName], typer.Option()
    ] = "table",
    split: options.Splitting = "auto",
    device: options.Device = "cpu",
    kind: options.Kinds = None,
    sense: options.Senses = None,
    role: options.Roles = None,
    min_score: options.MinScore = 0,
    min_factuality: options.MinFactuality = None,
    status: options.Statuses = None,
) -> None:
    """Label one text, in this process."""
    selection = options.selection_of(kind, sense, role, min_score, min_factuality, status)
    bundle, fetched = locate(model, frames).load(), lexicon_if_fetched()
    lexicon = {**(fetched or {}), **bundle.lexicon}
    labeler = Labeler(make_predictor(bundle, fetched, device), bundle.digest, lexicon)
    needs_proto_roles = format not in ("events", "triples")
    (document,) = labeler([_read_text(text)], split=split, proto_roles=needs_proto_roles)
    is_rated = has_ratings(document.sentences)
    selection.check_rated(is_rated)
    if format != "table":
        _report_unlabelled(document.sentences)
    if format == "triples":
        triples = triples_by_sentence(document.sentences, lexicon, is_rated, min_score)
        show(triple_table(filter(selection.keeps_triple, chain.from_iterable(triples))))
        return
    if format == "events" or format == "html":
        found = events_by_sentence(document.sentences, lexicon, is_rated, min_score)
        events = [list(filter(selection.keeps, in_sentence)) for in_sentence in found]
        if format == "events":
            show(event_table(event for in_sentence in events for event in in_sentence))
        else:
            drawn = sentence_list(zip(document.sentences, events, strict=True), lexicon)
            print(page("Who did what to whom", [EVENTS_LEGEND, drawn]), end="")
        return
    sentences = tuple(map(selection.apply, document.sentences))
    marks = selection.missing_marks(bundle.spec.abilities.arguments == "spans")
    if format == "json":
        plain = replace(document, sentences=sentences).to_dict()
        print(json.dumps(plain | {"sentences": [row | marks for row in plain["sentences"]]}))
    elif format != "table":
        golds = (GoldSentence(document=document.id, sentence=s, **marks) for s in sentences)
        with result_stream(None) as stream:
            stream.writelines(part.encode() for part in written(golds, format, lexicon))
    elif sentences:
        had_frames = (bool(sentence.frames) for sentence in document.sentences)
        show("\n\n".join(map(frame_table, sentences, had_frames)))


def _report_unlabelled(sentences: Sequence[Sentence]) -> None:
    """Says on standard error which sentences the model did not read."""
    skipped = [sentence.text for sentence in sentences if not sentence.english]
    for text in skipped[:_MOST_SENTENCES_QUOTED]:
        say(f'"{" ".join(text.split())[:60]}" was {NOT_LABELLED}.')
    if len(skipped) > _MOST_SENTENCES_QUOTED:
        say(f"Nor were {len(skipped) - _MOST_SENTENCES_QUOTED:,} more sentences.")


def _read_text(text: str | None) -> str:
    """The argument, or else standard input, once it is known to be text of a size to parse."""
    row = read_whole_text(sys.stdin.buffer if text is None else io.BytesIO(os.fsencode(text)))
    if isinstance(row, Reject):
        reason = f"{TOO_LONG}; use `raysrl label`" if TOO_LONG in row.reason else row.reason
        origin = "standard input" if text is None else "TEXT"
        raise RaysrlError(f"{origin}:{row.position.line}: {reason}")
    return row.text if text is None else text
