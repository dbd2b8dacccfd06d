"""The errors that users see, and the exit code of each."""


class RaysrlError(Exception):
    """Bad input or settings. The message names the file, line or key, and the cause."""

    exit_code = 1


class RefusedError(RaysrlError):
    """The work was done or judged, and the result fell short of a stated bar."""

    exit_code = 3


class TryAgainError(RaysrlError):
    """Something outside the command stopped it. The same command may succeed later."""

    exit_code = 75


def first_line(error: BaseException) -> str:
    """A library's error, cut down to fit in one of our messages."""
    return (str(error).strip().splitlines() or [type(error).__name__])[0]
