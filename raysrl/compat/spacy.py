"""The `raysrl` component for spaCy, which finds this module through an entry point."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from functools import cached_property
from typing import Any

from spacy.language import Language
from spacy.tokens import Doc, Span, SpanGroup, Token
from spacy.util import minibatch

from raysrl.annotations.formats.dictionaries import as_plain, frame_from_dict
from raysrl.api import load
from raysrl.core.annotation import Frame
from raysrl.inference.labeler import Labeler
from raysrl.text.segmenting import segment

__all__: list[str] = []

_GROUP = "raysrl"


class _Component:
    """Frames are kept with a span group, which a DocBin stores even without user data."""

    def __init__(self, settings: dict[str, Any]) -> None:
        self._settings = settings

    def __reduce__(self) -> tuple[Any, ...]:
        return _Component, (self._settings,)

    @cached_property
    def _labeler(self) -> Labeler:
        return load(**self._settings)

    def __call__(self, doc: Doc) -> Doc:
        return next(self.pipe([doc]))

    def pipe(self, docs: Iterable[Doc], batch_size: int = 128) -> Iterator[Doc]:
        for batch in minibatch(docs, batch_size):
            split = list(map(_sentences, batch, _sentence_starts(batch)))
            words = [[token.text for token in tokens] for each in split for tokens in each]
            labelled = iter(self._labeler.label_tokens(words))
            for doc, sentences in zip(batch, split, strict=True):
                frames = [
                    _placed(f, doc, tokens) for tokens in sentences for f in next(labelled).frames
                ]
                spans = [Span(doc, a.start, a.end, a.role) for f in frames for a in f.arguments]
                attrs = {"frames": as_plain(tuple(frames))}
                doc.spans[_GROUP] = SpanGroup(doc, name=_GROUP, attrs=attrs, spans=spans)
                yield doc


def _sentence_starts(docs: Sequence[Doc]) -> list[set[int]]:
    """The offsets of spaCy's sentences in each Doc that has any, and else of ours."""
    starts = [
        {each.start_char for each in doc.sents} if doc.has_annotation("SENT_START") else set()
        for doc in docs
    ]
    for found in segment(["" if own else doc.text for doc, own in zip(docs, starts, strict=True)]):
        offsets = found.starts[found.bounds[:-1]] + found.shifts
        for document, offset in zip(found.documents.tolist(), offsets.tolist(), strict=True):
            starts[document].add(offset)
    return starts


def _sentences(doc: Doc, starts: set[int]) -> list[list[Token]]:
    """Tokens of white space are not words."""
    sentences: list[list[Token]] = [[]]
    for token in doc:
        sentences += [[]] if token.idx in starts else []
        sentences[-1] += [] if token.is_space else [token]
    return list(filter(None, sentences))


def _placed(frame: Frame, doc: Doc, tokens: Sequence[Token]) -> Frame:
    """With its indices and offsets counted in the whole Doc."""
    arguments = tuple(
        replace(
            each,
            start=span.start,
            end=span.end,
            head=None if each.head is None else tokens[each.head].i,
            text=span.text,
            char_start=span.start_char,
            char_end=span.end_char,
        )
        for each in frame.arguments
        for span in [doc[tokens[each.start].i : tokens[each.end - 1].i + 1]]
    )
    particles = tuple(tokens[word].i for word in frame.particles)
    return replace(
        frame, predicate=tokens[frame.predicate].i, particles=particles, arguments=arguments
    )


def _frames_of(doc: Doc, start: int = 0, end: int | None = None) -> tuple[Frame, ...]:
    stored = doc.spans[_GROUP].attrs["frames"] if _GROUP in doc.spans else ()
    places = range(start, len(doc) if end is None else end)
    return tuple(frame_from_dict(frame) for frame in stored if frame["predicate"] in places)


@Language.factory(
    "raysrl",
    default_config={"model": None, "device": "auto", "threads": None},
    assigns=["doc.spans", "doc._.frames", "span._.frames"],
)
def _make(nlp: Language, name: str, model: str | None, device: str, threads: int | None) -> Any:
    return _Component({"model": model, "device": device, "threads": threads})


# An extension of the user's own with this name is left alone.
if not Doc.has_extension("frames"):
    Doc.set_extension("frames", getter=_frames_of)
if not Span.has_extension("frames"):
    Span.set_extension("frames", getter=lambda span: _frames_of(span.doc, span.start, span.end))
