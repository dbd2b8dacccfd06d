"""PropBank's own release: eight columns, then bracketed spans for each predicate."""

from collections.abc import Iterator
from typing import IO

from raysrl.annotations.formats import conll2012
from raysrl.annotations.formats.columns import ReadSentence
from raysrl.core.annotation import GoldSentence

# It is CoNLL-2012 without word senses, speakers, names and coreference.
_LAYOUT = conll2012.Layout("PropBank's release", before_roles=(), after_roles=(), whole_senses=True)


def read(stream: IO[bytes], name: str) -> Iterator[ReadSentence]:
    return conll2012.read(stream, name, _LAYOUT)


def write(gold: GoldSentence) -> str:
    return conll2012.write(gold, _LAYOUT)
