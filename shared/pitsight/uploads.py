"""Items that arrive file by file. The record in `uploads/` keeps their files from being collected."""

from dataclasses import dataclass

from pitsight.catalog import Catalog
from pitsight.errors import InputError, NotFoundError, UnavailableError
from pitsight.items import Item, Versioned
from pitsight.store import digest


@dataclass(frozen=True)
class Upload:
    catalog: Catalog
    id: str

    @classmethod
    def of(cls, catalog: Catalog, caller: str, request_id: str) -> "Upload":
        """The id depends on the caller, so that no one can write into another's upload."""
        return cls(catalog, f"upload-{digest(caller, request_id)}")

    @property
    def data(self) -> str:
        return f"data/{self.id}"

    @property
    def _key(self) -> str:
        return f"uploads/{self.id}.json"

    @property
    def _tombstone(self) -> str:
        return f"scratch/{self.id}/discarding"

    def begin(self) -> list[str]:
        """The files that have arrived."""
        if self.catalog.store.keys(self.data) and not self.catalog.store.exists(self._key):
            self._require_unused()
        with self.catalog.store.lock(self._key):
            if self.catalog.store.exists(self._tombstone):
                raise UnavailableError("What was left of that upload is being removed; try again shortly.")
            self.catalog.store.put(self._key, Versioned().to_bytes())
        return self.files()

    def discard_if_abandoned(self) -> None:
        """Deleting takes longer than a lock may be held, so a tombstone keeps the sender out meanwhile."""
        store = self.catalog.store
        with store.lock(self._key):
            if store.exists(self._key):
                return
            store.put(self._tombstone, b"")
        if self.data not in self.catalog.owners():
            store.delete(self.data)
        store.delete(f"scratch/{self.id}")

    def files(self) -> list[str]:
        return [key.removeprefix(f"{self.data}/") for key in self.catalog.store.keys(self.data)]

    def require_open(self) -> None:
        if not self.catalog.store.exists(self._key):
            raise NotFoundError("That upload has not been begun, or has ended; begin it first.")

    def finish[ItemT: Item](self, item: ItemT) -> ItemT:
        self.require_open()
        self.catalog.add(item)
        self.catalog.store.delete(self._key)
        return item

    def _require_unused(self) -> None:
        if owner := self.catalog.owners().get(self.data):
            raise InputError(f"That request id made {owner.kind} '{owner.reference}'; make a new one.")
