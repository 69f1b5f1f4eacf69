"""A picture as the networks see it, and whether it is fit to be judged at all."""

from typing import Self

import cv2
import numpy as np

from pitsight.arrays import Array, Floats
from pitsight.camera.images import MAX_PIXELS, ImageSource, load_reduced, resized
from pitsight.items import Record
from pitsight.traverse.answers import Fault

SIZE = 128
FAR = 0.7
"""A picture is far beyond the training's when it has under this share of the least that they had."""
STRAY = 0.3
"""Of the median."""
FINE_PX, COARSE_PX = 1, 4
"""Anything finer is left out, as noise and JPEG blocks fill it in the most blurred picture."""
_DIAGONAL = np.diag([0.5, -1, 0.5])
BENDS = np.array([[1.0, -2, 1]]), np.array([[1.0], [-2], [1]]), _DIAGONAL, _DIAGONAL[::-1].copy()


def network_input(source: ImageSource, most_pixels: int = MAX_PIXELS) -> Array:
    """(SIZE, SIZE, 3): the whole picture, whatever its shape."""
    return resized(load_reduced(source, 2 * SIZE, most_pixels)[0], SIZE, SIZE)


def looks(picture: Array) -> Floats:
    """Its light, its room below white, and its fine detail as a share of its coarse detail.

    The detail is that of the poorest direction, as motion blurs only one.
    """
    grey = cv2.cvtColor(picture, cv2.COLOR_RGB2GRAY).astype(np.float32)
    light = cv2.mean(grey)[0]
    return np.array([light, 255 - light, min(_detail(grey, FINE_PX) / (_detail(grey, COARSE_PX) + 0.1))])


def _detail(grey: Array, scale_px: float) -> Floats:
    """For each direction, the root mean square of the second derivative at that scale."""
    smooth = cv2.GaussianBlur(grey, (0, 0), scale_px)
    bends = [cv2.norm(cv2.filter2D(smooth, -1, bend)[4:-4, 4:-4]) for bend in BENDS]
    return np.array([bend * scale_px**2 / (SIZE - 8) for bend in bends])


class Limits(Record):
    least_light: float
    least_headroom: float
    least_detail: float

    @classmethod
    def of(cls, pictures: Array) -> Self:
        """A few frames that are far from all the rest, as when a camera starts, must not lift a limit."""
        measures = np.sort([looks(picture) for picture in pictures], axis=0)
        strays = np.count_nonzero(measures < STRAY * np.median(measures, axis=0), axis=0)
        are_few = strays <= max(2, 0.01 * len(pictures))
        light, headroom, detail = FAR * measures[strays * are_few, range(3)]
        return cls(least_light=light, least_headroom=headroom, least_detail=detail)

    def fault(self, picture: Array) -> Fault | None:
        light, headroom, detail = looks(picture)
        if light <= self.least_light:
            return "too_dark"
        if headroom <= self.least_headroom:
            return "too_bright"
        return "blurred" if detail <= self.least_detail else None
