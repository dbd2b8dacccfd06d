"""Output for people. Results go to standard output, and everything else to standard error."""

import re
import sys
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import IO, TextIO

from raysrl.core.redaction import redacted
from raysrl.files.storage.addresses import address_of, store_of

# Control characters and direction overrides would let users' text redraw the terminal.
_UNSAFE = re.compile("[\x00-\x09\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")
_WIDEST_ALIGNED = 48


class RedactingStream:
    """A text stream that hides the passwords in addresses, whichever library writes them."""

    def __init__(self, stream: TextIO) -> None:
        self._stream = stream

    def write(self, text: str) -> int:
        self._stream.write(redacted(text))
        return len(text)

    def __getattr__(self, name: str) -> object:
        return getattr(self._stream, name)


def inert(text: str, keep: str = "") -> str:
    """The text with its control characters escaped, but for those in `keep`."""
    return _UNSAFE.sub(
        lambda match: match[0] if match[0] in keep else match[0].encode("unicode_escape").decode(),
        text,
    )


def say(text: str) -> None:
    """Print progress or a complaint."""
    print(inert(text), file=sys.stderr, flush=True)


def show(text: str) -> None:
    """Print a result."""
    print(inert(text))


@contextmanager
def result_stream(location: str | None) -> Iterator[IO[bytes]]:
    """A stream to standard output, or to a file that appears only once it is whole."""
    if location is None and not sys.stdout.isatty():
        yield sys.stdout.buffer
        sys.stdout.buffer.flush()
        return
    if location is not None and (Path(location).is_fifo() or Path(location).is_char_device()):
        # A device, such as /dev/stdout, must be written to and not replaced.
        with Path(location).open("wb") as device:
            yield device
        return
    address = address_of(location) if location is not None else None
    with tempfile.TemporaryDirectory() as folder:
        with (path := Path(folder, "result")).open("wb") as stream:
            yield stream
        if address:
            store_of(address).upload(path, address)
        else:
            with path.open(encoding="utf-8-sig") as lines:
                sys.stdout.writelines(inert(line, keep="\t") for line in lines)


def aligned(rows: Sequence[Sequence[str]], *, numbers: bool = False) -> list[str]:
    """Lines with their cells in columns. With `numbers`, all but the first align right."""
    widths = [min(max(map(len, column)), _WIDEST_ALIGNED) for column in zip(*rows, strict=True)]
    return [
        "  ".join(
            cell.rjust(width) if numbers and index else cell.ljust(width)
            for index, (cell, width) in enumerate(zip(row, widths, strict=True))
        ).rstrip()
        for row in rows
    ]
