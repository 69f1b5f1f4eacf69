"""The files of a robot's recording. They hold what the robot itself knew, and nothing about the scene.

drives/<index>.json    a site's runs: their odometry, and when each picture was taken
pictures/<index>.npz   the site's picture files, run after run
"""

from dataclasses import dataclass

from pitsight.items import Record
from pitsight.store import Readable, Store


class Odometry(Record):
    times_s: list[float]
    speeds_mps: list[float]
    """Forwards."""
    turn_rates: list[float]
    """Radians a second, to the left."""
    sideways_mps: list[float] | None = None
    """To the left."""
    commanded_mps: list[float] | None = None
    """The speed that the robot was asked for, if that is known."""


class Run(Record):
    name: str
    cruise_mps: float
    """The speed at which it drives when nothing holds it back."""
    odometry: Odometry
    picture_times_s: list[float]


class DrivenSite(Record):
    group: str
    group_number: int
    """Sites of one group share a split."""
    follows_on: bool = False
    """It starts where the group before it ended, as a block of one long run does."""
    runs: list[Run]


@dataclass(frozen=True)
class DriveFiles[StoreT: Readable]:
    store: StoreT
    data: str

    def put_site(self: "DriveFiles[Store]", index: int, site: DrivenSite) -> None:
        self.store.put(f"{self.data}/drives/{index}.json", site.to_bytes())

    def site(self, index: int) -> DrivenSite:
        return DrivenSite.model_validate_json(self.store.get(f"{self.data}/drives/{index}.json"))
