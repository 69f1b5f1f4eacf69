"""Splits for a folder that lists none. Frames of one place stay together."""

import numpy as np

from pitsight.arrays import Floats, Ints
from pitsight.items import Split
from pitsight.lidar.recording import FEWEST_FRAMES_TO_SPLIT
from pitsight_annotation.splits import SplitSettings, split_of_site, splits_in_turn

VOXEL_M = 1.0
NEAR_M = 15.0
"""The ground right around a sensor looks alike everywhere."""
HASHES = np.random.default_rng(0).integers(1, 2**62, 48) * 2 + 1
SAME_PLACE = 0.35
"""The share of occupied voxels that two frames of one place have in common, at least."""
BLOCKS, GAP_SHARE = 10, 0.15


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
    latest, firsts, groups = np.empty((len(signatures), len(HASHES)), np.int64), list[int](), []
    for index, own in enumerate(signatures):
        likeness = (latest[: len(firsts)] == own).mean(axis=1)
        group = int(likeness.argmax()) if likeness.max(initial=0) >= SAME_PLACE else len(firsts)
        firsts += [index] * (group == len(firsts))
        latest[group] = own
        groups.append(group)
    if len(firsts) >= 3 or len(groups) < FEWEST_FRAMES_TO_SPLIT:
        splits = splits_in_turn(len(firsts), shares) if len(firsts) >= 3 else [split_of_site(0, shares)] * 2
        return [(firsts[group], splits[group]) for group in groups]
    dealt: list[tuple[int, Split | None]] = []
    splits = splits_in_turn(BLOCKS, shares)
    for number, block in enumerate(np.array_split(np.arange(len(groups)), BLOCKS)):
        gap = int(np.ceil(GAP_SHARE * len(block))) if number and splits[number - 1] != splits[number] else 0
        dealt += [(int(block[0]), splits[number] if place >= gap else None) for place in range(len(block))]
    return dealt
