"""Recipes: everything that decides a training run, typed, from YAML and overrides."""

import difflib
from collections.abc import Sequence
from pathlib import Path
from typing import Annotated, Any, Literal

import yaml
from pydantic import BaseModel, ConfigDict, Field, ValidationError, field_validator

from raysrl.corpus.splits import HELD_OUT, SPLITS
from raysrl.errors import RaysrlError, first_line
from raysrl.models.joint.config import JointConfig

_BUILT_IN = Path(__file__).parent / "recipes"
_MAX_BYTES = 100_000
# These say where and on what a run happens, not what it learns.
_PLACEMENT = {
    *("name", "workers", "gpus_per_worker", "accumulation", "retries"),
    *("storage", "output", "register_as"),
}


class Recipe(BaseModel):
    """docs/training.md describes each field."""

    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)

    name: str = Field(pattern=r"^\w[\w.-]{0,99}$")
    model: JointConfig = JointConfig()
    train: dict[str, Annotated[float, Field(gt=0, le=1)]] = Field({"ewt:train": 1}, min_length=1)
    dev: str = "ewt:dev"
    epochs: int = Field(10, ge=1, le=1000)
    max_steps: int | None = Field(None, ge=1)
    batch_words: int = Field(600, ge=1)
    encoder_learning_rate: float = Field(2e-4, ge=0)
    learning_rate: float = Field(1.5e-3, gt=0)
    warmup: float = Field(0.06, ge=0, lt=1)
    weight_decay: float = Field(0.01, ge=0)
    freeze_embeddings: bool = True
    prune: float = Field(0, ge=0, le=0.9)
    precision: Literal["auto", "fp32", "bf16"] = "auto"
    seed: int = Field(1, ge=0, lt=2**32)
    workers: int | None = Field(None, ge=1)
    gpus_per_worker: Literal[0, 1] | None = None
    accumulation: int = Field(1, ge=1)
    retries: int = Field(2, ge=0)
    storage: str = "runs"
    output: str | None = None
    register_as: str | None = Field("raysrl", pattern=r"^\w[\w.-]{0,99}$")

    @field_validator("train", "dev")
    @classmethod
    def _check_splits(cls, value: Any) -> Any:
        for split in [value] if isinstance(value, str) else value:
            if split in HELD_OUT:
                raise ValueError(f"{split} is held out: nothing trains or tunes on it")
            if split not in SPLITS:
                usable = ", ".join(each for each in SPLITS if each not in HELD_OUT)
                raise ValueError(f"no split is called {split}; choose from {usable}")
        return value

    def learning_settings(self) -> dict[str, Any]:
        return self.model_dump(exclude=_PLACEMENT)


def built_in_recipes() -> list[str]:
    return sorted(path.stem for path in _BUILT_IN.glob("*.yaml"))


def load_recipe(name_or_path: str, overrides: Sequence[str] = ()) -> Recipe:
    """A built-in recipe or a YAML file, with overrides such as `model.width=64`."""
    is_built_in = name_or_path in built_in_recipes()
    path = _BUILT_IN / f"{name_or_path}.yaml" if is_built_in else Path(name_or_path)
    if not path.is_file():
        known = ", ".join(built_in_recipes())
        raise RaysrlError(f"{name_or_path}: no such file, and not a built-in recipe ({known})")
    if path.stat().st_size > _MAX_BYTES:
        raise RaysrlError(f"{path}: a recipe may have {_MAX_BYTES:,} bytes at most")
    settings = _parse(path.read_bytes(), str(path))
    if not isinstance(settings, dict):
        raise RaysrlError(f"{path}: a recipe is a list of `key: value` lines")
    settings.setdefault("name", "".join(c if c.isalnum() else "_" for c in path.stem)[:100])
    for override in overrides:
        _apply(settings, override)
    try:
        return Recipe.model_validate(settings)
    except ValidationError as error:
        faults = "; ".join(map(_describe, error.errors()))
        raise RaysrlError(f"recipe {name_or_path}: {faults}") from None


class _RecipeLoader(yaml.SafeLoader):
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
        return yaml.load(text, _RecipeLoader)
    except yaml.MarkedYAMLError as error:
        line = f":{error.problem_mark.line + 1}" if error.problem_mark else ""
        raise RaysrlError(f"{origin}{line}: not valid YAML: {error.problem}") from None
    except RecursionError:
        raise RaysrlError(f"{origin}: nested too deeply") from None
    except (yaml.YAMLError, ValueError) as error:
        raise RaysrlError(f"{origin}: not valid YAML: {first_line(error)}") from None


def _apply(settings: dict[str, Any], override: str) -> None:
    key, equals, value = override.partition("=")
    if not equals:
        raise RaysrlError(f"{override}: an override is KEY=VALUE, such as epochs=3")
    *sections, last = key.split(".")
    for section in sections:
        settings = settings.setdefault(section, {})
        if not isinstance(settings, dict):
            raise RaysrlError(f"{override}: {section} has no keys within it")
    is_text = key in ("name", "storage", "output", "model.encoder")
    settings[last] = value if is_text else _parse(value, override)


def _describe(fault: Any) -> str:
    key = ".".join(map(str, fault["loc"]))
    if fault["type"] != "extra_forbidden":
        return f"{key}: {fault['msg'].removeprefix('Value error, ')}"
    keys = [*Recipe.model_fields, *(f"model.{name}" for name in JointConfig.model_fields)]
    close = [each for each in keys if each == f"model.{key}"] or difflib.get_close_matches(
        key, keys
    )
    return f"{key}: no such key" + (f" (did you mean {close[0]}?)" if close else "")
