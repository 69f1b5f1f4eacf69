"""Many small pictures in one file, as a file each would cost a store more than the pictures do."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import pairwise

import numpy as np

from pitsight.arrays import from_npz, to_npz
from pitsight.store import Store

MOST_PICTURES, MOST_BYTES = 200, 32 << 20


def pack_key(data: str, index: int) -> str:
    return f"{data}/pictures/{index}.npz"


def in_packs[Holder](holders: Iterable[Holder], file_of: Callable[[Holder], bytes]) -> Iterator[list[Holder]]:
    """So many at a time as make one pack."""
    pack, size = [], 0
    for holder in holders:
        pack.append(holder)
        size += len(file_of(holder))
        if len(pack) == MOST_PICTURES or size > MOST_BYTES:
            yield pack
            pack, size = [], 0
    if pack:
        yield pack


def put_pack(store: Store, data: str, index: int, pictures: Sequence[bytes]) -> None:
    ends = np.cumsum([0, *map(len, pictures)])
    store.put(
        pack_key(data, index), to_npz({"bytes": np.frombuffer(b"".join(pictures), np.uint8), "ends": ends})
    )


def unpacked(pack: bytes) -> list[bytes]:
    arrays = from_npz(pack)
    return [arrays["bytes"][start:end].tobytes() for start, end in pairwise(arrays["ends"])]
