"""Links from a bundle's digest to its versions, its training run and its parent."""

import json
import re

from mlflow import entities
from mlflow.entities.model_registry import ModelVersion

from raysrl.annotations.corpus.overlap import SeenSentences
from raysrl.inference.bundle import FINGERPRINTS, Bundle
from raysrl.registry.origin import COMMIT_TAG
from raysrl.registry.tracking import Run, mlflow_client
from raysrl.training.lineage import bundled_checksums, lacks_checksums

TRAINING = "raysrl-training"
DIGEST_TAG, CHECKSUMS_TAG = "raysrl.trained_digest", "raysrl.checksums"
_LINKS = ("training_run", "parent", "parent_digest", "data_digest", "code_version", "commit")


def versions_of(digest: str) -> list[ModelVersion]:
    """The registered versions, under any name, that are the bundle with this digest."""
    with mlflow_client() as client:
        found = client.search_model_versions(f"tags.digest = {digest!r}")
    return sorted(found, key=lambda version: (version.name, int(version.version)))


def training_runs_of(digest: str) -> list[entities.Run]:
    """The runs that trained the bundle with this digest, newest first."""
    with mlflow_client() as client:
        # A job and the user's own shell may have different prefixes for their experiments.
        experiments = client.search_experiments(filter_string=f"name LIKE '%{TRAINING}'")
        ids = [experiment.experiment_id for experiment in experiments]
        return list(client.search_runs(ids, f"tags.`{DIGEST_TAG}` = {digest!r}")) if ids else []


def seen_by(bundle: Bundle) -> tuple[SeenSentences, bool]:
    """What it is known to have trained on, and whether that is everything."""
    seen = bundled_checksums(bundle)
    if not lacks_checksums(bundle):
        return seen, True
    for run in training_runs_of(bundle.digest):
        if (stored := Run(run.info.run_id, run.info.artifact_uri).read(FINGERPRINTS)) is not None:
            return seen | SeenSentences(stored), run.data.tags.get(CHECKSUMS_TAG) == "complete"
    return seen, False


def parent_tags(parent_digest: str | None, name: str | None) -> dict[str, str]:
    """The model that a run started from: its digest, and its version, preferably of `name`."""
    if not parent_digest:
        return {}
    versions = sorted(versions_of(parent_digest), key=lambda version: version.name != name)
    return {"parent_digest": parent_digest} | ({"parent": _uri(versions[0])} if versions else {})


def version_tags(bundle: Bundle, name: str) -> dict[str, str]:
    """The tags of a new version of the registered model `name`."""
    provenance = bundle.provenance
    tags = {"digest": bundle.digest, "recipe": json.dumps(provenance.get("recipe"))}
    tags |= {key: provenance[key] for key in ("data_digest", "code_version") if key in provenance}
    if silver := provenance.get("silver"):
        tags["teacher_digests"] = " ".join(output["teacher_digest"] for output in silver)
        tags["silver_digests"] = " ".join(output["digest"] for output in silver)
    for run in training_runs_of(bundle.digest)[:1]:
        tags["training_run"] = run.info.run_id
        if COMMIT_TAG in run.data.tags:
            tags["commit"] = run.data.tags[COMMIT_TAG]
    return tags | parent_tags(provenance.get("started_from"), name)


def model_tags(address: str, digest: str) -> dict[str, str]:
    """Tags for a run that used a model: its version, and what that version was made from."""
    if match := re.fullmatch(r"models:/(.+)/(\d+)", address):
        with mlflow_client() as client:
            versions = [client.get_model_version(*match.groups())]
    elif not (versions := versions_of(digest)):
        return {}
    version = versions[0]
    links = {"version": _uri(version), "training_run": version.run_id}
    links |= {name: version.tags[name] for name in _LINKS if name in version.tags}
    return {f"raysrl.model.{name}": value for name, value in links.items() if value}


def _uri(version: ModelVersion) -> str:
    return f"models:/{version.name}/{version.version}"
