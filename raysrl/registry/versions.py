"""The versions of a registered model, and which of them is the champion."""

import json
import re
import tempfile
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from mlflow.artifacts import download_artifacts
from mlflow.entities import model_registry
from mlflow.exceptions import MlflowException

from raysrl.core.errors import RaysrlError
from raysrl.inference.bundle import CARD, Bundle, StoredBundle
from raysrl.registry.lineage import version_tags, versions_of
from raysrl.registry.pyfunc import BUNDLE_FOLDER, MODEL_FOLDER
from raysrl.registry.tracking import Run, mlflow_client, registry_uri, storable, tracking_uri

CHAMPION = "champion"
_CHAMPIONS_TAG, _REMEMBERED_CHAMPIONS = "raysrl.champions", 200
_ROLLED_BACK_TAG = "raysrl.rolled_back"
_URI = re.compile(r"models:/([^/@]+)(?:/(\d{1,9}|latest)|@([\w-]+))")


def locate_version(uri: str) -> StoredBundle:
    match = _URI.fullmatch(uri)
    if not match:
        raise RaysrlError(f"{uri}: expected models:/NAME/VERSION or models:/NAME@ALIAS")
    model = RegisteredModel(match[1])
    version = model.resolve(match[2]) if match[2] else model.aliased(match[3])
    if version is None:
        remedy = "; `raysrl promote VERSION` makes one" * (match[3] == CHAMPION)
        raise RaysrlError(f"{uri}: no version has that alias{remedy}")
    return model.locate(version)


@dataclass(frozen=True)
class RegisteredModel:
    name: str

    def __post_init__(self) -> None:
        if (registry_uri() or "").startswith("databricks-uc"):
            raise RaysrlError(
                "MLFLOW_REGISTRY_URI: Unity Catalog cannot hold raysrl's tags; "
                "name an open-source MLflow"
            )

    def uri(self, version: int) -> str:
        return f"models:/{self.name}/{version}"

    def add_version(self, run: Run, bundle: Bundle) -> int:
        """Register the model that `run` logged."""
        tags = {tag: storable(value) for tag, value in version_tags(bundle, self.name).items()}
        card = storable(bundle.files.get(CARD, b"").decode(errors="replace"))
        with mlflow_client() as client:
            try:
                client.create_registered_model(self.name)
            except MlflowException as error:
                if error.error_code != "RESOURCE_ALREADY_EXISTS":
                    raise
            source = f"{run.artifact_uri}/{MODEL_FOLDER}"
            created = client.create_model_version(self.name, source, run.id, tags, description=card)
        return int(created.version)

    def versions_of(self, digest: str) -> list[int]:
        """The versions that are the bundle with this digest, oldest first."""
        return [int(found.version) for found in versions_of(digest) if found.name == self.name]

    def resolve(self, version: str) -> int:
        """From a number, `latest` or this model's `models:/` address."""
        wanted = version.removeprefix(f"models:/{self.name}/")
        known = self.versions()
        if wanted == "latest" and known:
            return known[-1]
        if wanted not in map(str, known):
            newest = f"the latest is {known[-1]}" if known else "it has none"
            raise RaysrlError(f"models:/{self.name} has no version {wanted}; {newest}")
        return int(wanted)

    def versions(self) -> list[int]:
        self._details()
        found: list[int] = []
        token = None
        with mlflow_client() as client:
            while True:
                page = client.search_model_versions(f"name = {self.name!r}", page_token=token)
                found += [int(entry.version) for entry in page]
                if not (token := page.token):
                    return sorted(found)

    def aliased(self, alias: str) -> int | None:
        version = self._details().aliases.get(alias)
        return None if version is None else int(version)

    def locate(self, version: int) -> StoredBundle:
        with mlflow_client() as client:
            root = client.get_model_version_download_uri(self.name, str(version))

        def read(name: str) -> bytes:
            try:
                with tempfile.TemporaryDirectory() as folder, mlflow_client():
                    uri = f"{root}/{BUNDLE_FOLDER}/{name}"
                    path = download_artifacts(
                        uri,
                        dst_path=folder,
                        tracking_uri=tracking_uri(),
                        registry_uri=registry_uri(),
                    )
                    return Path(path).read_bytes()
            except RaysrlError as error:
                raise type(error)(f"{self.uri(version)}/{name}: {error}") from None

        return StoredBundle(self.uri(version), read)

    def tag(self, version: int, tags: Mapping[str, str]) -> None:
        with mlflow_client() as client:
            for key, value in tags.items():
                client.set_model_version_tag(self.name, str(version), key, storable(value))

    def was_rolled_back(self, digest: str) -> int | None:
        """A version of this bundle that was rolled back, and has not been the champion since."""
        ours = [found for found in versions_of(digest) if found.name == self.name]
        return next((int(v.version) for v in ours if v.tags.get(_ROLLED_BACK_TAG) == "true"), None)

    def mark_rolled_back(self, version: int) -> None:
        self.tag(version, {_ROLLED_BACK_TAG: "true"})

    def clear_rolled_back(self, digest: str) -> None:
        while version := self.was_rolled_back(digest):
            self.tag(version, {_ROLLED_BACK_TAG: "false"})

    def earlier_champions(self) -> list[int]:
        """Oldest first. An alias that was moved by hand counts as one more promotion."""
        current, known = self.aliased(CHAMPION), self.versions()
        recorded = json.loads(self._details().tags.get(_CHAMPIONS_TAG, "[]"))
        champions = [version for version in recorded if version in known]
        while champions and champions[-1] == current:
            champions.pop()
        return champions

    def record_champions(self, champions: list[int]) -> None:
        recorded = json.dumps(champions[-_REMEMBERED_CHAMPIONS:])
        with mlflow_client() as client:
            client.set_registered_model_tag(self.name, _CHAMPIONS_TAG, recorded)

    def set_champion(self, version: int) -> None:
        with mlflow_client() as client:
            client.set_registered_model_alias(self.name, CHAMPION, str(version))

    def _details(self) -> model_registry.RegisteredModel:
        with mlflow_client() as client:
            try:
                return client.get_registered_model(self.name)
            except MlflowException as error:
                if error.error_code != "RESOURCE_DOES_NOT_EXIST":
                    raise
        setting = "MLFLOW_REGISTRY_URI" if registry_uri() else "MLFLOW_TRACKING_URI"
        raise RaysrlError(
            f"models:/{self.name} is not registered; check {setting}, "
            "or run `raysrl train` or `raysrl register`"
        )
