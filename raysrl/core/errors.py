"""The errors that users see, and the exit code of each."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager

from raysrl.core.redaction import redacted


class RaysrlError(Exception):
    """Bad input or settings. The message names the file, line or key, and the cause."""

    exit_code = 1

    def __init__(self, message: str = "") -> None:
        # Messages quote addresses, and end in job logs and MLflow's tags.
        super().__init__(redacted(message))


class RefusedError(RaysrlError):
    """The work was done or judged, and the result fell short of a stated bar."""

    exit_code = 3


class TryAgainError(RaysrlError):
    """Something outside the command stopped it. The same command may succeed later."""

    exit_code = 75


def first_line(error: BaseException) -> str:
    """A library's error, cut down to fit in one of our messages."""
    return (str(error).strip().splitlines() or [type(error).__name__])[0]


# What raysrl-lite leaves out, but can use: each import name's package.
_ADD_ONS = {
    "backports": "backports.zstd",
    "boto3": "boto3 tenacity",
    "botocore": "boto3 tenacity",
    "onnxruntime": "onnxruntime",
    "tenacity": "boto3 tenacity",
}


@contextmanager
def naming_missing_packages() -> Iterator[None]:
    """Turns a failed import into an error that says what to install."""
    try:
        yield
    except ModuleNotFoundError as error:
        name = (error.name or "raysrl").partition(".")[0]
        if name == "raysrl":
            raise
        if name in sys.stdlib_module_names:
            raise RaysrlError(f"this needs `{name}`, which Python lacks on this system") from None
        remedy = "install the full package, raysrl: `pip install .` in a clone of its repository"
        if name in _ADD_ONS:
            remedy = f"run `pip install {_ADD_ONS[name]}`, or {remedy}"
        raise RaysrlError(f"this needs {name}, which raysrl-lite leaves out; {remedy}") from None
