"""Stores as accounts really set them up. A proxy gives the real S3 server AWS's refusals."""

import http.client
import os
import ssl
import stat
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from urllib.parse import parse_qs, urlsplit

import boto3
import pytest
import trustme
from botocore.auth import S3SigV4Auth
from botocore.awsrequest import AWSRequest
from botocore.credentials import Credentials

from raysrl.core.errors import RaysrlError, TryAgainError
from raysrl.files.storage import addresses
from raysrl.files.storage.addresses import store_of
from tests.support.commands import run
from tests.support.silver import STORED_MODEL, jsonl, label, names_in, put, rejects, texts


class Proxy(ThreadingHTTPServer):
    """`refuse` gives a status for a request or None, and `rewrite` maps the server's statuses."""

    def __init__(self, server):
        super().__init__(("127.0.0.1", 0), _Forward)
        self.client, self.upstream = server.client, urlsplit(server.url).netloc
        self.refuse, self.rewrite, self.dropped = lambda request: None, {}, ()
        self.garbles = lambda request: False


class _Forward(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"

    def forward(self):
        body, proxy = self.rfile.read(int(self.headers.get("Content-Length", 0))), self.server
        status, headers, content = proxy.refuse(self), [("Content-Length", "0")], b""
        if status is None:
            headers = {k: v for k, v in self.headers.items() if k not in proxy.dropped}
            for name in "Authorization", "Expect", "X-Amz-Date", "X-Amz-Content-SHA256":
                headers.pop(name, None)
            url = f"http://{proxy.upstream}{self.path}"
            signed = AWSRequest(self.command, url, headers | {"Host": proxy.upstream}, body)
            S3SigV4Auth(Credentials("testkey", "testsecret"), "s3", "us-east-1").add_auth(signed)
            with closing(http.client.HTTPConnection(proxy.upstream)) as upstream:
                upstream.request(self.command, self.path, body, dict(signed.headers))
                answer = upstream.getresponse()
                status, headers, content = answer.status, answer.getheaders(), answer.read()
        self.send_response(proxy.rewrite.get(status, status))
        for name, value in headers:
            if name != "Transfer-Encoding" and (name != "Content-Length" or self.command == "HEAD"):
                self.send_header(name, value)
        if self.command != "HEAD":
            self.send_header("Content-Length", str(len(content)))
        self.end_headers()
        if proxy.garbles(self):
            self.wfile.write(content[: len(content) // 2])
            # A TLS record that is written past the encryption, and so fails its check.
            os.write(self.connection.fileno(), b"\x17\x03\x03\x00\x20" + bytes(32))
            self.close_connection = True
        else:
            self.wfile.write(content)

    do_GET = do_HEAD = do_PUT = do_DELETE = forward

    def log_message(self, *arguments):
        pass


@contextmanager
def in_use(server, scheme, monkeypatch):
    with server:
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        monkeypatch.setenv("AWS_ENDPOINT_URL", f"{scheme}://127.0.0.1:{server.server_port}")
        addresses._s3.cache_clear()
        yield server
        addresses._s3.cache_clear()
        server.shutdown()


@pytest.fixture
def proxy(s3_server, monkeypatch):
    with in_use(Proxy(s3_server), "http", monkeypatch) as server:
        yield server


@pytest.fixture
def tls_proxy(s3_server, monkeypatch, tmp_path):
    authority, context = trustme.CA(), ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    authority.issue_cert("127.0.0.1").configure_cert(context)
    authority.cert_pem.write_to_path(tmp_path / "authority.pem")
    monkeypatch.setenv("AWS_CA_BUNDLE", str(tmp_path / "authority.pem"))
    # Over TLS, botocore would send its checksum in a trailer, which the proxy cannot pass on.
    monkeypatch.setenv("AWS_REQUEST_CHECKSUM_CALCULATION", "when_required")
    server = Proxy(s3_server)
    server.socket = context.wrap_socket(server.socket, server_side=True)
    with in_use(server, "https", monkeypatch):
        yield server


@pytest.mark.integration
def test_a_tls_error_within_a_body_is_no_fault_of_the_file(tls_proxy, s3, tmp_path, monkeypatch):
    def garbles(request):
        return "Range" in request.headers and faults and faults.pop()

    put(f"{s3}/a.jsonl", jsonl("a", 20))
    tls_proxy.garbles, faults, out = garbles, [True] * 2, tmp_path / "out"
    with monkeypatch.context() as patch:
        patch.setenv("RAYSRL_S3_PATIENCE_SECONDS", "0")
        assert label(s3, out, STORED_MODEL).verdict("out", None).exit_code == 75
    assert label(s3, out, STORED_MODEL).verdict("out", None) is None
    assert (len(texts(out)), rejects(out), faults) == (40, [], [])


@pytest.mark.integration
def test_patience_counts_from_the_first_failure(proxy, s3, monkeypatch):
    def slow_and_then_busy(request):
        if faults:
            time.sleep(1.1)
            return faults.pop()

    monkeypatch.setenv("RAYSRL_S3_PATIENCE_SECONDS", "1")
    proxy.refuse, faults = slow_and_then_busy, [503]
    put(f"{s3}/a.txt", "Fog.")
    assert (names_in(s3), faults) == (["a.txt"], [])


def without_credentials(monkeypatch):
    monkeypatch.delenv("AWS_ACCESS_KEY_ID")
    monkeypatch.delenv("AWS_SECRET_ACCESS_KEY")
    addresses._s3.cache_clear()


@pytest.mark.integration
@pytest.mark.parametrize("header", ["If-Match", "If-None-Match"])
def test_a_store_that_ignores_conditions_is_refused(proxy, s3, toy_model, header):
    put("in/a.txt", "Fog.")
    proxy.dropped = [header]
    with pytest.raises(RaysrlError, match=rf"ignores conditional writes \({header}\)"):
        label("in", s3, toy_model)
    assert names_in(s3) == []


@pytest.mark.integration
def test_a_store_without_conditions_is_not_taken_for_an_outage(proxy, s3, toy_model):
    put("in/a.txt", "Fog.")
    proxy.refuse = lambda request: 501 if "If-None-Match" in request.headers else None
    with pytest.raises(RaysrlError, match="lacks conditional requests") as raised:
        label("in", s3, toy_model)
    assert raised.value.exit_code == 1


@pytest.mark.integration
def test_a_role_that_is_limited_to_its_prefixes_can_label(proxy, s3, toy_model):
    def refuse(request):
        url, root = urlsplit(request.path), s3.removeprefix("s3://tests/")
        key = parse_qs(url.query).get("prefix", [url.path.removeprefix("/tests/")])[0]
        readable = (f"{root}/in/",) if request.command in ("GET", "HEAD") else ()
        return None if key.startswith((f"{root}/out/", *readable)) else 403

    put(f"{s3}/in/a.jsonl", jsonl("a", 2))
    put(f"{s3}/secret/a.jsonl", jsonl("a", 2))
    proxy.refuse, proxy.rewrite = refuse, {404: 403}
    for inputs in "in", "in/*.jsonl":
        assert label(f"{s3}/{inputs}", f"{s3}/out", toy_model).totals["sentences"] == 4
    with pytest.raises(RaysrlError, match=r"secret: .*permissions needed"):
        label(f"{s3}/secret", f"{s3}/out", toy_model)


@pytest.mark.integration
def test_a_file_that_may_not_be_read_is_not_taken_for_a_missing_one(proxy, s3):
    put(f"{s3}/a.txt", "Fog.")
    proxy.refuse = lambda request: None if "list-type" in request.path else 403
    for request in store_of(s3).find, store_of(s3).read:
        with pytest.raises(RaysrlError, match="permissions needed"):
            request(f"{s3}/a.txt")


@pytest.mark.integration
def test_a_public_bucket_needs_no_credentials(proxy, s3, toy_model, tmp_path, monkeypatch):
    put(f"{s3}/a.jsonl", jsonl("a", 2))
    without_credentials(monkeypatch)
    assert label(s3, tmp_path / "out", toy_model).totals["sentences"] == 4


@pytest.mark.integration
def test_a_missed_lookup_of_credentials_is_tried_again(proxy, s3, monkeypatch):
    def private(request):
        if "Authorization" not in request.headers:
            refused.append(request.path)
            if len(refused) == appear_after:
                monkeypatch.setenv("AWS_ACCESS_KEY_ID", "testkey")
                monkeypatch.setenv("AWS_SECRET_ACCESS_KEY", "testsecret")
            return 403

    put(f"{s3}/a.txt", "Fog.")
    without_credentials(monkeypatch)
    proxy.refuse, refused, appear_after = private, [], None
    with monkeypatch.context() as patch, pytest.raises(TryAgainError, match="no AWS credentials"):
        patch.setenv("RAYSRL_S3_PATIENCE_SECONDS", "0")
        store_of(s3).read(f"{s3}/a.txt")
    refused, appear_after = [], 2
    assert store_of(s3).read(f"{s3}/a.txt")[0] == b"Fog."


@pytest.mark.integration
def test_a_listing_goes_on_where_an_outage_stopped_it(proxy, s3):
    names = [f"{number:04}" for number in range(1005)]
    with ThreadPoolExecutor(8) as pool:
        bucket, _, root = s3.removeprefix("s3://").partition("/")
        list(pool.map(lambda x: proxy.client.put_object(Bucket=bucket, Key=f"{root}/{x}"), names))
    faults = [503, 500]
    proxy.refuse = lambda r: faults.pop() if faults and "continuation-token" in r.path else None
    assert (names_in(s3), faults) == (names, [])


@pytest.mark.integration
def test_threads_share_one_client(proxy, s3, monkeypatch):
    sessions, real = [], boto3.session.Session
    monkeypatch.setattr(boto3.session, "Session", lambda: sessions.append(1) or real())
    with ThreadPoolExecutor(16) as pool:
        list(pool.map(lambda number: store_of(s3).find(f"{s3}/{number}"), range(16)))
    assert len(sessions) == 1


def test_an_overwritten_file_keeps_its_permissions(tmp_path):
    put(path := tmp_path / "private", "old")
    path.chmod(0o600)
    put(path, "new")
    assert (stat.S_IMODE(path.stat().st_mode), path.read_text()) == (0o600, "new")
    assert names_in(tmp_path) == ["private"]


def test_storage_imports_without_fcntl():
    script = "import sys; sys.modules['fcntl'] = None; from raysrl.files.storage.addresses import *"
    run("python", "-c", f"{script}; store_of('a').write(address_of('a'), b'written')")
    assert Path("a").read_text() == "written"
