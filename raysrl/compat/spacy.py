"""The `raysrl` component for spaCy, which finds this module through an entry point."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from functools import cached_property
from itertools import chain
from typing import Any

from spacy.language import Language
from spacy.tokens import Doc, Span, SpanGroup, Token
from spacy.util import minibatch

from raysrl.annotations.formats.dictionaries import as_plain, frame_from_dict
from raysrl.api import load
from raysrl.core.annotation import Frame
from raysrl.core.errors import RaysrlError
from raysrl.inference.labeler import Labeler
from raysrl.text.segmenting import segment

__all__: list[str] = []

_GROUP = "raysrl"
_LABEL_AGAIN = 'label it again with nlp.get_pipe("raysrl")(doc)'


class _Component:
    """Labels Docs. Frames go in a span group, which a DocBin stores even without user data."""

    def __init__(self, settings: dict[str, Any]) -> None:
        self._settings = settings

    def __reduce__(self) -> tuple[type["_Component"], tuple[dict[str, Any]]]:
        return _Component, (self._settings,)

    @cached_property
    def _labeler(self) -> Labeler:
        return load(**self._settings)

    def __call__(self, doc: Doc) -> Doc:
        return next(self.pipe([doc]))

    def pipe(self, docs: Iterable[Doc], batch_size: int = 128) -> Iterator[Doc]:
        for batch in minibatch(docs, batch_size):
            by_doc = list(map(_sentences, batch, _sentence_starts(batch)))
            words = [[token.text for token in tokens] for tokens in chain.from_iterable(by_doc)]
            labelled = iter(self._labeler.label_tokens(words))
            for doc, sentences in zip(batch, by_doc, strict=True):
                frames = [
                    _placed_in_doc(frame, doc, tokens)
                    for tokens in sentences
                    for frame in next(labelled).frames
                ]
                spans = [Span(doc, a.start, a.end, a.role) for f in frames for a in f.arguments]
                attrs = {"frames": as_plain(tuple(frames)), "tokens": len(doc)}
                doc.spans[_GROUP] = SpanGroup(doc, name=_GROUP, attrs=attrs, spans=spans)
                yield doc


def _sentence_starts(docs: Sequence[Doc]) -> list[set[int]]:
    """The offsets at which each Doc's sentences begin: spaCy's if it has any, or else ours."""
    starts = [
        {span.start_char for span in doc.sents} if doc.has_annotation("SENT_START") else set()
        for doc in docs
    ]
    unsplit = ["" if offsets else doc.text for doc, offsets in zip(docs, starts, strict=True)]
    for tokens in segment(unsplit):
        offsets = tokens.starts[tokens.bounds[:-1]] + tokens.shifts
        for document, offset in zip(tokens.documents.tolist(), offsets.tolist(), strict=True):
            starts[document].add(offset)
    return starts


def _sentences(doc: Doc, starts: set[int]) -> list[list[Token]]:
    """The Doc's tokens by sentence, without those that are white space."""
    sentences: list[list[Token]] = [[]]
    for token in doc:
        sentences += [[]] if token.idx in starts else []
        sentences[-1] += [] if token.is_space else [token]
    return list(filter(None, sentences))


def _placed_in_doc(frame: Frame, doc: Doc, tokens: Sequence[Token]) -> Frame:
    """A frame of the sentence `tokens`, with its indices and offsets counted in the whole Doc."""
    arguments = tuple(
        replace(
            argument,
            start=span.start,
            end=span.end,
            head=None if argument.head is None else tokens[argument.head].i,
            text=span.text,
            char_start=span.start_char,
            char_end=span.end_char,
        )
        for argument in frame.arguments
        for span in [doc[tokens[argument.start].i : tokens[argument.end - 1].i + 1]]
    )
    particles = tuple(tokens[word].i for word in frame.particles)
    return replace(
        frame, predicate=tokens[frame.predicate].i, particles=particles, arguments=arguments
    )


def _frames_of(doc: Doc, start: int = 0, end: int | None = None) -> tuple[Frame, ...]:
    """The frames whose predicates lie between two tokens. Raises if the Doc has lost its labels."""
    stored = doc.spans[_GROUP].attrs if _GROUP in doc.spans else {}
    if "frames" not in stored:
        raise RaysrlError(
            "this Doc has not been labelled, or came from Doc.from_docs, Span.as_doc or "
            f"Doc.from_json, which drop frames; {_LABEL_AGAIN}"
        )
    if stored.get("tokens", len(doc)) != len(doc):
        raise RaysrlError(f"this Doc's tokens have changed since it was labelled; {_LABEL_AGAIN}")
    places = range(start, len(doc) if end is None else end)
    return tuple(frame_from_dict(f) for f in stored["frames"] if f["predicate"] in places)


@Language.factory(
    "raysrl",
    default_config={"model": None, "device": "auto", "threads": None},
    assigns=["doc.spans", "doc._.frames", "span._.frames"],
)
def _make(
    nlp: Language, name: str, model: str | None, device: str, threads: int | None
) -> _Component:
    return _Component({"model": model, "device": device, "threads": threads})


# An extension of the user's own with this name is left alone.
if not Doc.has_extension("frames"):
    Doc.set_extension("frames", getter=_frames_of)
if not Span.has_extension("frames"):
    Span.set_extension("frames", getter=lambda span: _frames_of(span.doc, span.start, span.end))
