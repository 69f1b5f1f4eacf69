"""What can be set about the simulated mine."""

from collections.abc import Mapping
from typing import Annotated, Any, Literal, Self

from pydantic import Field, model_validator

from pitsight.errors import InputError
from pitsight.inputs import InputFile
from pitsight.items import Label
from pitsight.settings import Settings, Span, choose, layered, parse
from pitsight_capture.camera.settings import CameraSettings
from pitsight_capture.lidar import LidarSettings
from pitsight_capture.mine.crowd import LIGHT_VEHICLE, PERSON
from pitsight_capture.mine.traffic import EXCAVATOR, HAUL_TRUCK
from pitsight_capture.simulate import sites_for

Count = Annotated[int, Field(ge=0, le=40)]
Share = Annotated[float, Field(ge=0, le=1)]

MOST_OBJECTS = 250


class PitSettings(Settings):
    """Each pit's size is within 4 % of these."""

    length_m: float = Field(583.0, ge=250, le=2000)
    width_m: float = Field(379.0, ge=250, le=2000)
    depth_m: float = Field(63.0, ge=10, le=400)

    @model_validator(mode="after")
    def _has_a_floor(self) -> Self:
        if self.depth_m > 0.3 * min(self.length_m, self.width_m):
            raise ValueError("'depth_m' can be at most 0.3 times the pit's length and width")
        return self


class MachineSettings(Settings):
    label: Label
    file: InputFile
    count: Span[Count] = (3, 6)
    range_m: Span[Annotated[float, Field(gt=0, le=2000)]] | None = None
    """How far from the sensor it stands. By default up to ten of its lengths."""


class MineSettings(Settings):
    preset: Literal["varied", "near", "paper", "camera"] = "varied"
    frames: int = Field(1000, ge=1, le=1_000_000)
    seed: int = Field(0, ge=0, lt=2**63)
    frames_per_site: int = Field(80, ge=1, le=10_000)
    """The most frames taken in one pit."""
    frames_per_run: int = Field(4, ge=1, le=1000)
    """After this many frames, the sensor and new machines are placed afresh."""
    frame_interval_s: float = Field(3.0, gt=0, le=60)
    pit: PitSettings = PitSettings()
    lidar: LidarSettings = LidarSettings()
    camera: CameraSettings | None = None
    """Beside the LiDAR, and in step with it."""
    scans: bool = True
    """False leaves the LiDAR out of a recording with a camera."""
    platform: Literal["mixed", "trailer", "machine"] = "mixed"
    street_share: Share = 0.15
    """How many of the trailers stand in the street on the rim."""
    trailer_tilt_rad: float = Field(0.01, ge=0, le=0.2)
    """Standard deviation of a trailer's pitch and roll."""
    excavators: Span[Count] = (4, 7)
    haul_trucks: Span[Count] = (3, 6)
    """Besides those being loaded."""
    machine_range_m: Span[Annotated[float, Field(ge=14, le=2000)]] = (14.0, 200.0)
    """How far from the sensor these two stand."""
    light_vehicles: Span[Count] = (1, 3)
    people: Span[Count] = (2, 5)
    props: Span[Annotated[int, Field(ge=0, le=500)]] = (3, 9)
    """Posts, bins, bushes and the like. These three stand within 50 m of the sensor."""
    loading_share: Share = 0.4
    """How many of the excavators load a truck."""
    clutter: float = Field(1.0, ge=0, le=5)
    """A factor on the number of buildings, walls, poles, trees and conveyors."""
    dust_share: Share = 0.5
    """How many of the runs are dusty."""
    terrain: InputFile | None = None
    machines: list[MachineSettings] = []
    backgrounds: list[str] = []
    """Recordings of real scans, which take the place of the ground."""

    @property
    def site_count(self) -> int:
        return sites_for(self.frames, self.frames_per_site)

    @property
    def classes(self) -> list[str]:
        most = {
            EXCAVATOR: self.excavators[1],
            HAUL_TRUCK: self.haul_trucks[1] or self.excavators[1] * self.loading_share,
            LIGHT_VEHICLE: self.light_vehicles[1],
            PERSON: self.people[1],
        }
        return list(dict.fromkeys([*(machine.label for machine in self.machines), *filter(most.get, most)]))

    @model_validator(mode="after")
    def _fits_the_preset(self) -> Self:
        if self.preset == "paper" and (
            self.haul_trucks[1] or self.loading_share or self.platform != "trailer"
        ):
            raise ValueError("the paper preset takes no 'haul_trucks', 'loading_share' or moving 'platform'")
        own = self.terrain or self.machines or self.backgrounds
        if self.preset == "paper" and (own or self.people[1] or self.light_vehicles[1]):
            raise ValueError("the paper preset takes no people, light vehicles or files of your own")
        if self.backgrounds if self.camera else not self.scans:
            raise ValueError("a 'camera' cannot film 'backgrounds', and without one 'scans' must stay on")
        if self.terrain and self.backgrounds:
            raise ValueError("give 'terrain' or 'backgrounds'; simulate each, and train on both datasets")
        spans = [self.haul_trucks, self.light_vehicles, self.people, *(one.count for one in self.machines)]
        if 2 * self.excavators[1] + self.haul_trucks[1] + sum(span[1] for span in spans) > MOST_OBJECTS:
            raise ValueError(f"a frame holds at most {MOST_OBJECTS} objects; lower their counts")
        return self


