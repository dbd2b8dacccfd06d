"""Who started this process, as which Ray job, and from which commit."""

import json
import os
from functools import cache
from pathlib import Path

from mlflow.tracking.context.registry import resolve_tags
from mlflow.utils.git_utils import get_git_commit

COMMIT_TAG, USER_TAG, RAY_JOB_TAG = "mlflow.source.git.commit", "mlflow.user", "raysrl.ray_job"


def origin_tags() -> dict[str, str]:
    """MLflow's own tags of a run's origin, and the id that `ray job submit` gave the job."""
    tags: dict[str, str] = resolve_tags()
    if commit := os.environ.get("RAYSRL_COMMIT") or _package_commit():
        tags[COMMIT_TAG] = commit
    job = json.loads(os.environ.get("RAY_JOB_CONFIG_JSON_ENV_VAR", "{}")).get("metadata", {})
    if "job_submission_id" in job:
        tags[RAY_JOB_TAG] = job["job_submission_id"]
    # A job runs as the head's user, so only its metadata can say who submitted it.
    if "user" in job:
        tags[USER_TAG] = job["user"]
    return tags


def is_temporary(path: Path) -> bool:
    """Whether it is in a job's uploaded working folder, which Ray deletes afterwards."""
    return "/runtime_resources/working_dir_files/" in str(path)


@cache
def _package_commit() -> str | None:
    commit: str | None = get_git_commit(str(Path(__file__).parent))
    return commit
