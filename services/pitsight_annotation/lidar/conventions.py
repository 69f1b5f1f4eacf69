"""Other ways to write a box, and whether the points say that a dataset uses one."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from pitsight.arrays import Floats, Mask, compiled
from pitsight.geometry.boxes import inside
from pitsight.lidar.cloud import within

FEWEST_POINTS = 20
CLEAR_GAIN = 1.15
RAISED_SHARE = 0.1
"""Of a box's height. Lower points may be ground, which fits a sunken box as well as the right one."""
FLOOR_CELLS = 24
SIDEWAYS = 1.3


@dataclass(frozen=True)
class Convention:
    meaning: str
    mended: Callable[[Floats], Floats]


def _added(box: Floats, index: int, amount: float) -> Floats:
    moved = box.copy()
    moved[index] += amount
    return moved


CONVENTIONS = {
    "z-bottom": Convention("z is at the bottom of each box", lambda box: _added(box, 2, box[5] / 2)),
    "z-top": Convention("the boxes are half their height too high", lambda box: _added(box, 2, -box[5] / 2)),
    "swapped-size": Convention("length and width are swapped", lambda box: box[[0, 1, 2, 4, 3, 5, 6]]),
    "reversed-size": Convention(
        "the sizes are height, width, length", lambda box: box[[0, 1, 2, 5, 4, 3, 6]]
    ),
    "yaw-clockwise": Convention("yaw runs clockwise", lambda box: _added(box, 6, -2 * box[6])),
    "yaw-quarter": Convention("yaw is a quarter turn off", lambda box: _added(box, 6, np.pi / 2)),
    "yaw-camera": Convention(
        "yaw is KITTI's camera angle", lambda box: _added(box, 6, -2 * box[6] - np.pi / 2)
    ),
    "yaw-degrees": Convention("yaw is in degrees", lambda box: _added(box, 6, np.radians(box[6]) - box[6])),
    "length-along-y": Convention(
        "each object's long side lies along its y axis",
        lambda box: _added(box[[0, 1, 2, 4, 3, 5, 6]], 6, np.pi / 2),
    ),
}


def mended(box: Floats, conventions: Sequence[str]) -> Floats:
    for name in sorted(conventions, key=lambda name: not name.endswith(("size", "degrees"))):
        box = CONVENTIONS[name].mended(box)
    return box


def fits(points: Floats, box: Floats) -> Floats:
    """How many raised points the box holds as it is, and then under each convention."""
    centred = np.concatenate([np.zeros(3), box[3:]])
    reach = float(np.linalg.norm(box[3:6])) * 0.6
    near = points - box[:3]
    near = near.compress(within(near, reach), axis=0)
    raised = near.compress(_is_raised(near, reach, RAISED_SHARE * box[5]), axis=0)
    readings = [centred, *(convention.mended(centred) for convention in CONVENTIONS.values())]
    return np.array([inside(raised, reading).sum() for reading in readings], float)


def doubts(boxes: Floats, counts: Floats) -> list[str]:
    """`counts` has a row of `fits` for each box."""
    if not len(boxes):
        return []
    is_sideways = np.median(boxes[:, 4] / boxes[:, 3]) > SIDEWAYS
    telling = counts[counts.max(axis=1) >= FEWEST_POINTS]
    if np.mean(counts[:, 0] > 0) < 0.25 and len(telling) < 0.25 * len(boxes):
        return [
            "Most boxes hold no points but ground; check that labels and clouds share one frame and unit."
        ]
    shares = (
        (telling / telling.max(axis=1, keepdims=True)).mean(axis=0)
        if len(telling)
        else np.ones(counts.shape[1])
    )
    own, others = shares[0], dict(zip(CONVENTIONS, shares[1:], strict=True))
    # These two give the same boxes. Objects are longer than wide, which tells them apart.
    del others["yaw-quarter" if is_sideways else "swapped-size"]
    best = max(others, key=others.__getitem__)
    if others[best] > CLEAR_GAIN * own:
        return [
            f"It seems that {CONVENTIONS[best].meaning}: read so, the boxes hold {others[best]:.0%} "
            "of their objects' "
            f"points, and as they are {own:.0%}. If so, delete the dataset and import it with "
            f"--convention {best}."
        ]
    if is_sideways:
        return [
            "The boxes fit, but are wider than long, so headings will point sideways; to turn them, "
            "delete the "
            "dataset and import it with --convention length-along-y."
        ]
    return []


@compiled
def _is_raised(points: Floats, reach: float, rise: float) -> Mask:
    """Above the lowest point of the cells around it."""
    floors = np.full((FLOOR_CELLS + 5, FLOOR_CELLS + 5), np.inf)
    cells = ((points[:, :2] / reach + 1) * FLOOR_CELLS / 2).astype(np.int64) + 2
    for n in range(len(points)):
        floors[cells[n, 0], cells[n, 1]] = min(floors[cells[n, 0], cells[n, 1]], points[n, 2])
    mask = np.empty(len(points), np.bool_)
    for n in range(len(points)):
        i, j = cells[n, 0], cells[n, 1]
        mask[n] = points[n, 2] > floors[i - 2 : i + 3, j - 2 : j + 3].min() + rise
    return mask
