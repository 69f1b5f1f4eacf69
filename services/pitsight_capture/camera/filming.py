"""A site's takes, filmed into a recording."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from pitsight.arrays import Floats, from_npy
from pitsight.camera.recording import CameraFiles, FilmedObject, FilmedSite, Picture
from pitsight.errors import InputError
from pitsight.geometry.transforms import pose
from pitsight.inputs import InputFile, read_input
from pitsight.store import Store
from pitsight_capture.camera import textures
from pitsight_capture.camera.renderer import Renderer
from pitsight_capture.camera.sensor import develop
from pitsight_capture.camera.settings import CameraSettings
from pitsight_capture.camera.sky import Sky, random_sky
from pitsight_capture.meshes import Mesh
from pitsight_capture.staging import Take


@dataclass(frozen=True)
class Setup:
    """The light and the lenses of one run."""

    weather: str
    time: str
    sky: Sky
    focal_px: float
    mount_from_cameras: list[Floats]


def set_up(settings: CameraSettings, store: Store, rng: np.random.Generator) -> Setup:
    weather, time = (
        settings.weather[rng.integers(len(settings.weather))],
        settings.time[rng.integers(len(settings.time))],
    )
    sky = random_sky(weather, time, rng, drawn_picture(store, settings.skies, rng))
    focal_px = settings.width / 2 / np.tan(np.radians(rng.uniform(*settings.fov_deg)) / 2)
    yaws = np.arange(settings.count) * 2 * np.pi / settings.count
    mounts = [pose(yaw=yaw, pitch=np.radians(rng.uniform(*settings.pitch_deg))) for yaw in yaws]
    return Setup(weather, time, sky, focal_px, mounts)


class Crew:
    """Films one site."""

    def __init__(
        self, settings: CameraSettings, scenery: Mesh, store: Store, data: str, rng: np.random.Generator
    ) -> None:
        self._settings, self._store, self._files = settings, store, CameraFiles(store, data)
        self._renderer = Renderer(scenery, textures.atlas(drawn_picture(store, settings.textures, rng)))
        self._pictures: list[Picture] = []

    def set_up(self, rng: np.random.Generator) -> Setup:
        return set_up(self._settings, self._store, rng)

    def film(self, take: Take, setup: Setup, names: Iterator[str], rng: np.random.Generator) -> None:
        """Moment by moment and camera by camera, for as long as there are names."""
        width, height = self._settings.width, self._settings.height
        for frame, world_from_mount in enumerate(take.world_from_mount):
            self._renderer.stage(take, frame, setup.sky)
            for (camera, mount_from_camera), name in zip(
                enumerate(setup.mount_from_cameras), names, strict=False
            ):
                world_from_camera = world_from_mount @ mount_from_camera
                seen = self._renderer.render(world_from_camera, setup.focal_px, width, height)
                self._files.put_picture(
                    name, develop(seen.radiance, setup.sky, self._settings, rng), seen.instances, seen.depth_m
                )
                picture = Picture(
                    id=name,
                    camera=camera,
                    time_s=take.times_s[frame],
                    focal_px=setup.focal_px,
                    world_from_camera=world_from_camera.tolist(),
                    weather="dusty" if len(take.dust) and setup.weather != "foggy" else setup.weather,
                    time=setup.time,
                    objects=[
                        FilmedObject(
                            instance=owner,
                            label=take.actors[owner - 1].label,
                            kind=take.actors[owner - 1].kind,
                            whole_pixels=pixels,
                        )
                        for owner, pixels in seen.whole_pixels.items()
                    ],
                )
                self._pictures.append(picture)

    def finish(self, site: int, name: str) -> None:
        self._files.put_site(site, FilmedSite(name=name, pictures=self._pictures))


def drawn_picture(store: Store, files: list[InputFile], rng: np.random.Generator) -> Floats | None:
    if not files:
        return None
    file = files[rng.integers(len(files))]
    try:
        image = from_npy(read_input(store, file)).astype(np.float32)
        if image.ndim != 3 or image.shape[2] != 3 or min(image.shape[:2]) < 4 or not np.isfinite(image).all():
            raise ValueError("not an image")
    except (ValueError, EOFError) as error:
        raise InputError(f"{file.name} is not as `pitsight simulate` prepares it.") from error
    return image
