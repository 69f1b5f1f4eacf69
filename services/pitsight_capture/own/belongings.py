"""Everything of a user's that one recording needs, loaded from the store."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Self

from pitsight.errors import InputError
from pitsight.inputs import InputFile, read_input
from pitsight.items import Recording
from pitsight.store import Store
from pitsight_capture.meshes import Mesh
from pitsight_capture.mine.settings import MineSettings
from pitsight_capture.own.backgrounds import Scan, scans_of
from pitsight_capture.own.rig import Rig
from pitsight_capture.own.terrain import terrain_of


@dataclass(frozen=True)
class Belongings:
    terrain: Mesh | None = None
    rigs: Sequence[Rig] = ()
    scans: Sequence[Scan] = ()

    @classmethod
    def load(cls, settings: MineSettings, backgrounds: Sequence[Recording], store: Store) -> Self:
        with _prepared():
            return cls(
                terrain_of(read_input(store, settings.terrain)) if settings.terrain else None,
                load_rigs(store, [machine.file for machine in settings.machines]),
                scans_of(store, backgrounds),
            )


def load_rigs(store: Store, files: Sequence[InputFile]) -> list[Rig]:
    with _prepared():
        return [Rig.from_bytes(read_input(store, file)) for file in files]


@contextmanager
def _prepared() -> Iterator[None]:
    try:
        yield
    except (KeyError, ValueError, IndexError, TypeError) as error:
        raise InputError("A terrain or mesh is not as `pitsight simulate` prepares it.") from error
