"""YAML settings with KEY=VALUE overrides, as recipes and experiments are written."""

import difflib
import re
from collections.abc import Container, Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any, TypeVar

import yaml
from pydantic import BaseModel, ValidationError

from raysrl.core.errors import RaysrlError, first_line

MAX_BYTES = 100_000
_Model = TypeVar("_Model", bound=BaseModel)


def built_in_names(folder: Path) -> list[str]:
    return sorted(path.stem for path in folder.glob("*.yaml"))


def find_settings(name_or_path: str, built_in: Path, what: str, beside: Path = Path()) -> Path:
    """A built-in file in `retired/` is found, since stored files may name it, but not offered."""
    by_name = {path.stem: path for path in built_in.rglob("*.yaml")}
    if not (path := by_name.get(name_or_path, beside / name_or_path)).is_file():
        known = ", ".join(built_in_names(built_in))
        raise RaysrlError(f"{name_or_path}: no such file, and not a built-in {what} ({known})")
    return path


def read_settings(path: Path, what: str) -> dict[str, Any]:
    article = "an" if what[0] in "aeiou" else "a"
    if path.stat().st_size > MAX_BYTES:
        raise RaysrlError(f"{path}: {article} {what} may have {MAX_BYTES:,} bytes at most")
    settings = _parse(path.read_bytes(), str(path))
    if not isinstance(settings, dict):
        raise RaysrlError(f"{path}: {article} {what} is a list of `key: value` lines")
    return settings


def load_settings(name_or_path: str, built_in: Path, what: str) -> dict[str, Any]:
    """A built-in file's settings, or the user's. Their `name` defaults to the file's."""
    path = find_settings(name_or_path, built_in, what)
    return {"name": name_from(path), **read_settings(path, what)}


def name_from(path: Path) -> str:
    return re.sub(r"^-|[^\w-]", "_", path.stem)[:100]


def split_override(override: str, text_keys: Container[str]) -> tuple[str, Any]:
    """The values of `text_keys` stay text, even when they look like numbers."""
    key, equals, value = override.partition("=")
    if not equals:
        raise RaysrlError(f"{override}: an override is KEY=VALUE, such as epochs=3")
    return key, value if key in text_keys else _parse(value, override)


def put(settings: dict[Any, Any], key: str, value: Any, leaves: Container[str] = ()) -> None:
    """Set a dotted key. Within a section among `leaves`, dots are part of the name."""
    section, dot, rest = key.partition(".")
    # YAML reads a key such as 100 as a number.
    name = next((known for known in settings if str(known) == section), section)
    if not dot:
        settings[name] = value
    elif not isinstance(inner := settings.setdefault(name, {}), dict):
        raise RaysrlError(f"{key}: {section} has no keys within it")
    elif section in leaves:
        inner[rest] = value
    else:
        put(inner, rest, value, leaves)


def dotted(settings: Mapping[str, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    """Each value in nested mappings, under its dotted key."""
    for key, value in settings.items():
        if isinstance(value, Mapping):
            yield from dotted(value, f"{prefix}{key}.")
        else:
            yield f"{prefix}{key}", value


def validated(kind: type[_Model], settings: object, title: str, more: Iterable[str] = ()) -> _Model:
    """The typed settings, or an error with each fault. It suggests `kind`'s keys, and `more`."""
    try:
        return kind.model_validate(settings)
    except ValidationError as error:
        keys = [*kind.model_fields, *more]
        faults = "; ".join(_describe(fault, keys) for fault in error.errors())
        raise RaysrlError(f"{title}: {faults}") from None


def _describe(fault: Mapping[str, Any], keys: list[str]) -> str:
    key = ".".join(map(str, fault["loc"]))
    if fault["type"] != "extra_forbidden":
        return f"{key}: {fault['msg'].removeprefix('Value error, ')}".removeprefix(": ")
    within = [known for known in keys if known.endswith(f".{key}")]
    close = within or difflib.get_close_matches(key, keys)
    return f"{key}: no such key" + (f" (did you mean {close[0]}?)" if close else "")


class _StrictLoader(yaml.SafeLoader):
    """Refuses a key given twice, of which YAML would silently keep the last."""

    def construct_mapping(self, node: Any, deep: bool = False) -> Any:
        seen = set()
        for key, _ in node.value:
            if isinstance(key.value, str) and key.value in seen:
                raise yaml.MarkedYAMLError(
                    None, None, f"{key.value} is given twice", key.start_mark
                )
            seen.add(str(key.value))
        return super().construct_mapping(node, deep)


def _parse(text: bytes | str, origin: str) -> Any:
    try:
        return yaml.load(text, _StrictLoader)
    except yaml.MarkedYAMLError as error:
        line = f":{error.problem_mark.line + 1}" if error.problem_mark else ""
        raise RaysrlError(f"{origin}{line}: not valid YAML: {error.problem}") from None
    except RecursionError:
        raise RaysrlError(f"{origin}: nested too deeply") from None
    except (yaml.YAMLError, ValueError) as error:
        raise RaysrlError(f"{origin}: not valid YAML: {first_line(error)}") from None
