"""Real servers on loopback, each ended through its own process ids."""

import os
import socket
import subprocess
import time
import urllib.request
from contextlib import suppress
from pathlib import Path

import boto3
import botocore.config
import psutil


def free_port(paired=False):
    """With `paired`, the port 10,000 higher is free too, as SeaweedFS needs."""
    for port in _CANDIDATE_PORTS:
        with suppress(OSError):
            for each in (port, port + 10_000) if paired else (port,):
                with socket.socket() as probe:
                    probe.bind(("127.0.0.1", each))
            return port
    raise RuntimeError("no free port")


# Above Ray's workers' ports, and with their pairs below those that the kernel hands out.
_CANDIDATE_PORTS = iter(range(20_000 + os.getpid() % 20 * 100, 22_700))


def wait_for(condition, what, seconds=120):
    deadline, last = time.monotonic() + seconds, None
    while time.monotonic() < deadline:
        try:
            if result := condition():
                return result
        except Exception as error:
            last = error
        time.sleep(0.1)
    raise TimeoutError(f"waited {seconds} s for {what}; last error: {last!r}")


def kill_tree(pid):
    with suppress(psutil.NoSuchProcess):
        parent = psutil.Process(pid)
        for process in [parent, *parent.children(recursive=True)]:
            with suppress(psutil.NoSuchProcess):
                process.kill()


class Server:
    def __init__(self, folder, command, is_ready, **env):
        self.folder, self._command, self._is_ready = folder, list(map(str, command)), is_ready
        self._env = env
        self.start()

    def start(self):
        with (self.folder / "server.log").open("a") as log:
            self.process = subprocess.Popen(
                self._command,
                cwd=self._env.get("PWD", self.folder),
                env=os.environ | self._env,
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
            )
        try:
            wait_for(lambda: self.process.poll() is not None or self._is_ready(), self._command[0])
            assert self.process.poll() is None, (self.folder / "server.log").read_text()[-3000:]
        except BaseException:
            self.kill()
            raise

    def kill(self):
        if self.process.poll() is None:
            kill_tree(self.process.pid)
        self.process.wait()

    def __enter__(self):
        return self

    def __exit__(self, *error):
        self.kill()


def answers(url):
    return lambda: urllib.request.urlopen(url, timeout=5).status == 200


class S3Server(Server):
    def __init__(self, folder):
        ports = {name: free_port(paired=True) for name in ("s3", "master", "volume", "filer")}
        self.url = f"http://127.0.0.1:{ports['s3']}"
        config = botocore.config.Config(retries={"total_max_attempts": 1}, read_timeout=20)
        self.client = boto3.client("s3", endpoint_url=self.url, config=config)
        command = [
            *("weed", "server", f"-dir={folder}", "-ip=127.0.0.1", "-ip.bind=127.0.0.1", "-s3"),
            *(f"-{name}.port={port}" for name, port in ports.items()),
            *("-s3.port.iceberg=0", "-master.telemetry=false"),
            *("-master.volumeSizeLimitMB=64", "-volume.max=100"),
        ]
        super().__init__(folder, command, self._can_write)

    def _can_write(self):
        if not self.client.list_buckets()["Buckets"]:
            self.client.create_bucket(Bucket="tests")
        return self.client.put_object(Bucket="tests", Key="ready", Body=b"yes" * 1000)


class RayHead(Server):
    def __init__(self, folder, *options, dashboard=False, **env):
        port, dashboard_port = free_port(), free_port()
        self.address, self.url = f"127.0.0.1:{port}", f"http://127.0.0.1:{dashboard_port}"
        command = [
            *("ray", "start", "--head", "--block", "--node-ip-address=127.0.0.1", f"--port={port}"),
            *(f"--include-dashboard={dashboard}", f"--dashboard-port={dashboard_port}"),
            *(f"--dashboard-agent-listen-port={free_port()}", "--object-store-memory=300000000"),
            *("--min-worker-port=0", "--max-worker-port=0", "--disable-usage-stats", *options),
        ]
        super().__init__(folder, command, lambda: _has_started(folder), PYTHONUNBUFFERED="1", **env)


class RayNode(Server):
    def __init__(self, folder, head, *options, **env):
        command = ["python", Path(__file__).with_name("ray_node.py"), head.address, *options]
        super().__init__(folder, command, lambda: _has_started(folder), PYTHONUNBUFFERED="1", **env)


def _has_started(folder):
    return "Ray runtime started" in (folder / "server.log").read_text()


class MlflowServer(Server):
    def __init__(self, folder, artifacts):
        port = free_port()
        self.url = f"http://127.0.0.1:{port}"
        command = [
            *("mlflow", "server", "--host=127.0.0.1", f"--port={port}", "--workers=1"),
            f"--backend-store-uri=sqlite:///{folder}/mlflow.db",
            f"--artifacts-destination={artifacts}",
        ]
        ready = answers(f"{self.url}/health")
        super().__init__(folder, command, ready, MLFLOW_SERVER_ENABLE_JOB_EXECUTION="false")
