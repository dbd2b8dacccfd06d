"""Which addresses a file, a folder or a glob stands for. This is the only matcher of globs."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from functools import cache

from fsspec.utils import glob_translate

from raysrl.core.errors import RaysrlError
from raysrl.files.storage.addresses import is_s3
from raysrl.silver.manifest import Scope

_WILDCARD = re.compile(r"[*?[]")
_HIDDEN = "_."


def has_wildcard(address: str) -> bool:
    return bool(_WILDCARD.search(address))


def root_of(scope: Scope) -> str:
    """The deepest place that holds everything in the scope."""
    wildcard = _WILDCARD.search(scope.address) if scope.is_glob else None
    if not wildcard:
        return scope.address.rstrip("/")
    root = scope.address[: wildcard.start()].rpartition("/")[0]
    if is_s3(scope.address) and not is_s3(root):
        raise RaysrlError(f"{scope.address}: a bucket's name cannot hold a wildcard")
    return root


def covers(scope: Scope, address: str, *, hidden_too: bool = False) -> bool:
    """Whether the address is in the scope.

    A name that starts with `_` or `.` is hidden, unless the scope itself spells out that start.
    """
    if scope.is_glob:
        return bool(_pattern(scope, hidden_too).fullmatch(address))
    root = root_of(scope)
    rest = address[len(root) :]
    is_hidden = "/_" in rest or "/." in rest
    return f"{address}/".startswith(f"{root}/") and (hidden_too or not is_hidden)


class ScopeIndex:
    """Named scopes, which are searched by an address's folders and not one by one."""

    def __init__(self, scopes: Iterable[tuple[str, Scope]]) -> None:
        self._by_root: dict[str, list[tuple[str, Scope]]] = defaultdict(list)
        for name, scope in scopes:
            self._by_root[root_of(scope)].append((name, scope))

    def names(self, address: str, *, hidden_too: bool = False) -> Iterator[str]:
        """The names of the scopes that cover the address, the deepest first."""
        root, slash = address, "/" * bool(self._by_root)
        while slash:
            for name, scope in self._by_root.get(root, ()):
                if covers(scope, address, hidden_too=hidden_too):
                    yield name
            root, slash, _ = root.rpartition("/")

    def covers(self, address: str, *, hidden_too: bool = False) -> bool:
        return any(self.names(address, hidden_too=hidden_too))


def may_hold(scope: Scope, folder: str) -> bool:
    """Whether a folder below the root is worth listing."""
    for pattern, name in zip(
        _names(scope), folder[len(root_of(scope)) + 1 :].split("/"), strict=False
    ):
        if pattern == "**":
            return True
        if not re.fullmatch(_name_pattern(pattern), name):
            return False
    return True


def _names(scope: Scope) -> list[str]:
    rest = scope.address[len(root_of(scope)) + 1 :]
    return rest.split("/") if rest else []


def _name_pattern(name: str) -> str:
    return str(glob_translate(re.sub(r"\*+", "*", name))).removesuffix(r"\Z")


@cache
def _pattern(scope: Scope, hidden_too: bool) -> re.Pattern[str]:
    visible = "" if hidden_too else f"(?![{_HIDDEN}])"
    any_depth = f"(?:/{visible}[^/]*)*"
    parts = [
        any_depth
        if name == "**"
        else f"/{visible * (name[:1] not in _HIDDEN)}{_name_pattern(name)}"
        for name in _names(scope)
    ]
    return re.compile(re.escape(root_of(scope)) + "".join(parts) + any_depth)
