"""Everything of a user's that one recording needs, loaded from the store."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

from pitsight.errors import InputError
from pitsight.inputs import read_input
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
        try:
            return cls(
                terrain_of(read_input(store, settings.terrain)) if settings.terrain else None,
                [Rig.from_bytes(read_input(store, machine.file)) for machine in settings.machines],
                scans_of(store, backgrounds),
            )
        except (KeyError, ValueError, IndexError, TypeError) as error:
            raise InputError("A terrain or machine is not as `pitsight simulate` prepares it.") from error
