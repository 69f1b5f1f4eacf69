"""Bytes under keys: the little that items and jobs ask of a folder or an object store."""

import hashlib
import os
import shutil
import uuid
from collections.abc import Callable
from contextlib import AbstractContextManager
from pathlib import Path
from typing import Protocol

from filelock import FileLock

from pitsight.errors import ConflictError, InputError, NotFoundError

MAX_KEY_BYTES, MAX_PART_BYTES = 900, 240
PARTIAL = ".pitsight-partial-"
"""Begins the name of a folder in which a user's output is still being written."""


class Readable(Protocol):
    def get(self, key: str) -> bytes:
        """Raises NotFoundError."""


class Store(Readable, Protocol):
    """Keys are slash-separated. A reader sees a value whole or not at all."""

    def put(self, key: str, data: bytes) -> None: ...

    def put_new(self, key: str, data: bytes) -> None:
        """Raises ConflictError if the key exists."""

    def exists(self, key: str) -> bool: ...

    def copy(self, source: str, target: str) -> None: ...

    def keys(self, prefix: str) -> list[str]:
        """Every key below `prefix/`, sorted."""

    def folders(self, prefix: str) -> list[str]:
        """The names that follow `prefix/` and have keys below them, sorted."""

    def delete(self, key: str) -> None:
        """Remove the key, or everything below `key/`. A missing key is no error."""

    def lock(self, name: str) -> AbstractContextManager[object]:
        """Keep out everyone else who asks for that name. Hold it for a few reads and writes only."""


def checked_key(key: str) -> str:
    """Refuse a key that could reach outside its prefix."""
    parts = key.encode(errors="replace").split(b"/")
    odd = "\\" in key or not key.isprintable() or sum(map(len, parts)) + len(parts) > MAX_KEY_BYTES
    if odd or any(not 0 < len(part) <= MAX_PART_BYTES or part.startswith(b".") for part in parts):
        raise InputError(f"{key[:200]!r} is not a valid key in the store.")
    return key


def digest(*parts: str) -> str:
    """A name that is safe in any key, and the same for the same parts."""
    return hashlib.sha256(repr(parts).encode()).hexdigest()[:24]


def json_keys(store: Store, prefix: str) -> list[str]:
    """Without what a file browser may have left there."""
    return [key for key in store.keys(prefix) if key.endswith(".json")]


class FolderStore:
    """A store in a local folder. Files are replaced, never changed, so copies can be hard links."""

    def __init__(self, root: Path) -> None:
        self.root = root

    def path(self, key: str) -> Path:
        return self.root / checked_key(key)

    def get(self, key: str) -> bytes:
        try:
            return self.path(key).read_bytes()
        except FileNotFoundError:
            raise NotFoundError(f"{self.path(key)} is missing from the workspace.") from None

    def put(self, key: str, data: bytes) -> None:
        self._write(key, data, os.replace)

    def put_new(self, key: str, data: bytes) -> None:
        try:
            self._write(key, data, os.link)
        except FileExistsError:
            raise ConflictError(f"{key} exists already.") from None

    def exists(self, key: str) -> bool:
        return self.path(key).is_file()

    def copy(self, source: str, target: str) -> None:
        path = self.path(target)
        path.parent.mkdir(parents=True, exist_ok=True)
        path.unlink(missing_ok=True)
        path.hardlink_to(self.path(source))

    def keys(self, prefix: str) -> list[str]:
        files = (path for path in self.path(prefix).rglob("[!.]*") if path.is_file())
        return sorted(path.relative_to(self.root).as_posix() for path in files)

    def folders(self, prefix: str) -> list[str]:
        children = self.path(prefix).glob("[!.]*")
        return sorted(child.name for child in children if any(path.is_file() for path in child.rglob("*")))

    def lock(self, name: str) -> AbstractContextManager[object]:
        return FileLock(self.root / ".locks" / digest(name))

    def delete(self, key: str) -> None:
        path = self.path(key)
        if path.is_dir():
            shutil.rmtree(path)
        else:
            path.unlink(missing_ok=True)

    def _write(self, key: str, data: bytes, publish: Callable[[Path, Path], None]) -> None:
        path = self.path(key)
        path.parent.mkdir(parents=True, exist_ok=True)
        partial = path.with_name(f".{uuid.uuid4().hex}")
        try:
            with partial.open("wb") as file:
                file.write(data)
                file.flush()
                # Without this, a power cut could leave a manifest that names empty files.
                os.fsync(file.fileno())
            publish(partial, path)
            # An item's files need not outlast a power cut before its manifest does.
            if os.name == "posix" and not key.startswith(("data/", "scratch/")):
                folder = os.open(path.parent, os.O_RDONLY)
                try:
                    os.fsync(folder)
                finally:
                    os.close(folder)
        finally:
            partial.unlink(missing_ok=True)
