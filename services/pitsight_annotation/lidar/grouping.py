"""Splits for a folder that lists none. Frames of one place stay together."""

import math
from itertools import pairwise

import numpy as np

from pitsight.arrays import Floats, Ints
from pitsight.items import Split
from pitsight.lidar.recording import FEWEST_FRAMES_TO_SPLIT
from pitsight_annotation.splits import SplitSettings

VOXEL_M = 1.0
NEAR_M = 15.0
"""The ground right around a sensor looks alike everywhere."""
HASHES = np.random.default_rng(0).integers(1, 2**62, 48) * 2 + 1
SAME_PLACE = 0.35
"""The share of occupied voxels that two frames of one place have in common, at least."""
DOMINANT_SHARE, BLOCKS, GAP_SHARE = 0.6, 10, 0.15
"""A place with most of the frames is cut into blocks, with a gap between two splits."""


def signature(points: Floats) -> Ints:
    """MinHash: two frames' signatures agree in about the share of voxels that they have in common."""
    distance = np.hypot(points[:, 0], points[:, 1])
    far = points[distance >= min(NEAR_M, np.median(distance))] if len(points) else np.zeros((1, 3))
    voxels = np.unique(np.floor(far / VOXEL_M).astype(np.int64) @ (1 << 42, 1 << 21, 1))
    mixed = voxels * HASHES[0]
    lowest: Ints = ((mixed ^ mixed >> 29)[:, None] * HASHES).min(axis=0)
    return lowest


def deal(signatures: list[Ints], shares: SplitSettings) -> list[tuple[int, Split | None]]:
    """For each frame, the first frame of its group and its split, or None for a gap between two splits."""
    places, count = _places(signatures), len(signatures)
    largest = max(places, key=len)
    is_cut = len(largest) > max(DOMINANT_SHARE * count, FEWEST_FRAMES_TO_SPLIT)
    blocks: list[list[int]] = [block.tolist() for block in np.array_split(largest, BLOCKS)] if is_cut else []
    groups = [*blocks, *(place for place in places if not (is_cut and place is largest))]
    wanted = {split: share for split, share in shares.shares().items() if share > 0}
    held, dealt = dict.fromkeys(wanted, 0), dict[int, tuple[int, Split | None]]()
    for group in sorted(groups, key=len, reverse=True):
        split = min(wanted, key=lambda name: held[name] / wanted[name] if len(groups) >= 3 else 0)
        held[split] += len(group)
        dealt |= dict.fromkeys(group, (group[0], split))
    for before, block in pairwise(blocks):
        if dealt[before[-1]][1] != dealt[block[-1]][1]:
            dealt |= dict.fromkeys(block[: math.ceil(GAP_SHARE * len(block))], (block[0], None))
    return [dealt[index] for index in range(count)]


def _places(signatures: list[Ints]) -> list[list[int]]:
    """A frame joins the place whose latest frame it is most like, so a drive stays together."""
    latest, places = np.empty((len(signatures), len(HASHES)), np.int64), list[list[int]]()
    for index, own in enumerate(signatures):
        likeness = (latest[: len(places)] == own).mean(axis=1)
        if likeness.max(initial=0) < SAME_PLACE:
            places.append([])
        place = int(likeness.argmax()) if places[-1] else len(places) - 1
        latest[place] = own
        places[place].append(index)
    return places
