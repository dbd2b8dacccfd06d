"""Storage in S3, which waits out short outages."""

import http.client
import io
import logging
import ssl
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any, TypeVar

import boto3
import boto3.exceptions
import botocore.config
import botocore.exceptions as aws
import tenacity
import urllib3.exceptions
from botocore.client import BaseClient

from raysrl.core.environment import whole_number_setting
from raysrl.core.errors import RaysrlError, TryAgainError, first_line
from raysrl.files.storage.store import FileChangedError, SeekableReader, StoredFile

_T = TypeVar("_T")
_PATIENCE_SECONDS = 120
# Most users with no credentials have none to find, so they are told within seconds.
_CREDENTIAL_LOOKUPS = 5
_BLOCK_BYTES = 2**20
_PASSING_ERRORS = (
    aws.ConnectionError,
    aws.HTTPClientError,
    aws.IncompleteReadError,
    aws.CredentialRetrievalError,
    aws.MetadataRetrievalError,
    aws.FlexibleChecksumError,
    boto3.exceptions.RetriesExceededError,
    # While a body is being read, botocore lets most faults of the connection through as they are.
    urllib3.exceptions.HTTPError,
    http.client.HTTPException,
    ssl.SSLError,
    ConnectionError,
    TimeoutError,
)
_PASSING_CODES = ("RequestTimeout", "ConditionalRequestConflict", "SlowDown")


class _MissingError(RaysrlError):
    pass


class _DeniedError(RaysrlError):
    pass


class _UnsignedDeniedError(TryAgainError):
    pass


class _OutageError(Exception):
    pass


class _NoCredentialsError(_OutageError):
    pass


class S3Store:
    """Without credentials its requests are unsigned, which a public bucket accepts."""

    def __init__(self) -> None:
        self._connection: tuple[BaseClient, bool] | None = None
        self._connecting = threading.Lock()

    def find(self, address: str) -> StoredFile | None:
        if not _place(address)["Key"]:
            return None
        head = self._unless_missing(address, lambda: self._call("head_object", address))
        # Some servers answer for a folder too.
        if head is None or "directory" in head.get("ContentType", ""):
            return None
        return StoredFile(address, head["ContentLength"], head["ETag"])

    def walk(
        self,
        folder: str,
        enter: Callable[[str], bool] = lambda _: True,
        on_broken_link: Callable[[str], None] = lambda _: None,
    ) -> Iterator[StoredFile]:
        bucket, key = _place(folder).values()
        query = {"Bucket": bucket, "Prefix": f"{key}/" if key else ""}
        while True:
            page = self._patiently(folder, lambda client: client.list_objects_v2(**query))
            for entry in page.get("Contents", ()):
                if not entry["Key"].endswith("/"):
                    yield StoredFile(f"s3://{bucket}/{entry['Key']}", entry["Size"], entry["ETag"])
            if not page["IsTruncated"]:
                return
            query["ContinuationToken"] = page["NextContinuationToken"]

    def identity(self, address: str) -> str:
        return address

    def open(self, file: StoredFile, may_grow: bool = False) -> io.BufferedReader:
        def read_range(start: int, end: int) -> bytes:
            wanted = f"bytes={start}-{end - 1}"
            return self._get(file.address, Range=wanted, IfMatch=file.version)[0]

        block = min(file.size + 1, _BLOCK_BYTES)
        return io.BufferedReader(_RangeReader(file.size, read_range), block)

    def read(self, address: str) -> tuple[bytes, str] | None:
        return self._unless_missing(address, lambda: self._get(address))

    def swap(self, address: str, content: bytes, tag: str | None) -> str | None:
        condition = {"IfNoneMatch": "*"} if tag is None else {"IfMatch": tag}
        try:
            return str(self._call("put_object", address, Body=content, **condition)["ETag"])
        except (FileChangedError, _MissingError):
            # The write may be our own, from an attempt whose answer was lost.
            current = self.read(address)
            return current[1] if current and current[0] == content else None

    def write(self, address: str, content: bytes) -> None:
        self._call("put_object", address, Body=content)

    def upload(self, path: Path, address: str) -> None:
        def send(client: BaseClient) -> None:
            with path.open("rb") as stream:
                client.upload_fileobj(stream, **_place(address))

        self._patiently(address, send)

    def move(self, source: str, target: str) -> None:
        self._patiently(source, lambda client: client.copy(_place(source), **_place(target)))
        self.delete(source)

    def delete(self, address: str) -> None:
        self._call("delete_object", address)

    def _call(self, operation: str, address: str, **options: object) -> dict[str, Any]:
        return self._patiently(
            address, lambda client: getattr(client, operation)(**_place(address), **options)
        )

    def _get(self, address: str, **options: str) -> tuple[bytes, str]:
        def get(client: BaseClient) -> tuple[bytes, str]:
            response = client.get_object(**_place(address), **options)
            return response["Body"].read(), response["ETag"]

        return self._patiently(address, get)

    def _unless_missing(self, address: str, request: Callable[[], _T]) -> _T | None:
        try:
            return request()
        except _MissingError:
            return None
        except (_DeniedError, _UnsignedDeniedError):
            # A role that may list only a prefix is told 403 for a missing key. A listing knows.
            bucket, key = _place(address).values()
            for prefix in (key, f"{key}/"):
                listed = partial(_first_key, bucket=bucket, prefix=prefix)
                with suppress(_DeniedError, _UnsignedDeniedError):
                    if self._patiently(address, listed, lookups=1) == key:
                        break
                    return None
            raise

    def _patiently(
        self, address: str, request: Callable[[BaseClient], _T], lookups: int = _CREDENTIAL_LOOKUPS
    ) -> _T:
        """Make a request, and repeat it until it has been failing for as long as is allowed."""
        patience = whole_number_setting("RAYSRL_S3_PATIENCE_SECONDS", _PATIENCE_SECONDS)
        first_failure = None

        def should_stop(state: tenacity.RetryCallState) -> bool:
            nonlocal first_failure
            first_failure = first_failure or time.monotonic()
            error = state.outcome and state.outcome.exception()
            if isinstance(error, _NoCredentialsError) and state.attempt_number >= lookups:
                return True
            return time.monotonic() + state.upcoming_sleep - first_failure >= patience

        def warn(state: tenacity.RetryCallState) -> None:
            if state.attempt_number == 3 and state.outcome:
                cause = state.outcome.exception()
                logging.getLogger("raysrl").warning("%s: waiting for S3: %s", address, cause)

        retrying = tenacity.Retrying(
            retry=tenacity.retry_if_exception_type(_OutageError),
            wait=tenacity.wait_exponential(0.25, max=4),
            stop=should_stop,
            before_sleep=warn,
            reraise=True,
        )
        try:
            return retrying(self._attempt, address, request)
        except _NoCredentialsError as error:
            raise _UnsignedDeniedError(f"{address}: {error}") from None
        except _OutageError as error:
            raise TryAgainError(f"{address}: S3 did not answer for {patience} s: {error}") from None

    def _attempt(self, address: str, request: Callable[[BaseClient], _T]) -> _T:
        try:
            with self._connecting:
                client, is_signed = self._connection = self._connection or _connect()
            return request(client)
        except aws.ClientError as error:
            if not is_signed and error.response["ResponseMetadata"]["HTTPStatusCode"] == 403:
                # The lookup may have missed, and a client never looks again.
                self._connection = None
                raise _NoCredentialsError("not public, and no AWS credentials were found") from None
            raise _translated(address, error) from None
        except _PASSING_ERRORS as error:
            raise _OutageError(first_line(error)) from None
        except aws.BotoCoreError as error:
            raise RaysrlError(f"{address}: {first_line(error)}") from None


