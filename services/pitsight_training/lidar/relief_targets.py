"""The examples that the `relief` networks learn from, and their right answers."""

from dataclasses import dataclass

import numpy as np

from pitsight.arrays import Floats, Ints
from pitsight.lidar.cloud import Buckets
from pitsight.lidar.relief import OFFSET_UNITS, PROPOSAL_FIELDS, PROPOSAL_STRIDE, Lens, output_cell_centres
from pitsight.lidar.relief_features import CHANNELS, OVERVIEW_CELL, overview
from pitsight_training.lidar.augment import Scene

FEWEST_HITS = 40
"""An object with fewer points on it is neither something to find nor background."""
FULL_WEIGHT_HITS = 100
"""Sparser objects are drawn less often: their outlines are mostly guesses."""
PATCH_CELLS = 32
PATCH_RIM_UNITS = 8.0
"""An object centred this near a patch's edge is cut, and so is left out of the loss."""
HEAT_SPREAD_UNITS = (2.0, 3.2)
"""By the `peak_cells` of the lens."""
NEAREST_UNITS = 2.4
"""A view this near an object's centre is on it, however small the object."""
BACKGROUND_LABEL, IGNORED_LABEL = 0, -1


@dataclass(frozen=True)
class Patch:
    """A square of the overview. Patches cost far less per object than whole frames do."""

    corner: Floats
    features: Floats
    level: Floats
    fields: Floats
    """The right output (lenses, 6, X, Y)."""
    counted: Floats
    """(lenses, X, Y): 0 where heat is neither right nor wrong."""


def patch_at(scenes: list[Scene], lenses: list[Lens], buckets: Buckets, centre: Floats, unit: float) -> Patch:
    """Each scene has the objects of one lens."""
    half = PATCH_CELLS * OVERVIEW_CELL * unit / 2
    corner, size = centre - half, PATCH_CELLS // PROPOSAL_STRIDE
    features = np.zeros((CHANNELS, PATCH_CELLS, PATCH_CELLS), np.float32)
    level = overview(buckets.around(centre[0], centre[1], half, half), corner, unit, features)
    cell_xy = output_cell_centres(np.indices((size, size)).transpose(1, 2, 0), corner, unit)
    anchors = np.dstack([cell_xy, level[::PROPOSAL_STRIDE, ::PROPOSAL_STRIDE]])
    wanted = (_wanted(*own, anchors, centre, unit) for own in zip(scenes, lenses, strict=True))
    return Patch(corner, features, level, *map(np.array, zip(*wanted, strict=True)))


def _wanted(scene: Scene, lens: Lens, anchors: Floats, centre: Floats, unit: float) -> tuple[Floats, Floats]:
    half, size, blind = PATCH_CELLS * OVERVIEW_CELL * unit / 2, len(anchors), np.isnan(anchors[..., 2])
    fields, counted = np.zeros((PROPOSAL_FIELDS, size, size), np.float32), np.ones((size, size), np.float32)
    off_centre = abs(scene.boxes[:, :2] - centre).max(axis=1)
    for index in np.flatnonzero(off_centre < half + scene.boxes[:, 3] / 2):
        box = scene.boxes[index]
        offsets = box[:3] - anchors
        squared = offsets[..., 0] ** 2 + offsets[..., 1] ** 2
        if scene.hits[index] < FEWEST_HITS or off_centre[index] > half - PATCH_RIM_UNITS * unit:
            counted[squared < max(0.55 * box[3:5].max(), 2 * NEAREST_UNITS * unit) ** 2] = 0
            continue
        heat = np.exp((squared.min() - squared) / (2 * (HEAT_SPREAD_UNITS[lens.peak_cells] * unit) ** 2))
        own = (heat > fields[0]) & ~blind
        fields[0, own] = heat[own]
        fields[1:4, own] = offsets[own].T / (OFFSET_UNITS * unit)
        fields[4:, own] = [[np.sin(2 * box[6])], [np.cos(2 * box[6])]]
    return fields, counted


def patch_centres(
    scene: Scene, buckets: Buckets, count: int, unit: float, rng: np.random.Generator
) -> Floats:
    """Three in five near objects, and the rest anywhere that has points."""
    objects = rng.permutation(scene.boxes[scene.hits >= FEWEST_HITS, :2])[: round(0.6 * count)]
    anywhere = rng.choice(buckets.occupied(), count - len(objects))
    centres: Floats = np.concatenate([objects, anywhere]) + rng.uniform(-16, 16, (count, 2)) * unit
    return centres


def jittered_views(scene: Scene, most: int, unit: float, rng: np.random.Generator) -> Floats:
    """Views that miss their objects by about as much as a proposal does.

    With smaller misses the network would learn that the box is wherever the view is, and never correct it.
    """
    chosen = (scene.hits >= FEWEST_HITS) & (rng.random(len(scene.hits)) * FULL_WEIGHT_HITS < scene.hits)
    x, y, z, length, width, height, yaw = rng.permutation(scene.boxes[chosen])[:most].T
    along, across, up, turn = rng.normal(
        0,
        [
            *np.maximum([0.08 * length, 0.1 * width, 0.08 * height], 0.3 * NEAREST_UNITS * unit),
            np.full(len(x), 0.15),
        ],
    )
    turn += np.pi * (rng.random(len(x)) < 0.4) + rng.uniform(0, np.pi, len(x)) * (rng.random(len(x)) < 0.12)
    cos, sin = np.cos(yaw), np.sin(yaw)
    return np.column_stack(
        [x + along * cos - across * sin, y + along * sin + across * cos, z + up, yaw + turn]
    )


def match_views(scene: Scene, views: Floats, unit: float) -> tuple[Ints, Floats]:
    """For each view, 1 + the class of the object that it is on (or background, or ignored), and that box."""
    if len(scene.boxes) == 0:
        return np.full(len(views), BACKGROUND_LABEL), np.ones((len(views), 7))
    x, y, z, length, width, height, yaw = scene.boxes.T
    dx, dy = views[:, :1] - x, views[:, 1:2] - y
    along, across = dx * np.cos(yaw) + dy * np.sin(yaw), dy * np.cos(yaw) - dx * np.sin(yaw)
    radii = np.maximum([0.38 * length, 0.6 * width], NEAREST_UNITS * unit)
    distance = np.hypot(along / radii[0], across / radii[1])
    distance[abs(views[:, 2:3] - z) > height] = np.inf
    nearest, distance = distance.argmin(axis=1), distance.min(axis=1)
    on_object = (distance < 1) & (scene.hits[nearest] >= FEWEST_HITS)
    labels = np.select(
        [on_object, distance < 1.3], [scene.labels[nearest] + 1, IGNORED_LABEL], BACKGROUND_LABEL
    )
    return labels, scene.boxes[nearest]


def select(
    scene: Scene, views: Floats, scores: Floats, wrong: int, right: int, unit: float, rng: np.random.Generator
) -> Ints:
    """Indices of that many views on background, highest score first, and that many on objects, at random."""
    labels, order = match_views(scene, views, unit)[0], np.argsort(-scores)
    background = order[labels[order] == BACKGROUND_LABEL]
    return np.concatenate([background[:wrong], rng.permutation(np.flatnonzero(labels > 0))[:right]])
