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


def network_input(source: ImageSource, most_pixels: int = MAX_PIXELS) -> Array:
    """(SIZE, SIZE, 3): the whole picture, whatever its shape."""
    return resized(load_reduced(source, 2 * SIZE, most_pixels)[0], SIZE, SIZE)


def looks(picture: Array) -> Floats:
    """Its light, its room below white, and its fine detail as a share of its coarse detail."""
    grey = cv2.cvtColor(picture, cv2.COLOR_RGB2GRAY).astype(np.float32)
    # The finest band is left out, as noise and JPEG blocks fill it in the most blurred picture.
    fine, middle, coarse = (cv2.blur(grey, (side, side)) for side in (2, 4, 12))
    detail = cv2.norm(fine, middle, cv2.NORM_L1) / (cv2.norm(middle, coarse, cv2.NORM_L1) + 0.05 * grey.size)
    light = cv2.mean(grey)[0]
    return np.array([light, 255 - light, detail])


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
