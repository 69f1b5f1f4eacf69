"""Transforms as 4 × 4 matrices, named `target_from_source`."""

import math

import numpy as np
from numpy.typing import ArrayLike

from pitsight.arrays import Floats


def pose(position: ArrayLike = (0, 0, 0), yaw: float = 0.0, pitch: float = 0.0, roll: float = 0.0) -> Floats:
    """Roll about x, then pitch about y (positive dips the nose), then yaw about z, then move."""
    cy, sy, cp, sp, cr, sr = (f(angle) for angle in (yaw, pitch, roll) for f in (math.cos, math.sin))
    matrix = np.array(
        [
            [cy * cp, cy * sp * sr - sy * cr, cy * sp * cr + sy * sr, 0.0],
            [sy * cp, sy * sp * sr + cy * cr, sy * sp * cr - cy * sr, 0.0],
            [-sp, cp * sr, cp * cr, 0.0],
            [0.0, 0.0, 0.0, 1.0],
        ]
    )
    matrix[:3, 3] = position
    return matrix


def transform(target_from_source: Floats, points: Floats) -> Floats:
    """Points (..., 3) in the source frame, moved to the target frame."""
    return points @ target_from_source[:3, :3].T + target_from_source[:3, 3]


def heading(target_from_source: Floats) -> float:
    """The yaw of the source's x axis."""
    return math.atan2(target_from_source[1, 0], target_from_source[0, 0])


def wrap_angle(angle: ArrayLike) -> Floats:
    """The same direction in [−π, π)."""
    return (np.asarray(angle, dtype=np.float64) + np.pi) % (2 * np.pi) - np.pi


def quaternion(target_from_source: Floats) -> Floats:
    """x, y, z and w. SciPy has this too, but a vehicle's install does not have SciPy."""
    r = target_from_source[:3, :3]
    skew, trace = [r[2, 1] - r[1, 2], r[0, 2] - r[2, 0], r[1, 0] - r[0, 1]], np.trace(r)
    products = np.block([[r + r.T + (1 - trace) * np.eye(3), np.c_[skew]], [np.r_[skew, 1 + trace]]])
    row: Floats = products[products.diagonal().argmax()]
    return row / np.linalg.norm(row)
