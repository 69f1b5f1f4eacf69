"""A store whose items are read once, and from the local disk after that."""

import shutil
import uuid
from contextlib import suppress
from pathlib import Path

from pitsight.store import Store, digest

DISK_SHARE = 0.5


class CachingStore:
    """Items never change, so nothing goes stale. What does not fit is read from the store each time."""

    def __init__(self, store: Store, folder: Path, changing: str) -> None:
        self._store, self._folder, self._changing = store, folder, f"{changing}/"
        self._room_bytes = DISK_SHARE * shutil.disk_usage(folder).free
        self.put, self.put_new, self.exists, self.copy = store.put, store.put_new, store.exists, store.copy
        self.keys, self.folders, self.delete, self.lock = store.keys, store.folders, store.delete, store.lock

    def get(self, key: str) -> bytes:
        path = self._folder / digest(key)
        with suppress(FileNotFoundError):
            return path.read_bytes()
        data = self._store.get(key)
        if key.startswith("data/") and not key.startswith(self._changing) and len(data) < self._room_bytes:
            self._room_bytes -= len(data)
            with suppress(OSError):
                partial = self._folder / uuid.uuid4().hex
                partial.write_bytes(data)
                partial.replace(path)
        return data
