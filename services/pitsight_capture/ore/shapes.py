"""Rocks as blasting leaves them: bounded by joints and fractures, chipped, and uneven at every scale.

Each is a radius for every direction, about a ball that is then drawn out to the rock's proportions.
"""

from functools import cache

import numpy as np
import trimesh

from pitsight.arrays import Floats
from pitsight.geometry.transforms import pose
from pitsight_capture.meshes import Mesh
from pitsight_capture.ore.settings import Kind

PROPORTIONS = {  # Zingg's classes, as breadth over length and thickness over breadth.
    "angular": ((0.62, 1.0), (0.62, 1.0)),
    "slabby": ((0.6, 1.0), (0.35, 0.66)),
    "elongated": ((0.4, 0.66), (0.6, 1.0)),
    "concave": ((0.55, 1.0), (0.55, 1.0)),
}
TILT_RAD = 0.45
"""A rock in a pile tends to lie on its flat side."""
RIPPLES = 36


@cache
def _ball() -> Mesh:
    sphere = trimesh.creation.icosphere(5)
    return Mesh(np.array(sphere.vertices, np.float32), np.array(sphere.faces))


def random_shape(kind: Kind, rng: np.random.Generator) -> Mesh:
    """Of about unit size, as it lies."""
    directions = _ball().vertices
    if kind == "generic":
        points = directions * _generic(directions, rng)[:, None] * rng.uniform(0.45, 1, 3)
    else:
        radii = _fractured(directions, rng)
        for _ in range(rng.integers(1, 4) if kind == "concave" else rng.random() < 0.3):
            radii = _notched(directions, radii, 0.45 if kind == "concave" else 0.75, rng)
        points = directions * radii[:, None]
        breadth, thickness = (rng.uniform(*span) for span in PROPORTIONS[kind])
        points = points / np.ptp(points.T.copy(), axis=1) * (1, breadth, breadth * thickness)
        points += directions * _unevenness(points, rng)[:, None]
    posture = pose(
        yaw=rng.uniform(0, 2 * np.pi), pitch=rng.normal(0, TILT_RAD / 2), roll=rng.normal(0, TILT_RAD)
    )
    return Mesh(points, _ball().triangles).moved(posture)


def _units(vectors: Floats) -> Floats:
    unit: Floats = vectors / np.linalg.norm(vectors, axis=-1, keepdims=True)
    return unit


def _within(directions: Floats, planes: Floats, sharpness: float) -> Floats:
    """The radii of what lies inside planes, each its normal over its distance, with edges worn round."""
    nearness = np.maximum(planes.astype(np.float32) @ directions.T, np.float32(0.1))
    nearest = nearness.max(axis=0)
    wear = np.exp(np.maximum(np.float32(sharpness) * (nearness / nearest - 1), -30)).sum(axis=0)
    radii: Floats = 1 / (nearest * wear ** (1 / sharpness))
    return radii


def _fractured(directions: Floats, rng: np.random.Generator) -> Floats:
    joints = _units(np.vstack([np.eye(3), -np.eye(3)]) + rng.normal(0, rng.uniform(0.08, 0.35), (6, 3)))
    sharpness = np.exp(rng.uniform(np.log(14), np.log(90)))
    block = directions * _within(directions, joints, sharpness).clip(max=2.2)[:, None]
    fractures, chips = rng.integers(2, 10), rng.integers(6, 22)
    normals = _units(rng.normal(size=(fractures + chips, 3)))
    shares = np.r_[rng.uniform(0.55, 0.85, fractures), rng.uniform(0.72, 0.95, chips)]
    cuts = normals / (shares * (normals @ block[::7].T).max(axis=1))[:, None]
    return _within(directions, np.vstack([joints, cuts]), sharpness).clip(max=2.2)


def _notched(directions: Floats, radii: Floats, deepest: float, rng: np.random.Generator) -> Floats:
    """With a step or a corner broken out: what lies beyond two or three planes at once."""
    at = rng.integers(len(directions))
    leans = rng.normal(size=(rng.integers(2, 4), 3))
    sides = _units(np.cross(leans - leans.mean(axis=0), directions[at]))
    normals = _units(directions[at] + rng.uniform(0.35, 0.9) * sides)
    floor = normals @ directions[at] * radii[at] * rng.uniform(deepest, min(deepest + 0.25, 0.95))
    beyond: Floats = (floor[:, None] / np.maximum(normals @ directions.T, 1e-3)).max(axis=0)
    return np.minimum(radii, beyond)


def _unevenness(points: Floats, rng: np.random.Generator) -> Floats:
    frequencies = np.geomspace(4, 70, RIPPLES)[:, None]
    waves = (_units(rng.normal(size=(RIPPLES, 3))) * frequencies).astype(np.float32)
    phases = waves @ points.T.astype(np.float32) + rng.uniform(0, 7, (RIPPLES, 1)).astype(np.float32)
    creases = abs(np.sin(phases / 2)) - np.float32(2 / np.pi)
    heights: Floats = rng.choice([-1, 1], RIPPLES) * rng.uniform(0.03, 0.15) / frequencies[:, 0] @ creases
    return heights


def _generic(directions: Floats, rng: np.random.Generator) -> Floats:
    radii = []
    for _ in range(rng.integers(1, 4)):
        x, y, z = abs(directions[:, rng.permutation(3)] / rng.uniform(0.4, 1, 3)).T
        drum, signed = np.hypot(x, y), z * np.sign(directions[:, 2])
        solids = [
            np.maximum(np.maximum(x, y), z),
            np.maximum(drum, z),
            np.maximum(drum + signed / 2, z),
            np.hypot(drum, z),
        ]
        radii.append(1 / solids[rng.integers(len(solids))])
    union: Floats = np.max(radii, axis=0)
    return union
