"""The files of a traverse dataset.

sites/<index>.json     some of the frames, with their labels and splits
pictures/<index>.npz   their picture files, as they were recorded or imported
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby
from typing import Literal

from pitsight.items import Dataset, Record, Split
from pitsight.parts import read_frames
from pitsight.store import Readable
from pitsight.traverse.packs import pack_key, unpacked

Label = Literal["go", "no_go"]
GO: Label = "go"
NO_GO: Label = "no_go"
CLASSES: list[str] = [GO, NO_GO]


class Frame(Record):
    id: str
    picture: int
    """Its place in the site's pack."""
    group: str
    """Its layout, run or set of near copies. Frames of one group share a split."""
    split: Split
    label: Label
    reach_m: float | None = None
    """How far ahead the label speaks of. Not known of a picture that came with its label."""
    stop_m: float | None = None
    """How much further the robot got before it was stopped, if it was."""

    def scored_labels(self) -> list[str]:
        return [self.label]


@dataclass(frozen=True)
class Sample:
    frame: Frame
    pack: str
    """The key of the file that holds its picture."""

    @property
    def is_blocked(self) -> bool:
        return self.frame.label == NO_GO


def samples(store: Readable, dataset: Dataset, split: Split | None = None) -> list[Sample]:
    """The frames of one split, or of all."""
    sites = (site_samples(store, dataset, index) for index in range(len(dataset.sites)))
    return [sample for site in sites for sample in site if split in (None, sample.frame.split)]


def site_samples(store: Readable, dataset: Dataset, index: int) -> list[Sample]:
    frames = read_frames(Frame, store, dataset.data, index)
    return [Sample(frame, pack_key(dataset.data, index)) for frame in frames]


def picture_files(store: Readable, chosen: Sequence[Sample]) -> Iterator[bytes]:
    """Quickest for samples in the dataset's order."""
    for key, together in groupby(chosen, lambda sample: sample.pack):
        pictures = unpacked(store.get(key))
        yield from (pictures[sample.frame.picture] for sample in together)
