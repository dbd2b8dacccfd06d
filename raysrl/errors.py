"""The error that users see."""


class RaysrlError(Exception):
    """Bad input or settings. The message names the file, line or key, and the cause."""
