"""An answer's heat maps over its picture."""

import cv2
import numpy as np

from pitsight.arrays import Array
from pitsight.traverse.answers import TraverseAnswer

BLOCKING, NOVEL, COVER = (255, 30, 20), (170, 60, 255), 0.65


def heat_map(image: Array, answer: TraverseAnswer) -> Array:
    """The RGB picture, red where it speaks against driving on, and violet where it is novel."""
    shown, blocking = image.astype(np.float32), np.array(answer.blocking, np.float32)
    if answer.reason == "blocked":
        # Many faint cells can block together, or a strict threshold can turn on one.
        blocking /= blocking.max(initial=0.01)
    for grid, colour in ((np.array(answer.novelty, np.float32), NOVEL), (blocking, BLOCKING)):
        cover = COVER * cv2.resize(grid, image.shape[1::-1], interpolation=cv2.INTER_CUBIC).clip(0, 1)
        shown += (colour - shown) * cover[..., None]
    return shown.round().astype(np.uint8)
