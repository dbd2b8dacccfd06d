"""Recipes: everything that decides a training run, typed, from YAML and overrides."""

import copy
from collections.abc import Container, Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Annotated, Any, Literal

from pydantic import (
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    SerializeAsAny,
    ValidationInfo,
    field_validator,
)

from raysrl.annotations.corpus.splits import check_trainable, held_out_beside, is_split
from raysrl.core.errors import RaysrlError
from raysrl.files.storage.addresses import is_s3, store_of
from raysrl.models.architectures import ARCHITECTURES, DEFAULT_ARCHITECTURE
from raysrl.models.contract import ModelConfig
from raysrl.training.settings import (
    MAX_BYTES,
    find_settings,
    name_from,
    put,
    read_settings,
    split_override,
    validated,
)

BUILT_IN = Path(__file__).parent / "recipes"
_MOST_ANCESTORS = 20
TEXT_KEYS = (
    "start_from",
    "name",
    "dev",
    "storage",
    "output",
    "model.encoder",
    "model.definition_encoder",
)
# These say where and on what a run happens, and what it reports, not what it learns.
_PLACEMENT = {
    *("name", "workers", "gpus_per_worker", "accumulation", "retries"),
    *("storage", "output", "register_as", "predicate_model", "sense_model"),
    *("checkpoint_minutes", "cache_gb", "compare_on"),
}
_MIXES = ("train", "rehearse")


def _listed(value: Any) -> Any:
    return [str(value)] if isinstance(value, str | int) else value or ()


_Names = Annotated[tuple[str, ...], BeforeValidator(_listed)]


class SilverUse(BaseModel):
    """docs/distilling.md describes each field."""

    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)

    data: _Names = ()
    references: dict[str, Annotated[float, Field(gt=0, le=1)]] = {}
    exclude: _Names = ()
    weight: float = Field(default=1, gt=0, le=1000)
    floor: float = Field(default=0.3, ge=0, le=1)
    schedule: Literal["mixed", "first"] = "mixed"
    soft: bool = False


