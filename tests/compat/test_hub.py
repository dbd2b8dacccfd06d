import hashlib
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import pytest

from tests.support.commands import run


@pytest.mark.integration
def test_a_bundle_loads_from_one_commit_of_a_hub_repository(toy_model, tmp_path):
    commit, asked = "c" * 40, []

    class Hub(BaseHTTPRequestHandler):
        def do_HEAD(self):
            asked.append(self.path)
            file = toy_model / self.path.rpartition("/")[2]
            is_there = self.path.startswith("/team/srl/resolve/") and file.is_file()
            content = file.read_bytes() if is_there else b""
            self.send_response(200 if is_there else 404)
            headers = {"X-Repo-Commit": commit, "ETag": hashlib.sha256(content).hexdigest()}
            headers = headers if is_there else {"X-Error-Code": "RepoNotFound"}
            for name, value in (headers | {"Content-Length": len(content)}).items():
                self.send_header(name, str(value))
            self.end_headers()
            return content

        def do_GET(self):
            self.wfile.write(self.do_HEAD())

    with ThreadingHTTPServer(("127.0.0.1", 0), Hub) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        env = {"HF_ENDPOINT": f"http://127.0.0.1:{server.server_port}", "HF_HOME": tmp_path / "hf"}
        env |= {"HF_HUB_CACHE": tmp_path / "hf/hub", "HF_HUB_DISABLE_TELEMETRY": 1}
        parse = ["raysrl", "parse", "The nurse lifted the lamp.", "--model"]
        assert "lift.01" in run(*parse, "team/srl", **env)
        revisions = {
            path.split("/")[4] for path in asked if "manifest" not in path and "/resolve/" in path
        }
        assert revisions == {commit}
        assert "no such folder, and the Hugging Face Hub says" in run(
            *parse, "hf://team/x", code=1, **env
        )
        Path("team").mkdir()
        assert "team/srl/manifest.json: missing" in run(*parse, "team/srl", code=1, **env)
        server.shutdown()
