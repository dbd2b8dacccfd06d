"""What the segmenter makes of a text, in forms that are easy to compare."""

from itertools import pairwise

from raysrl.core.objects import sentences_of
from raysrl.text.segmenting import segment


def sentences(text, split="auto"):
    return [each for tokens in segment([text], split) for each in sentences_of(tokens)]


def as_read(text, split="auto"):
    """The words that a model reads, with `|` between sentences."""
    return " | ".join(
        " ".join(tokens.forms[form] for form in tokens.form_ids[first:end] if form >= 0)
        for tokens in segment([text], split)
        for first, end in pairwise(tokens.bounds)
    )