class Recipe(BaseModel):
    """docs/training.md describes each field."""

    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)

    name: str = Field(pattern=r"^\w[\w.-]{0,99}$")
    architecture: str = DEFAULT_ARCHITECTURE
    model: SerializeAsAny[ModelConfig] = Field({}, validate_default=True)
    train: dict[str, Annotated[float, Field(gt=0, le=1)]] = Field({"ewt:train": 1}, min_length=1)
    rehearse: dict[str, Annotated[float, Field(gt=0, le=100)]] = {}
    dev: str | None = "ewt:dev"
    hold_out: float = Field(0.25, gt=0, lt=1)
    compare_on: _Names = ()
    frames: _Names = ()
    silver: SilverUse = SilverUse()
    start_from: str | None = None
    train_only: Annotated[
        tuple[Literal["syntax", "references"], ...], BeforeValidator(_listed)
    ] = ()
    sample: int | None = Field(None, ge=1)
    dev_sample: int | None = Field(None, ge=1)
    predicate_model: str | None = None
    sense_model: str | None = None
    epochs: int = Field(10, ge=1, le=1000)
    max_steps: int | None = Field(None, ge=1)
    max_hours: float | None = Field(None, gt=0)
    eval_steps: int | None = Field(None, ge=1)
    patience: int | None = Field(None, ge=1)
    batch_words: int = Field(600, ge=1)
    batch_examples: int | None = Field(None, ge=1)
    encoder_learning_rate: float = Field(2e-4, ge=0)
    learning_rate: float = Field(1.5e-3, gt=0)
    warmup: float = Field(0.06, ge=0, lt=1)
    schedule: Literal["linear", "constant"] = "linear"
    adam_beta2: float = Field(0.98, gt=0, lt=1)
    weight_decay: float = Field(0.01, ge=0)
    freeze_embeddings: bool = True
    freeze_layers: int = Field(0, ge=0)
    layer_decay: float = Field(1, gt=0, le=1)
    prune: float = Field(0, ge=0, le=0.9)
    prune_heads: float = Field(0, ge=0, le=0.9)
    precision: Literal["auto", "fp32", "bf16"] = "auto"
    seed: int = Field(1, ge=0, lt=2**32)
    workers: int | None = Field(None, ge=1)
    gpus_per_worker: Literal[0, 1] | None = None
    accumulation: int = Field(1, ge=1)
    cache_gb: float = Field(2, ge=0, le=1000)
    checkpoint_minutes: float = Field(5, ge=0)
    retries: int = Field(2, ge=0)
    storage: str = "runs"
    output: str | None = None
    register_as: str | None = Field("raysrl", pattern=r"^\w[\w.-]{0,99}$")

    @field_validator("architecture")
    @classmethod
    def _check_architecture(cls, name: str) -> str:
        if name not in ARCHITECTURES:
            raise ValueError(f"choose from {', '.join(ARCHITECTURES)}")
        return name

    @field_validator("model", mode="before")
    @classmethod
    def _type_model(cls, value: Any, info: ValidationInfo) -> ModelConfig:
        if "architecture" not in info.data:
            return ModelConfig(encoder="")
        return ARCHITECTURES[info.data["architecture"]].config_type.model_validate(value)

    @field_validator(*_MIXES, mode="before")
    @classmethod
    def _show_all_by_default(cls, value: Any) -> Any:
        names = [] if value is None else [value] if isinstance(value, str) else value
        return dict.fromkeys(map(str, names), 1) if isinstance(names, list) else value

    @field_validator("dev", "start_from", "output", mode="before")
    @classmethod
    def _read_null(cls, value: Any) -> Any:
        """Reads "null" as None. These overrides stay text, as a path may look like a number."""
        return None if value == "null" else value

    @field_validator("silver")
    @classmethod
    def _check_student(cls, use: SilverUse, info: ValidationInfo) -> SilverUse:
        students = [name for name, kind in ARCHITECTURES.items() if kind.learns_from_silver]
        if use.data and info.data.get("architecture", DEFAULT_ARCHITECTURE) not in students:
            raise ValueError(f"only a {' or '.join(students)} model learns from silver data")
        return use

    @field_validator("train_only")
    @classmethod
    def _check_start(cls, layers: tuple[str, ...], info: ValidationInfo) -> tuple[str, ...]:
        if layers and not info.data.get("start_from"):
            raise ValueError("needs start_from, whose word vectors it reads")
        if layers and (silver := info.data.get("silver")) and silver.data:
            raise ValueError("learns from silver.references, and not from silver.data")
        return layers

    @field_validator(*_MIXES, "dev")
    @classmethod
    def _check_splits(cls, value: Any) -> Any:
        for name in _listed(value):
            check_trainable(name)
        return value

    def changed(self, change: Mapping[str, Any]) -> "Recipe":
        return _recipe_of(self.name, self.model_dump(mode="json"), [change])

    def learning_settings(self) -> dict[str, Any]:
        return self.model_dump(mode="json", exclude=_PLACEMENT)

    def training_settings(self, *, exclude_defaults: bool = False) -> dict[str, Any]:
        """The settings that decide the weights, and so not those of decoding."""
        left_out: dict[str, Any] = dict.fromkeys(_PLACEMENT, True)
        left_out["model"] = set(self.model.decoding_settings)
        settings = self.model_dump(mode="json", exclude=left_out, exclude_defaults=exclude_defaults)
        return {key: value for key, value in settings.items() if value != {} or key != "model"}

    def identity(self) -> dict[str, Any]:
        """The training settings that differ from their defaults, from which a run is named."""
        return self.training_settings(exclude_defaults=True)

    def decoding(self) -> dict[str, Any]:
        return self.model.model_dump(mode="json", include=set(self.model.decoding_settings))

    def lexicon_sources(self) -> tuple[str, ...]:
        """Where senses are looked up: the user's frames first, and then those of the splits."""
        return (*self.frames, *filter(is_split, sorted({*self.train, *self.rehearse})))

    def sources(self) -> list[str]:
        return [*self._learned_from(), *self.silver.exclude, *self.compare_on]

    def gold_sources(self) -> list[str]:
        """Every split and file whose sentences are read."""
        return [*self.train, *self.rehearse, *_listed(self.dev), *self.compare_on, *self.held_out()]

    def held_out(self) -> list[str]:
        """The splits and files, besides `dev`, whose text is kept out of the silver data."""
        if not (self.silver.data or self.silver.references):
            return []
        return [*held_out_beside(self._learned_from()), *self.silver.exclude]

    def _learned_from(self) -> list[str]:
        return [*self.train, *self.rehearse, *_listed(self.dev), *self.frames]


