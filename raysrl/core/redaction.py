"""Hides the passwords and tokens that an address may hold."""

import re

# `user:password@`, where the password may have any characters, or a bare `token@`.
_USER_INFO = re.compile(r"(?<=://)(?:[^\s/:]*:\S*|[^\s/]+)@")
_SECRET_PARAMETER = re.compile(
    r"([?&;][\w-]*(?:password|passwd|pwd|token|secret|key|credential|signature|sig)=)[^\s&;'\"]+",
    re.IGNORECASE,
)


def redacted(text: str) -> str:
    """The text, with `***` for the credentials of each address in it."""
    return _SECRET_PARAMETER.sub(r"\1***", _USER_INFO.sub("***@", text))
