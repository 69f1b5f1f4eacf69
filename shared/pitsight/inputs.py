"""Files that a job's settings name. They are stored by their content, and kept as long as an upload."""

import hashlib
import re

from pydantic import Field

from pitsight.catalog import Catalog
from pitsight.errors import NotFoundError
from pitsight.settings import Settings
from pitsight.store import Readable
from pitsight.uploads import Upload

PREFIX = "input-"


class InputFile(Settings):
    name: str
    """For people to read."""
    sha256: str = Field(pattern="^[0-9a-f]{64}$")


def put_input(catalog: Catalog, data: bytes) -> str:
    sha256 = hashlib.sha256(data).hexdigest()
    if not Upload(catalog, PREFIX + sha256).begin():
        catalog.store.put(_key(sha256), data)
    return sha256


def read_input(store: Readable, file: InputFile) -> bytes:
    try:
        return store.get(_key(file.sha256))
    except NotFoundError:
        raise NotFoundError(
            f"{file.name} is no longer stored; run the command that named it again."
        ) from None


def input_prefixes(request: object) -> list[str]:
    """Where the files are that a request names."""
    return [f"data/{PREFIX}{sha256}" for sha256 in re.findall("[0-9a-f]{64}", str(request))]


def _key(sha256: str) -> str:
    return f"data/{PREFIX}{sha256}/file"
