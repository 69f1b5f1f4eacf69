"""A cloud or a picture with its boxes, ready for a page."""

import base64
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from pitsight.arrays import Array, Floats
from pitsight.camera.images import to_jpeg
from pitsight.geometry.boxes import inside
from pitsight.palette import class_hex

MOST_POINTS, MOST_BOXED_POINTS, MOST_BOXES = 45_000, 15_000, 300
BOX_HEADER = ("x (m)", "y (m)", "z (m)", "length", "width", "height", "yaw (rad)")
PIXEL_HEADER = ("left", "top", "right", "bottom")


@dataclass(frozen=True)
class Mark:
    box: Sequence[float]
    """Seven numbers in a cloud, and four in a picture."""
    caption: str
    colour: str

    @classmethod
    def of(
        cls, box: Sequence[float], label: str, classes: Sequence[str], score: float | None = None
    ) -> "Mark":
        return cls(box, label if score is None else f"{label} {score:.2f}", class_hex(classes.index(label)))


@dataclass(frozen=True)
class Picture:
    url: str
    size: tuple[int, int]
    """That of the boxes."""
    marks: Sequence[Mark]

    @classmethod
    def of(cls, image: Array, size: tuple[int, int] | None = None, marks: Sequence[Mark] = ()) -> "Picture":
        url = f"data:image/jpeg;base64,{base64.b64encode(to_jpeg(image, 88)).decode()}"
        return cls(url, size or (image.shape[1], image.shape[0]), marks)


@dataclass(frozen=True)
class Scene:
    cloud: dict[str, Any] | None = None
    """What cloud-view.js draws."""
    picture: Picture | None = None
    headline: str = ""
    tone: str = ""
    """good, warn or bad."""
    notes: Sequence[str] = ()
    header: Sequence[str] = ()
    rows: Sequence[Sequence[object]] = field(default_factory=list)


def cloud_view(points: Floats, marks: Sequence[Mark]) -> dict[str, Any]:
    """Points in boxes are thinned last, or a person would vanish. All is sent as steps from the middle."""
    points, marks = np.array(points[:, :3], np.float64), marks[:MOST_BOXES]
    is_boxed = np.zeros(len(points), bool)
    for mark in marks:
        is_boxed |= inside(points, np.array(mark.box, np.float64))
    parts = (points[is_boxed], MOST_BOXED_POINTS), (points[~is_boxed], MOST_POINTS)
    # By chance and not by stride, which could meet a sensor's number of beams and drop most of them.
    rng = np.random.default_rng(0)
    kept = np.concatenate([part[rng.random(len(part)) * len(part) < most] for part, most in parts])
    origin = np.median(kept, axis=0) if len(kept) else np.zeros(3)
    step_m = max(float(np.abs(kept - origin).max(initial=0)), 1.0) / 32767
    return {
        "points": base64.b64encode(((kept - origin) / step_m).round().astype("<i2").tobytes()).decode(),
        "step": step_m,
        "sensor": (-origin).tolist(),
        "boxes": [
            {"box": [*(mark.box[:3] - origin), *mark.box[3:]], "caption": mark.caption, "colour": mark.colour}
            for mark in marks
        ],
    }


def warm_up() -> None:
    """Load the compiled loops, so that the first page does not wait for them."""
    from pitsight.lidar import wire

    wire.warm_up()
    cloud_view(np.ones((1, 3)), [Mark([0.0] * 7, "", "")])
