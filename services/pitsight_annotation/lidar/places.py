"""Telling which scans are of one place."""

import numpy as np

from pitsight.arrays import Floats, Ints

VOXEL_M = 1.0
NEAR_M = 15.0
"""The ground right around a sensor looks alike everywhere."""
HASHES = np.random.default_rng(0).integers(1, 2**62, 48) * 2 + 1
SAME_PLACE = 0.35
"""The share of occupied voxels that two frames of one place have in common, at least."""


def signature(points: Floats) -> Ints:
    """MinHash: two frames' signatures agree in about the share of voxels that they have in common."""
    distance = np.hypot(points[:, 0], points[:, 1])
    far = points[distance >= min(NEAR_M, np.median(distance))] if len(points) else np.zeros((1, 3))
    voxels = np.unique(np.floor(far / VOXEL_M).astype(np.int64) @ (1 << 42, 1 << 21, 1))
    mixed = voxels * HASHES[0]
    lowest: Ints = ((mixed ^ mixed >> 29)[:, None] * HASHES).min(axis=0)
    return lowest
