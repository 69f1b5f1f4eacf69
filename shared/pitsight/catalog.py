"""Finding, adding and deleting items. An item exists once its manifest does."""

import json
import re
from contextlib import AbstractContextManager
from pathlib import Path

from pitsight.errors import ConflictError, DamagedError, InputError, NotFoundError, TakenError
from pitsight.items import KINDS, Item, Model, Promotions, checked_name
from pitsight.store import FolderStore, Store, json_keys

STARTERS = FolderStore(Path(__file__).parent / "starters")
"""The models that ship in the package, laid out as any other store."""
DEFAULT_CLOUD_MODELS = ("mine-lidar", "near-lidar")
DEFAULT_CAMERA_MODELS = ("mine-camera",)
DEFAULT_SHAPE_MODEL = "ore-shape"
DEFAULT_TRAVERSE_MODELS = ("vineyard-traverse", "warehouse-traverse")


class Catalog:
    def __init__(self, store: Store) -> None:
        self.store = store

    def all[ItemT: Item](self, kind: type[ItemT]) -> list[ItemT]:
        items = [self.read(kind, key) for key in self.manifest_keys(kind)]
        return sorted(filter(None, items), key=lambda item: (item.name, item.created))

    def manifest_keys(self, kind: type[Item]) -> list[str]:
        stores = [STARTERS, self.store] if kind is Model else [self.store]
        return sorted(key for store in stores for key in json_keys(store, f"{kind.kind}s"))

    def read[ItemT: Item](self, kind: type[ItemT], manifest_key: str) -> ItemT | None:
        """None if it is not there, as when it was deleted after it was listed."""
        try:
            store = STARTERS if STARTERS.exists(manifest_key) else self.store
            return kind.from_bytes(store.get(manifest_key), manifest_key)
        except NotFoundError:
            return None

    def find(self, kind: type[Item], reference: str) -> Item:
        return self.model(reference) if kind is Model else self.get(kind, reference)

    def get[ItemT: Item](self, kind: type[ItemT], name: str) -> ItemT:
        """A recording or a dataset."""
        if item := self.read(kind, _manifest_key(kind, name)):
            return item
        raise self._missing(kind, name)

    def model(self, reference: str) -> Model:
        """`NAME:3`, or the promoted version of `NAME`, or else its newest."""
        name, colon, version = reference.partition(":")
        if not colon:
            promoted = self.promotions(name).versions
            version = str(promoted[-1] if promoted else max(self.versions(name), default=0))
        if re.fullmatch("[1-9][0-9]{0,8}", version) and (
            model := self.read(Model, _manifest_key(Model, name, int(version)))
        ):
            return model
        raise self._missing(Model, reference)

    def versions(self, name: str) -> list[int]:
        return _versions(self.model_store(name), f"models/{name}")

    def promotions(self, name: str) -> Promotions:
        """A starter comes promoted."""
        if is_starter(name):
            return Promotions(name=name, versions=[max(self.versions(name))])
        key = f"promotions/{name}.json"
        try:
            return Promotions.from_bytes(self.store.get(key), key)
        except NotFoundError:
            return Promotions(name=name)

    def all_promotions(self) -> list[Promotions]:
        names = [Path(key).stem for key in json_keys(self.store, "promotions")]
        return [self.promotions(name) for name in (*STARTERS.folders("models"), *names)]

    def promoted(self) -> set[str]:
        """The versions that vehicles get, as NAME:3."""
        return {f"{entry.name}:{entry.versions[-1]}" for entry in self.all_promotions() if entry.versions}

    def model_store(self, name: str) -> Store:
        """Where the files of the models of that name are."""
        return STARTERS if is_starter(name) else self.store

    def files_store(self, item: Item) -> Store:
        return self.model_store(item.name) if isinstance(item, Model) else self.store

    def graphs(self, model: Model) -> dict[str, bytes]:
        """Its ONNX files, by their networks' names."""
        store = self.model_store(model.name)
        if not (keys := store.keys(model.key("onnx"))):
            raise DamagedError(f"The files of {model.reference} are missing; restore or install it again.")
        return {Path(key).stem: store.get(key) for key in keys}

    def history(self, model: Model) -> list[dict[str, float]]:
        """Its training's losses, by step."""
        rows: list[dict[str, float]] = json.loads(self.files_store(model).get(model.key("history.json")))
        return rows

    def view_files(self, model: Model) -> list[str]:
        """The names of the files in its folder `views`: networks that no vehicle needs."""
        return [Path(key).name for key in self.model_store(model.name).keys(model.key("views"))]

    def view_file(self, model: Model, name: str) -> bytes:
        return self.model_store(model.name).get(model.key(f"views/{name}"))

    def locked(self) -> AbstractContextManager[object]:
        """Held to delete an item or to start needing one, so that the two cannot cross."""
        return self.store.lock("catalog")

    def require_free(self, kind: type[Item], name: str) -> None:
        """Refuse a name that `add` would refuse, before any work is spent on it."""
        if kind is Model and is_starter(name):
            raise TakenError(f"'{name}' is a starter model; give yours another name.")
        if kind is not Model and self.store.exists(_manifest_key(kind, name)):
            raise TakenError(
                f"A {kind.kind} named '{name}' exists; choose another name or run "
                f"`pitsight {kind.kind}s delete {name}`."
            )

    def require_addable(self, item: Item) -> None:
        self.require_free(type(item), item.name)
        if isinstance(item, Model) and item.version in self._used_versions(item.name):
            raise _taken(item)

    def add[ItemT: Item](self, item: ItemT) -> ItemT:
        """A model keeps its version; `add_model` gives it the next one."""
        self.require_addable(item)
        try:
            self.store.put_new(manifest_key(item), item.to_bytes())
        except ConflictError:
            raise _taken(item) from None
        return item

    def add_model(self, model: Model) -> Model:
        """Register the next version. A deleted version's number is never given out again."""
        self.require_free(Model, model.name)
        while True:
            model = model.model_copy(update={"version": max([0, *self._used_versions(model.name)]) + 1})
            try:
                return self.add(model)
            except TakenError:
                continue

    def unregister(self, item: Item) -> None:
        """End the item, whatever needs it, and leave its files. `pitsight.removal` does the whole job."""
        if isinstance(item, Model):
            if is_starter(item.name):
                raise InputError(f"'{item.name}' ships with Pitsight and cannot be deleted.")
            self.store.put(f"retired/{item.name}/{item.version}.json", b"{}")
        self.store.delete(manifest_key(item))

    def owners(self) -> dict[str, Item]:
        """Every item, under the prefix of its files."""
        return {item.data: item for kind in KINDS.values() for item in self.all(kind)}

    def _used_versions(self, name: str) -> list[int]:
        return [*_versions(self.store, f"models/{name}"), *_versions(self.store, f"retired/{name}")]

    def _missing(self, kind: type[Item], reference: str) -> NotFoundError:
        known = [":".join(key.removesuffix(".json").split("/")[1:]) for key in self.manifest_keys(kind)]
        listing = f"there {'is' if len(known) == 1 else 'are'} {', '.join(known[:12]) or 'none yet'}"
        return NotFoundError(
            f"No {kind.kind} is named '{reference[:80]}'; {listing}{' and more' * (len(known) > 12)}."
        )


def _taken(item: Item) -> TakenError:
    return TakenError(f"There is or was another {item.kind} '{item.reference}'; choose another name.")


def manifest_key(item: Item) -> str:
    return _manifest_key(type(item), item.name, item.version if isinstance(item, Model) else None)


def _manifest_key(kind: type[Item], name: str, version: int | None = None) -> str:
    return f"{kind.kind}s/{checked_name(name)}{'' if version is None else f'/{version}'}.json"


def _versions(store: Store, prefix: str) -> list[int]:
    return [int(Path(key).stem) for key in json_keys(store, prefix) if Path(key).stem.isdecimal()]


def is_starter(name: str) -> bool:
    return bool(STARTERS.keys(f"models/{checked_name(name)}"))
