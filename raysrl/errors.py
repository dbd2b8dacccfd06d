"""The error that users see."""


class RaysrlError(Exception):
    """Bad input or settings. The message names the file, line or key, and the cause."""


def first_line(error: BaseException) -> str:
    """A library's error, cut down to fit in one of our messages."""
    return (str(error).strip().splitlines() or [type(error).__name__])[0]
