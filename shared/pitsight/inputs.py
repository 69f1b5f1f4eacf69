"""Files that a job's settings name. They are stored by their content, and kept as long as an upload."""

import hashlib
import re
from collections.abc import Callable
from typing import Annotated, Any

from pydantic import Field

from pitsight.catalog import Catalog
from pitsight.errors import NotFoundError
from pitsight.settings import Settings
from pitsight.store import Readable
from pitsight.uploads import Upload

PREFIX = "input-"
PART_BYTES = 512 << 20
Digest = Annotated[str, Field(pattern="^[0-9a-f]{64}$")]


class InputFile(Settings):
    name: str
    """For people to read."""
    sha256: Digest
    rest: list[Digest] = Field([], max_length=31)
    """The parts that follow, of a file that is too large for one upload."""


def put_input(catalog: Catalog, data: bytes) -> str:
    sha256 = hashlib.sha256(data).hexdigest()
    if not Upload(catalog, PREFIX + sha256).begin():
        catalog.store.put(_key(sha256), data)
    return sha256


def stored_in_parts(name: str, data: bytes, put: Callable[[bytes], str]) -> dict[str, Any]:
    """An InputFile's values. `put` stores bytes and gives their SHA-256."""
    first, *rest = (put(data[start : start + PART_BYTES]) for start in range(0, len(data) or 1, PART_BYTES))
    return {"name": name, "sha256": first, "rest": rest}


def read_input(store: Readable, file: InputFile) -> bytes:
    try:
        return b"".join(store.get(_key(part)) for part in (file.sha256, *file.rest))
    except NotFoundError:
        raise NotFoundError(
            f"{file.name} is no longer stored; run the command that named it again."
        ) from None


def input_prefixes(request: object) -> list[str]:
    """Where the files are that a request names."""
    return [f"data/{PREFIX}{sha256}" for sha256 in re.findall("[0-9a-f]{64}", str(request))]


def _key(sha256: str) -> str:
    return f"data/{PREFIX}{sha256}/file"
