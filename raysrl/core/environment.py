"""Settings from environment variables."""

import os

from raysrl.core.errors import RaysrlError


def whole_number_setting(name: str, default: int) -> int:
    value = os.environ.get(name) or str(default)
    if not value.isdecimal():
        raise RaysrlError(f"{name}: {value!r} is not a whole number")
    return int(value)


def sleeping_threads() -> dict[str, str]:
    """The variables that make OpenMP's idle threads sleep, unless the user has chosen a policy."""
    if (policy := os.environ.get("OMP_WAIT_POLICY", "PASSIVE")).upper() != "PASSIVE":
        return {"OMP_WAIT_POLICY": policy}
    return {"OMP_WAIT_POLICY": "PASSIVE", "GOMP_SPINCOUNT": os.environ.get("GOMP_SPINCOUNT", "0")}
