"""The store on MinIO, or any S3 server. It uses the plain API only, and no conditional writes."""

import hashlib
import io
import os
import random
import threading
import time
import uuid
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import urllib3
from minio import Minio
from minio.commonconfig import CopySource
from minio.datatypes import Object
from minio.deleteobjects import DeleteObject
from minio.error import InvalidResponseError, S3Error, ServerError

from pitsight.errors import ConflictError, DamagedError, NotFoundError, PitsightError, UnavailableError
from pitsight.store import checked_key, digest

CHECKSUM = "x-amz-meta-sha256"
SMALLEST_PART_BYTES = 5 << 20
LOCK_HOLD_S = 8.0
"""A holder's calls are refused after this, well before others may take its lock for abandoned."""
LOCK_ABANDONED_S = 20.0
LOCK_WAIT_S = 30.0


class _Holding(threading.local):
    until = float("inf")


class S3Store:
    """Each value carries its SHA-256, which is checked on every read."""

    def __init__(
        self,
        url: str,
        bucket: str,
        user: str,
        password: str,
        region: str = "us-east-1",
        patience_s: float = 6.0,
        ca: Path | None = None,
    ) -> None:
        address = urllib3.util.parse_url(url)
        pool = urllib3.PoolManager(
            timeout=urllib3.Timeout(connect=2, read=10), retries=False, maxsize=32, ca_certs=ca and str(ca)
        )
        if hasattr(os, "register_at_fork"):
            # A training's workers are forks, and must not answer on their parent's connections.
            os.register_at_fork(after_in_child=pool.clear)
        self._client = Minio(
            address.netloc or url,
            user,
            password,
            secure=address.scheme == "https",
            region=region,
            http_client=pool,
        )
        self._bucket, self._patience_s = bucket, patience_s
        self._holding = _Holding()
        self._given_up: set[str] = set()

    def create_bucket(self) -> None:
        with suppress(ConflictError):
            self._call(
                lambda: self._client.bucket_exists(self._bucket) or self._client.make_bucket(self._bucket)
            )

    def get(self, key: str) -> bytes:
        def read() -> tuple[bytes, str | None]:
            with self._client.get_object(self._bucket, checked_key(key)) as response:
                return response.read(), response.headers.get(CHECKSUM)

        data, checksum = self._call(read)
        # Backup tools may drop metadata, and what they restore must still open.
        if checksum not in (None, hashlib.sha256(data).hexdigest()):
            raise DamagedError(f"{key} in the store does not match its checksum; restore it from a backup.")
        return data

    def put(self, key: str, data: bytes) -> None:
        checksum = hashlib.sha256(data).hexdigest()
        self._call(
            lambda: self._client.put_object(
                self._bucket,
                checked_key(key),
                io.BytesIO(data),
                len(data),
                metadata={CHECKSUM: checksum},
                # In one part, so that a broken upload leaves nothing behind.
                part_size=max(len(data), SMALLEST_PART_BYTES),
            )
        )

    def put_new(self, key: str, data: bytes) -> None:
        with self.lock(key):
            if self.exists(key):
                raise ConflictError(f"{key} exists already.")
            self.put(key, data)

    def exists(self, key: str) -> bool:
        try:
            self._call(lambda: self._client.stat_object(self._bucket, checked_key(key)))
        except NotFoundError:
            return False
        return True

    def copy(self, source: str, target: str) -> None:
        original = CopySource(self._bucket, checked_key(source))
        self._call(lambda: self._client.copy_object(self._bucket, checked_key(target), original))

    def keys(self, prefix: str) -> list[str]:
        return sorted(self.tags(prefix))

    def tags(self, prefix: str) -> dict[str, str]:
        """Every key below `prefix/`, with a tag that changes when its value does."""
        entries = self._list(f"{checked_key(prefix)}/", recursive=True)
        return {str(entry.object_name): str(entry.etag) for entry in entries}

    def folders(self, prefix: str) -> list[str]:
        entries = self._list(f"{checked_key(prefix)}/", recursive=False)
        return sorted(str(entry.object_name).split("/")[-2] for entry in entries if entry.is_dir)

    def delete(self, key: str) -> None:
        doomed = [DeleteObject(name) for name in (key, *self.keys(key))]
        for error in self._call(lambda: list(self._client.remove_objects(self._bucket, doomed))):
            raise PitsightError(f"The store refused to delete {error.name}: {error.message}.")

    @contextmanager
    def lock(self, name: str) -> Iterator[None]:
        """Write a claim of one's own, and list the claims. Of two rivals, at least one sees the other."""
        prefix, give_up_at, outer = (
            f"locks/{digest(name)}-",
            time.monotonic() + LOCK_WAIT_S,
            self._holding.until,
        )
        pause_s = 0.01
        while time.monotonic() < give_up_at:
            claim, claimed_at = prefix + uuid.uuid4().hex, time.monotonic()
            try:
                self.put(claim, b"")
                if self._is_alone(claim, prefix):
                    self._holding.until = min(outer, claimed_at + LOCK_HOLD_S)
                    yield
                    return
            finally:
                self._holding.until = outer
                self._withdraw(claim)
            time.sleep(random.uniform(0, pause_s))
            pause_s = min(2 * pause_s, 1.0)
        raise UnavailableError("The store stayed locked by other work; try again.")

    def _is_alone(self, claim: str, prefix: str) -> bool:
        # The ages come from the server's clock alone.
        written = {str(e.object_name): e.last_modified for e in self._list(prefix, True) if e.last_modified}
        if (now := written.pop(claim, None)) is None:
            return False
        for rival, then in written.items():
            if rival not in self._given_up and (now - then).total_seconds() < LOCK_ABANDONED_S:
                return False
            self._withdraw(rival)
        return True

    def _withdraw(self, claim: str) -> None:
        self._given_up.add(claim)
        with suppress(UnavailableError):
            self._call(lambda: self._client.remove_object(self._bucket, claim), patient=False)
            self._given_up.discard(claim)

    def _list(self, prefix: str, recursive: bool) -> list[Object]:
        return self._call(lambda: list(self._client.list_objects(self._bucket, prefix, recursive=recursive)))

    def _call[ValueT](self, request: Callable[[], ValueT], patient: bool = True) -> ValueT:
        """Every request can be repeated, so a short outage is waited out."""
        give_up_at = time.monotonic() + self._patience_s * patient
        while time.monotonic() < self._holding.until:
            try:
                return request()
            except S3Error as error:
                if error.code == "NoSuchKey":
                    raise NotFoundError(f"{error.object_name} is missing from the store.") from None
                if error.code == "BucketAlreadyOwnedByYou":
                    raise ConflictError("The bucket exists already.") from None
                if error.response.status < 500 or error.response.status == 507:
                    raise PitsightError(f"The store refused a request: {error.message}") from error
            except (urllib3.exceptions.HTTPError, ServerError, InvalidResponseError):
                pass
            if time.monotonic() >= give_up_at:
                break
            time.sleep(0.25)
        raise UnavailableError("The object store does not answer; try again shortly.")
