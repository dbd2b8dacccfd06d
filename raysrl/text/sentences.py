"""One text's sentences, as objects."""

from collections.abc import Iterator

from raysrl.core.annotation import Sentence
from raysrl.core.objects import sentences_of
from raysrl.text.segmenting import Split, segment


def split_sentences(text: str, split: Split = "auto") -> Iterator[Sentence]:
    """For many short texts, `segment` is much faster."""
    for tokens in segment([text], split):
        yield from sentences_of(tokens)
