"""Outputs over whole documents: lists in each Sentence, whose items each describe one token."""

from typing import get_args, get_origin, get_type_hints

from raysrl.core.annotation import Sentence


def document_outputs_of(sentence_class: type) -> dict[str, type]:
    """The class of the items in each of its tuples, other than `tokens` and `frames`.

    An item is a frozen dataclass with slots. It has `token`, and other ints, floats or strings.
    """
    return {
        name: get_args(hint)[0]
        for name, hint in get_type_hints(sentence_class).items()
        if get_origin(hint) is tuple and name not in ("tokens", "frames")
    }


DOCUMENT_OUTPUTS = document_outputs_of(Sentence)
