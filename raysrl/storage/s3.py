"""Storage in S3, which waits out short outages."""

import io
import logging
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any, TypeVar

import boto3
import boto3.exceptions
import botocore.config
import botocore.exceptions as aws

from raysrl.environment import whole_number_setting
from raysrl.errors import RaysrlError, TryAgainError, first_line
from raysrl.storage.store import StoredFile

_T = TypeVar("_T")
_PATIENCE_SECONDS = 120
_BLOCK_BYTES = 2**20
_NETWORK_ERRORS = (
    aws.ConnectionError,
    aws.HTTPClientError,
    aws.IncompleteReadError,
    boto3.exceptions.RetriesExceededError,
)
_PASSING_CODES = ("RequestTimeout", "ConditionalRequestConflict", "SlowDown")


class _MissingError(RaysrlError):
    pass


class _ChangedError(TryAgainError):
    pass


class S3Store:
    def __init__(self) -> None:
        config = botocore.config.Config(
            retries={"total_max_attempts": 1},
            connect_timeout=10,
            read_timeout=30,
            max_pool_connections=32,
        )
        try:
            self._client = boto3.session.Session().client("s3", config=config)
        except (aws.BotoCoreError, ValueError) as error:
            raise RaysrlError(f"AWS settings: {first_line(error)}") from None

    def find(self, address: str) -> StoredFile | None:
        if not _place(address)["Key"]:
            return None
        try:
            head = self._call("head_object", address)
        except _MissingError:
            return None
        # Some servers answer for a folder too.
        if "directory" in head.get("ContentType", ""):
            return None
        return StoredFile(address, head["ContentLength"], head["ETag"])

    def walk(self, folder: str) -> Iterator[StoredFile]:
        bucket, key = _place(folder).values()
        request = {"Bucket": bucket, "Prefix": f"{key}/" if key else ""}
        while True:
            page = _patiently(folder, lambda: self._client.list_objects_v2(**request))
            for each in page.get("Contents", ()):
                if not each["Key"].endswith("/"):
                    yield StoredFile(f"s3://{bucket}/{each['Key']}", each["Size"], each["ETag"])
            if not page.get("IsTruncated"):
                return
            request["ContinuationToken"] = page["NextContinuationToken"]

    def open(self, file: StoredFile) -> io.BufferedReader:
        def read_range(start: int, end: int) -> bytes:
            wanted = f"bytes={start}-{end - 1}"
            return self._get(file.address, Range=wanted, IfMatch=file.version)[0]

        block = min(file.size + 1, _BLOCK_BYTES)
        return io.BufferedReader(_RangeReader(file.size, read_range), block)

    def read(self, address: str) -> tuple[bytes, str] | None:
        try:
            return self._get(address)
        except _MissingError:
            return None

    def swap(self, address: str, content: bytes, tag: str | None) -> str | None:
        condition = {"IfNoneMatch": "*"} if tag is None else {"IfMatch": tag}
        try:
            return str(self._call("put_object", address, Body=content, **condition)["ETag"])
        except (_ChangedError, _MissingError):
            # The write may be our own, from an attempt whose answer was lost.
            current = self.read(address)
            return current[1] if current and current[0] == content else None

    def write(self, address: str, content: bytes) -> None:
        self._call("put_object", address, Body=content)

    def upload(self, path: Path, address: str) -> None:
        def send() -> None:
            with path.open("rb") as stream:
                self._client.upload_fileobj(stream, **_place(address))

        _patiently(address, send)

    def move(self, source: str, target: str) -> None:
        _patiently(source, lambda: self._client.copy(_place(source), **_place(target)))
        self.delete(source)

    def delete(self, address: str) -> None:
        self._call("delete_object", address)

    def _call(self, operation: str, address: str, **options: Any) -> Any:
        method = getattr(self._client, operation)
        return _patiently(address, lambda: method(**_place(address), **options))

    def _get(self, address: str, **options: str) -> tuple[bytes, str]:
        def get() -> tuple[bytes, str]:
            response = self._client.get_object(**_place(address), **options)
            return response["Body"].read(), response["ETag"]

        return _patiently(address, get)


class _RangeReader(io.RawIOBase):
    """A request per block. One long response would time out while its text was being labelled."""

    def __init__(self, size: int, read_range: Callable[[int, int], bytes]) -> None:
        self._size, self._read_range, self._position = size, read_range, 0

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True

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


def _patiently(address: str, request: Callable[[], _T]) -> _T:
    patience = whole_number_setting("RAYSRL_S3_PATIENCE_SECONDS", _PATIENCE_SECONDS)
    deadline, pause = time.monotonic() + patience, 0.25
    while True:
        try:
            return request()
        except aws.ClientError as error:
            status = error.response["ResponseMetadata"]["HTTPStatusCode"]
            code, cause = error.response["Error"].get("Code"), first_line(error)
            if status == 412:
                raise _ChangedError(f"{address}: changed while it was being read") from None
            if code == "NoSuchBucket":
                raise RaysrlError(f"{address}: no such bucket") from None
            if status == 404:
                raise _MissingError(f"{address}: no such object") from None
            if status < 500 and status != 429 and code not in _PASSING_CODES:
                raise RaysrlError(f"{address}: {cause}") from None
        except _NETWORK_ERRORS as error:
            cause = first_line(error)
        except aws.BotoCoreError as error:
            raise RaysrlError(f"{address}: {first_line(error)}") from None
        if time.monotonic() + pause > deadline:
            raise TryAgainError(f"{address}: S3 did not answer for {patience} s: {cause}")
        if pause == 1:
            logging.getLogger("raysrl").warning("%s: waiting for S3: %s", address, cause)
        time.sleep(pause)
        pause = min(2 * pause, 4)
