"""Keeps the tests, and all that they start, on this machine and out of the user's own files."""

import atexit
import os
import secrets
import shutil
import socket
import sys
import tempfile
from pathlib import Path

import pytest

ROOT = Path(__file__).parent.parent.parent
SCRATCH = Path(tempfile.mkdtemp(prefix="raysrl-"))


def isolate():
    atexit.register(shutil.rmtree, SCRATCH, ignore_errors=True)
    for name in list(os.environ):
        if name.startswith(("AWS_", "RAY", "MLFLOW_")) and not name.startswith("RAYSRL_TEST_"):
            del os.environ[name]
    os.environ.setdefault("HF_HOME", str(Path.home() / ".cache/huggingface"))
    os.environ.setdefault("PIP_CACHE_DIR", str(Path.home() / ".cache/pip"))
    # Without this file in HOME, Ray asks cloud metadata addresses at every start.
    (SCRATCH / "ray_bootstrap_config.yaml").write_text("{}")
    # A port that is held and never listened on. Without an endpoint, a client would call AWS.
    closed = socket.socket()
    closed.bind(("127.0.0.1", 0))
    atexit.register(closed.close)
    os.environ.update(
        HOME=str(SCRATCH),
        PATH=f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}",
        RAYSRL_HOME=str(SCRATCH / "no-corpus"),
        RAYSRL_CORPUS_MIRROR=str(SCRATCH / "no-mirror"),
        AWS_ACCESS_KEY_ID="testkey",
        AWS_SECRET_ACCESS_KEY="testsecret",
        AWS_DEFAULT_REGION="us-east-1",
        AWS_EC2_METADATA_DISABLED="true",
        AWS_ENDPOINT_URL=f"http://127.0.0.1:{closed.getsockname()[1]}",
        RAY_AUTH_TOKEN=secrets.token_hex(32),
        RAY_USAGE_STATS_ENABLED="0",
        RAY_USAGE_STATS_REPORT_URL="disabled",
        RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER="0",
        GLOO_SOCKET_IFNAME="lo0" if sys.platform == "darwin" else "lo",
        MLFLOW_TRACKING_URI=f"sqlite:///{SCRATCH}/mlflow.db",
        MLFLOW_DISABLE_TELEMETRY="true",
        MLFLOW_MODEL_CATALOG_URI="",
        MLFLOW_ALLOW_PICKLE_DESERIALIZATION="false",
        ORT_DISABLE_TELEMETRY="1",
        CHECKPOINT_DISABLE="1",
        # PyTorch's idle threads spin, which makes a toy model many times slower on a busy machine.
        OMP_WAIT_POLICY="PASSIVE",
    )


def need(thing, reason):
    """Skip without it, except in CI, where nothing may be skipped."""
    if not thing:
        (pytest.fail if os.environ.get("RAYSRL_TEST_REQUIRE_ALL") else pytest.skip)(reason)
    return thing