class _RangeReader(SeekableReader):
    """Requests each block apart, since one long response would time out during labelling."""

    def __init__(self, size: int, read_range: Callable[[int, int], bytes]) -> None:
        self._size, self._read_range, self._position = size, read_range, 0

    def seek(self, offset: int, whence: int = io.SEEK_SET) -> int:
        self._position = offset + (0, self._position, self._size)[whence]
        return self._position

    def readinto(self, buffer: memoryview) -> int:  # type: ignore[override]
        end = min(self._size, self._position + len(buffer))
        content = self._read_range(self._position, end) if self._position < end else b""
        buffer[: len(content)] = content
        self._position += len(content)
        return len(content)


def _place(address: str) -> dict[str, str]:
    bucket, _, key = address.removeprefix("s3://").partition("/")
    return {"Bucket": bucket, "Key": key}


def _connect() -> tuple[BaseClient, bool]:
    """A client, and whether it has credentials."""
    try:
        session = boto3.session.Session()
        is_signed = session.get_credentials() is not None
        config = botocore.config.Config(
            signature_version=None if is_signed else botocore.UNSIGNED,
            retries={"total_max_attempts": 1},
            connect_timeout=10,
            read_timeout=30,
            max_pool_connections=32,
        )
        return session.client("s3", config=config), is_signed
    except _PASSING_ERRORS:
        raise
    except (aws.BotoCoreError, ValueError) as error:
        raise RaysrlError(f"AWS settings: {first_line(error)}") from None


def _first_key(client: BaseClient, bucket: str, prefix: str) -> str | None:
    found = client.list_objects_v2(Bucket=bucket, Prefix=prefix, MaxKeys=1).get("Contents")
    return found[0]["Key"] if found else None


def _translated(address: str, error: aws.ClientError) -> Exception:
    status = error.response["ResponseMetadata"]["HTTPStatusCode"]
    code, cause = error.response["Error"].get("Code"), first_line(error)
    if status == 412:
        return FileChangedError(address)
    if code == "NoSuchBucket":
        return RaysrlError(f"{address}: no such bucket")
    if status == 404:
        return _MissingError(f"{address}: no such object")
    if status == 403:
        return _DeniedError(f"{address}: {cause}; docs/labelling.md lists the permissions needed")
    if status == 501:
        return RaysrlError(f"{address}: the server lacks conditional requests, or more: {cause}")
    if status >= 500 or status == 429 or code in _PASSING_CODES:
        return _OutageError(cause)
    return RaysrlError(f"{address}: {cause}")
