"""The files of a camera dataset.

sites/<index>.json    some of the frames, with their splits and boxes
images/<file>         each picture's bytes, as they were recorded or imported
"""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from pitsight.arrays import Floats
from pitsight.items import Dataset, Record, Split
from pitsight.parts import read_frames
from pitsight.store import Readable


class LabelledObject(Record):
    label: str
    box: tuple[float, float, float, float]
    """Left, top, right and bottom of what is visible, in the upright picture. A pixel is 1 wide."""
    visible: float | None = None
    """The share of it that is neither hidden nor outside the frame, if that is known."""
    kind: str = ""
    is_crowd: bool = False
    """A region of many, in which boxes are neither right nor wrong."""


class Frame(Record):
    id: str
    file: str
    group: str
    """Its route, site or original. Frames of one group are near copies, and share a split."""
    split: Split
    width: int
    height: int
    weather: str = ""
    time: str = ""
    objects: list[LabelledObject]

    def boxes(self) -> Floats:
        return np.array([item.box for item in self.objects], np.float64).reshape(-1, 4)

    def scored_labels(self) -> list[str]:
        return [item.label for item in self.objects if not item.is_crowd]


@dataclass(frozen=True)
class DatasetFiles[StoreT: Readable]:
    store: StoreT
    data: str

    def site(self, index: int) -> list[Frame]:
        return read_frames(Frame, self.store, self.data, index)

    def image_key(self, frame: Frame) -> str:
        return f"{self.data}/images/{frame.file}"


@dataclass(frozen=True)
class Sample:
    """A frame, and where its picture is."""

    frame: Frame
    files: DatasetFiles[Readable]

    def image_bytes(self) -> bytes:
        return self.files.store.get(self.files.image_key(self.frame))


def samples(store: Readable, dataset: Dataset, split: Split | None = None) -> Iterator[Sample]:
    """The frames of one split, or of all."""
    files = DatasetFiles(store, dataset.data)
    for index in range(len(dataset.sites)):
        yield from (Sample(frame, files) for frame in files.site(index) if split in (None, frame.split))