def load_recipe(name_or_path: str, overrides: Sequence[str] = ()) -> Recipe:
    """A built-in recipe or a YAML file, with overrides such as `model.width=64`."""
    return recipe_with(name_or_path, *(dict([split_override(o, TEXT_KEYS)]) for o in overrides))


def recipe_with(name_or_path: str, *changes: Mapping[str, Any]) -> Recipe:
    """A recipe with `changes`, which map dotted keys to values. Later ones win."""
    with _local_copy(name_or_path) as path:
        settings = {"name": name_from(path), **_with_ancestors(path, _MOST_ANCESTORS)}
    return _recipe_of(name_or_path, settings, changes)


@contextmanager
def _local_copy(name_or_path: str) -> Iterator[Path]:
    """The recipe's file on this machine, downloaded first if it is on S3."""
    if not is_s3(name_or_path):
        yield find_settings(name_or_path, BUILT_IN, "recipe")
        return
    store = store_of(name_or_path)
    if (file := store.find(name_or_path)) is None:
        raise RaysrlError(f"{name_or_path}: no such file")
    with TemporaryDirectory() as folder, store.open(file) as stream:
        path = Path(folder, name_or_path.rpartition("/")[2])
        path.write_bytes(stream.read(MAX_BYTES + 1))
        yield path


def _recipe_of(name: str, settings: dict[str, Any], changes: Sequence[Mapping[str, Any]]) -> Recipe:
    _unset_depth(settings, {key for change in changes for key in change}, "model.")
    for change in changes:
        for key, value in change.items():
            put(settings, key, copy.deepcopy(value), leaves=(*_MIXES, "references"))
    named = str(settings.get("architecture"))
    config = ARCHITECTURES.get(named, ARCHITECTURES[DEFAULT_ARCHITECTURE]).config_type
    inner_keys = [f"model.{field}" for field in config.model_fields]
    inner_keys += [f"silver.{field}" for field in SilverUse.model_fields]
    return validated(Recipe, settings, f"recipe {name}", inner_keys)


def _unset_depth(inherited: dict[str, Any], given: Container[str], prefix: str = "") -> None:
    """Drops the inherited `encoder_layers` if another encoder is named."""
    if f"{prefix}encoder" in given and isinstance(inherited.get("model"), dict):
        inherited["model"].pop("encoder_layers", None)


def _with_ancestors(path: Path, room: int) -> dict[str, Any]:
    settings = read_settings(path, "recipe")
    if (parent := settings.pop("extends", None)) is None:
        return settings
    if not room:
        raise RaysrlError(f"{path}: extends goes round in a circle, or past {_MOST_ANCESTORS} deep")
    inherited = _with_ancestors(
        find_settings(str(parent), BUILT_IN, "recipe", path.parent), room - 1
    )
    inherited.pop("name", None)
    if isinstance(settings.get("model"), dict):
        _unset_depth(inherited, settings["model"])
    for section in ("model", "silver"):
        if all(isinstance(level.get(section), dict) for level in (inherited, settings)):
            settings[section] = inherited[section] | settings[section]
    return inherited | settings
