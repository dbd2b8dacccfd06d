"""`raysrl parse`."""

import io
import json
import os
import sys
from collections.abc import Iterable, Iterator
from itertools import chain, tee
from typing import Annotated, Literal

import typer

from raysrl.annotations.corpus.store import lexicon_if_fetched
from raysrl.annotations.formats.catalogue import FormatName, written
from raysrl.annotations.formats.dictionaries import as_plain
from raysrl.api import locate
from raysrl.cli import options
from raysrl.cli.tables import NOT_LABELLED, event_table, frame_table, triple_table
from raysrl.cli.terminal import result_stream, say, show
from raysrl.core.annotation import GoldSentence, Sentence
from raysrl.core.errors import RaysrlError
from raysrl.core.gc_pause import gc_paused
from raysrl.core.objects import sentences_of
from raysrl.events import events_by_sentence, has_ratings, views_by_sentence
from raysrl.events.pages.events import EVENTS_LEGEND, sentence_list
from raysrl.events.pages.markup import page_parts
from raysrl.events.status.quotations import with_quotations
from raysrl.files.readers.lines import read_whole_text
from raysrl.files.readers.rows import TOO_LONG, Reject
from raysrl.inference.labeler import make_predictor
from raysrl.inference.pipeline import label_texts
from raysrl.models.contract import Predictor
from raysrl.queries.verbs import check_senses, unknown_senses
from raysrl.text.segmenting import Split

_MOST_SENTENCES_QUOTED = 5
_DOCUMENT_ID = "0"
_CHARACTERS_AT_A_TIME = 1_000_000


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
    predictor, text = make_predictor(bundle, fetched, device), _read_text(text)
    sentences = _labelled(predictor, text, split, format not in ("events", "triples"))
    sentences = with_quotations(sentences)
    if format != "table":
        sentences = _reporting_unlabelled(sentences)
    is_rated = "factuality" in bundle.spec.abilities.outputs
    if not is_rated:
        is_rated, sentences = _peek_at_ratings(sentences)
    selection.check_rated(is_rated)
    if unknown_senses(selection.senses, bundle.lexicon):
        # A word of the text that the lexicon lacks still has a frame, under its lemma.
        sentences, copies = tee(sentences)
        used = (frame.sense or frame.lemma for sentence in copies for frame in sentence.frames)
        check_senses(selection.senses, [*bundle.lexicon, *used])
    marks = selection.missing_marks(bundle.spec.abilities.arguments == "spans")
    if format == "table":
        for index, sentence in enumerate(sentences):
            show("\n" * bool(index) + frame_table(selection.apply(sentence), bool(sentence.frames)))
    elif format == "events":
        events = chain.from_iterable(events_by_sentence(sentences, lexicon, is_rated, min_score))
        _show_all(event_table(filter(selection.keeps, events)))
    elif format == "triples":
        views = map(selection.of_views, views_by_sentence(sentences, lexicon, is_rated, min_score))
        _show_all(triple_table(triple for view in views for triple in view.triples))
    elif format == "html":
        sentences, copies = tee(sentences)
        kept = map(selection.of_views, views_by_sentence(copies, lexicon, is_rated, min_score))
        body = chain([EVENTS_LEGEND], sentence_list(zip(sentences, kept, strict=True), lexicon))
        sys.stdout.writelines(page_parts("Who did what to whom", body))
    elif format == "json":
        rows = (as_plain(selection.apply(sentence)) | marks for sentence in sentences)
        sys.stdout.writelines(_json_parts(text, rows))
    else:
        golds = (
            GoldSentence(document=_DOCUMENT_ID, sentence=selection.apply(s), **marks)
            for s in sentences
        )
        with result_stream(None) as stream:
            stream.writelines(part.encode() for part in written(golds, format, lexicon))


def _labelled(
    predictor: Predictor, text: str, split: Split, proto_roles: bool
) -> Iterator[Sentence]:
    """The text's sentences a batch at a time, so that memory does not grow with it."""
    for batch in label_texts(predictor, [text], split, proto_roles=proto_roles):
        with gc_paused():
            sentences = sentences_of(*batch)
        yield from sentences


def _peek_at_ratings(sentences: Iterator[Sentence]) -> tuple[bool, Iterator[Sentence]]:
    sentences, copies = tee(sentences)
    return has_ratings(copies), sentences


def _reporting_unlabelled(sentences: Iterable[Sentence]) -> Iterator[Sentence]:
    """Passes them on, and says on standard error which the model did not read."""
    skipped = 0
    for sentence in sentences:
        skipped += not sentence.english
        if not sentence.english and skipped <= _MOST_SENTENCES_QUOTED:
            say(f'"{" ".join(sentence.text.split())[:60]}" was {NOT_LABELLED}.')
        yield sentence
    if skipped > _MOST_SENTENCES_QUOTED:
        say(f"Nor were {skipped - _MOST_SENTENCES_QUOTED:,} more sentences.")


def _show_all(lines: Iterable[str]) -> None:
    for line in lines:
        show(line)


def _json_parts(text: str, sentences: Iterable[dict[str, object]]) -> Iterator[str]:
    """The JSON of `Document.to_dict`, a sentence at a time."""
    yield f'{{"id": "{_DOCUMENT_ID}", "text": "'
    for start in range(0, len(text), _CHARACTERS_AT_A_TIME):
        yield json.dumps(text[start : start + _CHARACTERS_AT_A_TIME])[1:-1]
    yield '", "sentences": ['
    for index, sentence in enumerate(sentences):
        yield ", " * bool(index) + json.dumps(sentence)
    yield "]}\n"


def _read_text(text: str | None) -> str:
    """The argument, or else standard input, once it is known to be text of a size to parse."""
    row = read_whole_text(sys.stdin.buffer if text is None else io.BytesIO(os.fsencode(text)))
    if isinstance(row, Reject):
        reason = f"{TOO_LONG}; use `raysrl label`" if TOO_LONG in row.reason else row.reason
        origin = "standard input" if text is None else "TEXT"
        raise RaysrlError(f"{origin}:{row.position.line}: {reason}")
    return row.text if text is None else text
