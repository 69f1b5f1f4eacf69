"""Finding, adding and deleting items. An item exists once its manifest does."""

from pathlib import Path
from typing import TypeVar

from pitsight.errors import ConflictError, InputError, NotFoundError
from pitsight.items import Dataset, Item, Model, Recording, checked_name
from pitsight.store import FolderStore, Store, json_keys

STARTERS = FolderStore(Path(__file__).parent / "starters")
"""The models that ship in the package, laid out as any other store."""

_Item = TypeVar("_Item", bound=Item)
_Named = TypeVar("_Named", Recording, Dataset)


class Catalog:
    def __init__(self, store: Store) -> None:
        self.store = store

    def all(self, kind: type[_Item]) -> list[_Item]:
        stores = [STARTERS, self.store] if kind is Model else [self.store]
        items = [
            kind.from_bytes(store.get(key), key)
            for store in stores
            for key in json_keys(store, f"{kind.kind}s")
        ]
        return sorted(items, key=lambda item: (item.name, item.created))

    def get(self, kind: type[_Named], name: str) -> _Named:
        key = _manifest_key(kind, name)
        if not self.store.exists(key):
            raise self._missing(kind, name)
        return kind.from_bytes(self.store.get(key), key)

    def model(self, reference: str) -> Model:
        """`NAME:3`, or the newest version of `NAME`."""
        name, colon, version = reference.partition(":")
        store = self.model_store(name)
        versions = _versions(store, f"models/{name}")
        if not colon and versions:
            version = str(max(versions))
        if version not in map(str, versions):
            raise self._missing(Model, reference)
        key = _manifest_key(Model, name, int(version))
        return Model.from_bytes(store.get(key), key)

    def model_store(self, name: str) -> Store:
        """Where the files of the models of that name are."""
        return STARTERS if _is_starter(name) else self.store

    def require_free(self, kind: type[Item], name: str) -> None:
        """Refuse a name that `add` would refuse, before any work is spent on it."""
        if kind is Model and _is_starter(name):
            raise ConflictError(f"'{name}' is a starter model; give yours another name.")
        if kind is not Model and self.store.exists(_manifest_key(kind, name)):
            raise ConflictError(
                f"A {kind.kind} named '{name}' exists; choose another name or run "
                f"`pitsight {kind.kind}s delete {name}`."
            )

    def add(self, item: _Named) -> _Named:
        self.require_free(type(item), item.name)
        self.store.put_new(_manifest_key(type(item), item.name), item.to_bytes())
        return item

    def add_model(self, model: Model) -> Model:
        """Register the next version. A deleted version's number is never given out again."""
        self.require_free(Model, model.name)
        while True:
            used = [_versions(self.store, f"{folder}/{model.name}") for folder in ("models", "retired")]
            model = model.model_copy(update={"version": max([0, *used[0], *used[1]]) + 1})
            try:
                self.store.put_new(_manifest_key(Model, model.name, model.version), model.to_bytes())
            except ConflictError:
                continue
            return model

    def delete(self, item: Item) -> None:
        version = None
        if isinstance(item, Model):
            if _is_starter(item.name):
                raise InputError(f"'{item.name}' ships with Pitsight and cannot be deleted.")
            version = item.version
            self.store.put(f"retired/{item.name}/{version}.json", b"{}")
        self.store.delete(_manifest_key(type(item), item.name, version))
        self.store.delete(item.data)

    def owner(self, data: str) -> Item | None:
        """The item whose files are under that prefix."""
        items = [*self.all(Recording), *self.all(Dataset), *self.all(Model)]
        return next((item for item in items if item.data == data), None)

    def _missing(self, kind: type[Item], reference: str) -> NotFoundError:
        known = [item.reference for item in self.all(kind)]
        listing = f"there {'is' if len(known) == 1 else 'are'} {', '.join(known[:12]) or 'none yet'}"
        return NotFoundError(
            f"No {kind.kind} is named '{reference}'; {listing}{' and more' * (len(known) > 12)}."
        )


def _manifest_key(kind: type[Item], name: str, version: int | None = None) -> str:
    return f"{kind.kind}s/{checked_name(name)}{'' if version is None else f'/{version}'}.json"


def _versions(store: Store, prefix: str) -> list[int]:
    return [int(Path(key).stem) for key in json_keys(store, prefix) if Path(key).stem.isdecimal()]


def _is_starter(name: str) -> bool:
    return bool(STARTERS.keys(f"models/{checked_name(name)}"))