PRESETS: dict[str, dict[str, Any]] = {
    "varied": {},
    "near": {
        "lidar": {"max_range_m": 70.0, "range_noise_m": (0.015, 0.03)},
        "frames_per_run": 2,
        "street_share": 0.45,
        "excavators": (0, 1),
        "haul_trucks": (0, 2),
        "light_vehicles": (6, 16),
        "people": (8, 22),
        "props": (50, 130),
        "dust_share": 0.25,
    },
    "camera": {
        "camera": {},
        "frames_per_run": 2,
        "machine_range_m": (14, 130),
        "light_vehicles": (4, 9),
        "people": (6, 14),
        "props": (10, 40),
    },
    "paper": {
        "platform": "trailer",
        "lidar": {"height_m": (4.0, 6.0)},
        "light_vehicles": 0,
        "people": 0,
        "trailer_tilt_rad": 0.0,
        "excavators": (6, 6),
        "haul_trucks": (0, 0),
        "loading_share": 0.0,
        "clutter": 0.0,
        "dust_share": 0.0,
    },
}


def mine_settings(values: Mapping[str, Any]) -> MineSettings:
    preset = values.get("preset", "varied")
    defaults = layered(choose("preset", preset, PRESETS), _implied(values))
    return parse(MineSettings, layered(defaults, {**values, "preset": preset.lower()}))


def _implied(values: Mapping[str, Any]) -> dict[str, Any]:
    """The defaults that follow from what a user has set."""
    lidar = values["lidar"] if isinstance(values.get("lidar"), Mapping) else {}
    implied: dict[str, Any] = {"platform": "trailer"} if "height_m" in lidar else {}
    if values.get("camera") is not None or str(values.get("preset")).lower() == "camera":
        implied["camera"] = {"weather": ["clear", "clear", "cloudy"], "pitch_deg": (2, 10), "fov_deg": 80}
    if values.get("machines"):
        implied |= dict.fromkeys(("excavators", "haul_trucks", "light_vehicles", "people"), 0)
    if values.get("backgrounds"):
        if not {"elevations_deg", "vertical_fov_deg"} & lidar.keys():
            raise InputError(
                "Backgrounds need the sensor that took them; give 'lidar.file', or its 'lines', "
                "'columns' and 'vertical_fov_deg'."
            )
        implied |= {"props": 0, "dust_share": 0}
    return implied
