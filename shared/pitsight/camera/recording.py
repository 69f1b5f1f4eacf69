"""The files of a camera recording. They can stand beside those of a LiDAR.

camera/<index>.json      the site's pictures, with their poses and objects
images/<picture>.jpg
masks/<picture>.png      uint8: 0, or the instance of the object at the pixel's middle
depth/<picture>.npy.zst  float16 metres along the camera's axis; infinite for the sky
"""

from dataclasses import dataclass

import cv2
import numpy as np
import zstandard

from pitsight.arrays import Array, Floats, from_npy, to_npy
from pitsight.camera.images import to_jpeg
from pitsight.items import Record
from pitsight.store import Readable, Store


class FilmedObject(Record):
    instance: int
    label: str
    kind: str
    whole_pixels: float
    """How many it would cover with nothing before it and no edge to the frame."""


class Picture(Record):
    id: str
    camera: int
    time_s: float
    focal_px: float
    """The axis goes through the middle of the picture."""
    world_from_camera: list[list[float]]
    """The camera looks along its x axis, with y left and z up."""
    weather: str
    time: str
    objects: list[FilmedObject]
    """Those in the mask."""


class FilmedSite(Record):
    name: str
    pictures: list[Picture]


@dataclass(frozen=True)
class CameraFiles[StoreT: Readable]:
    store: StoreT
    data: str

    def put_site(self: "CameraFiles[Store]", index: int, site: FilmedSite) -> None:
        self.store.put(f"{self.data}/camera/{index}.json", site.to_bytes())

    def site(self, index: int) -> FilmedSite:
        return FilmedSite.model_validate_json(self.store.get(f"{self.data}/camera/{index}.json"))

    def put_picture(
        self: "CameraFiles[Store]", name: str, image: Array, mask: Array, depth_m: Floats
    ) -> None:
        self.store.put(self.image_key(name), to_jpeg(image))
        self.store.put(self.mask_key(name), cv2.imencode(".png", mask)[1].tobytes())
        with np.errstate(over="ignore"):
            depth = zstandard.compress(to_npy(depth_m.astype(np.float16)), 1)
        self.store.put(f"{self.data}/depth/{name}.npy.zst", depth)

    def image_key(self, name: str) -> str:
        return f"{self.data}/images/{name}.jpg"

    def mask_key(self, name: str) -> str:
        return f"{self.data}/masks/{name}.png"

    def mask(self, name: str) -> Array:
        return np.asarray(
            cv2.imdecode(np.frombuffer(self.store.get(self.mask_key(name)), np.uint8), cv2.IMREAD_GRAYSCALE)
        )

    def depth_m(self, name: str) -> Floats:
        return from_npy(zstandard.decompress(self.store.get(f"{self.data}/depth/{name}.npy.zst"))).astype(
            np.float32
        )
