"""Telling near copies of a picture."""

import cv2

from pitsight.arrays import Array

HASH_SIDE, SAME_VIEW = 12, 0.85
"""Two pictures are near copies if this share of their left-to-right slopes agree."""


def signature(image: Array) -> Array:
    grey = cv2.resize(image[..., 1], (HASH_SIDE + 1, HASH_SIDE), interpolation=cv2.INTER_AREA)
    return (grey[:, 1:] > grey[:, :-1]).ravel()
