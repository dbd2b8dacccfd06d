"""Settings from environment variables."""

import os

from raysrl.core.errors import RaysrlError


def whole_number_setting(name: str, default: int) -> int:
    value = os.environ.get(name) or str(default)
    if not value.isdecimal():
        raise RaysrlError(f"{name}: {value!r} is not a whole number")
    return int(value)
