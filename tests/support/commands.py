"""Runs the command line as a user does, in a new process or, to save its imports, in this one."""

import io
import json
import logging
import os
import signal
import subprocess
import sys
from contextlib import redirect_stderr, redirect_stdout
from unittest.mock import patch

import pytest

from raysrl.cli.main import main
from tests.support.environment import ROOT


def start(*command, cwd=None, **env):
    return subprocess.Popen(
        list(map(str, command)),
        cwd=cwd,
        env=os.environ | {name: str(value) for name, value in env.items()},
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
    )


def finish(process, code=0):
    """What it printed."""
    try:
        printed = process.communicate(timeout=540)[0]
    finally:
        process.kill()
    assert process.returncode == code, printed
    assert "Traceback" not in printed, printed
    return printed


def run(*command, code=0, **options):
    return finish(start(*command, **options), code)


def submit(head, *arguments, code=0, **env):
    """Run `ray job submit` from the repository. The job gets this test's MLflow, S3 and `env`."""
    shared = ("MLFLOW_TRACKING_URI", "RAYSRL_EXPERIMENT_PREFIX", "AWS_ENDPOINT_URL")
    env = {name: os.environ[name] for name in shared if name in os.environ} | env
    settings = json.dumps({"env_vars": {name: str(value) for name, value in env.items()}})
    options = f"--address={head.url}", f"--runtime-env-json={settings}"
    return run("ray", "job", "submit", *options, *arguments, cwd=ROOT, code=code)


def cli(*arguments, code=0, stdin=b""):
    """Standard output, or standard error if a failure is expected."""
    printed, complaints = cli_streams(*arguments, code=code, stdin=stdin)
    return complaints if code else printed


def cli_streams(*arguments, code=0, stdin=b""):
    """Standard output and standard error."""
    out, err = (io.TextIOWrapper(io.BytesIO(), "utf-8", write_through=True) for _ in range(2))
    on_terminate = signal.getsignal(signal.SIGTERM)
    with (
        redirect_stdout(out),
        redirect_stderr(err),
        patch.object(sys, "stdin", io.TextIOWrapper(io.BytesIO(stdin))),
        patch.object(logging.getLogger("raysrl"), "handlers", []),
        pytest.raises(SystemExit) as stopped,
    ):
        main(list(map(str, arguments)))
    signal.signal(signal.SIGTERM, on_terminate)
    printed, complaints = (each.buffer.getvalue().decode() for each in (out, err))
    assert stopped.value.code == code, printed + complaints
    return printed, complaints
