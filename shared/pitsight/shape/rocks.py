"""The files of rocks, the same in a recording and in a dataset. Each rock is a site of its own.

rocks/<index>.json   its cameras; in a dataset also its split and its true measures
views/<index>.npz    for each view, as zstd of .npy: `picture-<n>` and, if known, `depths-<n>`
meshes/<index>.npz   in a recording: its vertices in metres, and its triangles
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
import zstandard

from pitsight.arrays import Array, Floats, Ints, from_npy, from_npz, to_npy, to_npz
from pitsight.items import Dataset, Record, Split
from pitsight.shape.cameras import Camera
from pitsight.shape.measures import Measures
from pitsight.shape.shots import Shot
from pitsight.store import Readable, Store

LABEL = "rock"


class Pose(Record):
    world_from_camera: list[list[float]]
    """The rock's middle is the origin."""
    lens: list[list[float]]

    @classmethod
    def of(cls, camera: Camera) -> Self:
        return cls(world_from_camera=camera.world_from_camera.tolist(), lens=camera.lens.tolist())

    def camera(self) -> Camera:
        return Camera(np.array(self.world_from_camera), np.array(self.lens))


class Rock(Record):
    group: str
    """Its name."""
    kind: str
    poses: list[Pose]
    split: Split = "train"
    measures: Measures | None = None
    """In metres. Known for simulated rocks."""


@dataclass(frozen=True)
class View:
    """Kept compressed, so that a whole dataset fits in memory."""

    camera: Camera
    picture: bytes
    depths: bytes = b""

    @classmethod
    def of(cls, shot: Shot, depths: Floats | None = None) -> Self:
        packed = b"" if depths is None else _packed(depths.astype(np.float16))
        return cls(shot.camera, _packed(shot.pixels), packed)

    def shot(self) -> Shot:
        return Shot(from_npy(zstandard.decompress(self.picture)), self.camera)

    def front_and_back(self) -> Floats:
        """(H, W, 2): how many pixel sizes beyond the origin each ray enters and leaves; NaN if it misses."""
        return from_npy(zstandard.decompress(self.depths)).astype(np.float32)


def _packed(array: Array) -> bytes:
    return zstandard.compress(to_npy(array), 1)


@dataclass(frozen=True)
class RockFiles[StoreT: Readable]:
    store: StoreT
    data: str

    def put_rock(self: "RockFiles[Store]", index: int, rock: Rock) -> None:
        self.store.put(f"{self.data}/rocks/{index}.json", rock.to_bytes())

    def rock(self, index: int) -> Rock:
        return Rock.model_validate_json(self.store.get(f"{self.data}/rocks/{index}.json"))

    def views_key(self, index: int) -> str:
        return f"{self.data}/views/{index}.npz"

    def put_views(self: "RockFiles[Store]", index: int, views: Sequence[View]) -> None:
        parts = {
            f"{name}-{number}": np.frombuffer(data, np.uint8)
            for number, view in enumerate(views)
            for name, data in (("picture", view.picture), ("depths", view.depths))
        }
        self.store.put(self.views_key(index), to_npz(parts))

    def put_mesh(self: "RockFiles[Store]", index: int, vertices: Floats, triangles: Ints) -> None:
        arrays: dict[str, Array] = {
            "vertices": vertices.astype(np.float32),
            "triangles": triangles.astype(np.min_scalar_type(len(vertices))),
        }
        self.store.put(f"{self.data}/meshes/{index}.npz", to_npz(arrays))

    def mesh(self, index: int) -> tuple[Floats, Ints]:
        arrays = from_npz(self.store.get(f"{self.data}/meshes/{index}.npz"))
        return arrays["vertices"].astype(np.float64), arrays["triangles"].astype(np.int64)


@dataclass(frozen=True)
class Sample:
    """A rock, and where its views are."""

    frame: Rock
    files: RockFiles[Readable]
    index: int

    def views(self) -> list[View]:
        parts = from_npz(self.files.store.get(self.files.views_key(self.index)))
        return [
            View(pose.camera(), parts[f"picture-{number}"].tobytes(), parts[f"depths-{number}"].tobytes())
            for number, pose in enumerate(self.frame.poses)
        ]


def samples(store: Readable, dataset: Dataset, split: Split | None = None) -> list[Sample]:
    """The rocks of one split, or of all."""
    files = RockFiles(store, dataset.data)
    every = (Sample(files.rock(index), files, index) for index in range(len(dataset.sites)))
    return [sample for sample in every if split in (None, sample.frame.split)]
