"""Bytes under keys: the little that items and jobs ask of a folder or an object store."""

import os
import shutil
import uuid
from collections.abc import Callable
from pathlib import Path
from typing import Protocol

from pitsight.errors import ConflictError, InputError, NotFoundError


class Store(Protocol):
    """Keys are slash-separated. A reader sees a value whole or not at all."""

    def get(self, key: str) -> bytes:
        """Raises NotFoundError."""

    def put(self, key: str, data: bytes) -> None: ...

    def put_new(self, key: str, data: bytes) -> None:
        """Raises ConflictError if the key exists."""

    def exists(self, key: str) -> bool: ...

    def copy(self, source: str, target: str) -> None: ...

    def keys(self, prefix: str) -> list[str]:
        """Every key below `prefix/`, sorted."""

    def delete(self, key: str) -> None:
        """Remove the key, or everything below `key/`. A missing key is no error."""


def json_keys(store: Store, prefix: str) -> list[str]:
    """Without what a file browser may have left there."""
    return [key for key in store.keys(prefix) if key.endswith(".json")]


class FolderStore:
    """A store in a local folder. Files are replaced, never changed, so copies can be hard links."""

    def __init__(self, root: Path) -> None:
        self.root = root

    def path(self, key: str) -> Path:
        if "\\" in key or any(not part or part.startswith(".") for part in key.split("/")):
            raise InputError(f"{key!r} is not a valid key in the store.")
        return self.root / key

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
        finally:
            partial.unlink(missing_ok=True)
