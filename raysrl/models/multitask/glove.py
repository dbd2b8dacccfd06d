"""Word vectors in GloVe's text format: on each line a word, and then its numbers."""

import numpy as np

from raysrl.core.errors import RaysrlError
from raysrl.files.readers.lines import read_text_lines
from raysrl.files.readers.rows import START, Reject, UnreadableError
from raysrl.files.storage.opening import is_file, opened

MAX_NUMBERS = 2**30


def read_glove(location: str) -> tuple[list[str], np.ndarray]:
    if not is_file(location):
        raise RaysrlError(f"model.encoder: {location}: no such GloVe file")
    words: list[str] = []
    vectors: list[np.ndarray] = []
    number = 1
    try:
        with opened(location) as stream:
            for line in read_text_lines(stream, START):
                number = line.position.line
                if isinstance(line, Reject):
                    raise UnreadableError(line.reason)
                cells = list(filter(None, line.text.replace("\t", " ").split(" ")))
                # word2vec's text files begin with their two sizes.
                if words or len(cells) != 2 or not all(map(str.isdecimal, cells)):
                    width = len(vectors[0]) if vectors else len(cells) - 1
                    vectors.append(_vector(cells, width))
                    words.append(" ".join(cells[:-width]))
                    if len(vectors) * width > MAX_NUMBERS:
                        raise UnreadableError(f"a file may have {MAX_NUMBERS:,} numbers")
    except UnreadableError as error:
        raise RaysrlError(f"{location}:{number}: {error}") from None
    if not vectors:
        raise RaysrlError(f"{location}: holds no vectors")
    return words, np.stack(vectors)


def _vector(cells: list[str], width: int) -> np.ndarray:
    """The vector in a line's last cells. A few of GloVe's words have spaces in them."""
    try:
        vector = np.array(cells[-width:], np.float32)
        if 0 < width < len(cells) and (np.abs(vector) <= np.finfo(np.float16).max).all():
            return vector.astype(np.float16)
    except ValueError:
        pass
    raise UnreadableError(f"not a word and then {width or 'some'} numbers, separated by spaces")
