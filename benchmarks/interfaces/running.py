"""Runs a row with one copy of raysrl, in a new process, so that no cache has met its text."""

import json
import os
import secrets
import shlex
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

import psutil
from inputs import Input
from rows import ROWS, Row

HERE = Path(__file__).resolve().parent


class FailedError(Exception):
    """A row's process exited with an error."""


class Measured(NamedTuple):
    """`megabytes` is the peak of its largest process. The rest is only for some rows."""

    wall: float
    cpu: float
    megabytes: float
    words: float | None = None
    printed: str = ""
    fetched: int = 0
    fingerprints: Sequence[int] = ()


class Side:
    """A copy of raysrl, with its model, its corpus, and a folder and a prefix to work in."""

    def __init__(
        self, package: Path, model: str, home: str | None, folder: Path, gold: str, s3: str | None
    ) -> None:
        self._model, self._folder, self._gold, self._s3 = model, folder, gold, s3
        settings = {"PYTHONPATH": str(package), "MLFLOW_TRACKING_URI": f"sqlite:///{folder}/ml.db"}
        self._environment = os.environ | settings | ({"RAYSRL_HOME": home} if home else {})
        self._has_registry = False
        folder.mkdir()

    def gold_texts(self) -> list[str]:
        return list(json.loads(self._run([HERE / "calls.py", "gold", "", self._gold]).printed))

    def measure(self, row: Row, given: Input) -> Measured:
        if row.call:
            (path := self._folder / "texts.json").write_text(json.dumps(given.texts))
            run = self._run([HERE / "calls.py", row.call, self._model, path])
            return run._replace(**json.loads(run.printed.splitlines()[-1]))
        verb, output = row.command.split()[0], f"{self._folder}/{secrets.token_hex(4)}"
        if verb in ("label", "register") and not self._has_registry:
            # Users make MLflow's database once, so that is not timed.
            self._run(["-c", "import mlflow; mlflow.MlflowClient().search_experiments()"])
            self._has_registry = True
        places = {"out": output, "model": self._model, "gold": self._gold}
        if row.on_s3:
            prefix = f"{self._s3}/{secrets.token_hex(4)}"
            places |= {"in": _uploaded(given, f"{prefix}/in"), "out": f"{prefix}/out"}
        elif "{in}" in row.command or "{silver}" in row.command:
            places["in"] = self._written(row.input, given)
        if "{silver}" in row.command:
            places["silver"] = silver = f"{self._folder}/silver-{row.input}"
            if not Path(silver).exists():
                self._command(ROWS[f"label-{row.input}"].command, places | {"out": silver})
        return self._command(row.command, places, given.texts[0] if verb == "parse" else "")

    def _written(self, name: str, given: Input) -> str:
        if not (folder := self._folder / name).exists():
            folder.mkdir()
            for file, text in given.files.items():
                (folder / file).write_text(text, "utf-8")
        return str(folder)

    def _command(self, command: str, places: dict[str, str], stdin: str = "") -> Measured:
        arguments = [word.format_map(places) for word in shlex.split(command)]
        return self._run(["-m", "raysrl", *arguments], stdin, is_command=True)

    def _run(
        self, arguments: list[str | Path], stdin: str = "", is_command: bool = False
    ) -> Measured:
        """A command's output is dropped, and a call's is kept as `printed`."""
        with tempfile.TemporaryFile("w+") as given, tempfile.TemporaryFile("w+") as errors:
            given.write(stdin)
            given.seek(0)
            started = time.perf_counter()
            process = subprocess.Popen(
                [sys.executable, *arguments],
                cwd=self._folder,
                env=self._environment,
                stdin=given,
                stdout=subprocess.DEVNULL if is_command else subprocess.PIPE,
                stderr=errors,
            )
            children = _Children(process.pid)
            output = process.stdout.read().decode() if process.stdout else ""
            _, status, usage = os.wait4(process.pid, 0)
            wall, process.returncode = time.perf_counter() - started, status
            children.stop()
            errors.seek(0)
            complaints = errors.read()
        if status:
            raise FailedError(complaints.strip().rpartition("\n")[2])
        cpu = max(usage.ru_utime + usage.ru_stime, sum(children.cpu.values()))
        megabytes = max(usage.ru_maxrss * 1024, children.most_bytes) / 1e6
        return Measured(wall, cpu, megabytes, printed=output)


class _Children:
    """Samples a process and those below it. Nothing waits for Ray's, so `wait4` misses them."""

    def __init__(self, pid: int) -> None:
        self.cpu, self.most_bytes, self._done = dict[int, float](), 0, threading.Event()
        threading.Thread(target=self._watch, args=[psutil.Process(pid)], daemon=True).start()

    def stop(self) -> None:
        self._done.set()

    def _watch(self, root: psutil.Process) -> None:
        while not self._done.wait(1):
            with suppress(psutil.Error):
                for process in [root, *root.children(recursive=True)]:
                    self.cpu[process.pid] = sum(process.cpu_times()[:2])
                    self.most_bytes = max(self.most_bytes, process.memory_info().rss)


def _uploaded(given: Input, prefix: str) -> str:
    import boto3

    client, (bucket, _, key) = boto3.client("s3"), prefix.removeprefix("s3://").partition("/")

    def put(name: str) -> None:
        client.put_object(Bucket=bucket, Key=f"{key}/{name}", Body=given.files[name].encode())

    with ThreadPoolExecutor(8) as pool:
        list(pool.map(put, given.files))
    return prefix
