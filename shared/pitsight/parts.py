"""A dataset's labels, in parts that are written and read one at a time: sites/<index>.json."""

from collections.abc import Sequence
from functools import cache
from typing import Any

from pydantic import TypeAdapter
from pydantic_core import to_json

from pitsight.items import Record
from pitsight.store import Readable, Store


def put_frames(store: Store, data: str, index: int, frames: Sequence[Record]) -> None:
    store.put(_key(data, index), to_json({"frames": frames}))


def read_frames[FrameT: Record](kind: type[FrameT], store: Readable, data: str, index: int) -> list[FrameT]:
    frames: list[FrameT] = _reader(kind).validate_json(store.get(_key(data, index)))["frames"]
    return frames


def _key(data: str, index: int) -> str:
    return f"{data}/sites/{index}.json"


@cache
def _reader(kind: Any) -> TypeAdapter[Any]:
    return TypeAdapter(dict[str, list[kind]])
