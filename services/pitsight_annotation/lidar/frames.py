"""A labelled frame from its points and boxes, wherever those came from."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from pitsight.arrays import Floats, Ints
from pitsight.geometry.boxes import inside
from pitsight.lidar.dataset import Difficulty, LabelledObject, difficulty

GROUND_SHARE = 0.04
"""Without the simulator's word on each ray, this much of a box's height is taken for ground."""


@dataclass(frozen=True)
class Box:
    label: str
    values: Floats
    level: Difficulty | None = None
    """If its source gives one."""


def labelled(
    points: Floats, boxes: Sequence[Box], classes: list[str], instances: Ints | None
) -> tuple[list[LabelledObject], Ints, list[Floats]]:
    """The objects, each point's class, and the crops. With instances, what is wholly hidden is left out."""
    by_axis = np.asfortranarray(points)  # The test then runs on several points at once.
    masks = [inside(by_axis, box.values) for box in boxes]
    keeps_hidden = instances is None
    if instances is None:
        instances = np.zeros(len(points), np.int32)
        for number, (box, mask) in enumerate(zip(boxes, masks, strict=True), 1):
            instances[mask & (points[:, 2] > box.values[2] + (GROUND_SHARE - 0.5) * box.values[5])] = number
    hits = np.bincount(instances, minlength=len(boxes) + 1)[1:]
    objects, crops = [], []
    for box, mask, own in zip(boxes, masks, hits.tolist(), strict=True):
        crop = points.compress(mask, axis=0)
        if own or len(crop) or keeps_hidden:
            level = box.level or difficulty(box.values, len(crop))
            objects.append(
                LabelledObject(
                    label=box.label, box=tuple(box.values), points=len(crop), hits=own, difficulty=level
                )
            )
            crops.append(crop)
    return (
        objects,
        np.array([0, *(1 + classes.index(box.label) for box in boxes)], np.uint8)[instances],
        crops,
    )
