"""The box and area of every instance in a mask."""

import numpy as np

from pitsight.arrays import Array, Ints, compiled


@compiled
def instance_boxes(mask: Array) -> Ints:
    """For each value from 0 to 255: left, top, right, bottom and pixels. Right and bottom are exclusive."""
    height, width = mask.shape
    boxes = np.zeros((256, 5), np.int64)
    boxes[:, 0], boxes[:, 1] = width, height
    for y in range(height):
        if mask[y].max():
            for x in range(width):
                value = mask[y, x]
                if value:
                    boxes[value, 0], boxes[value, 1] = min(boxes[value, 0], x), min(boxes[value, 1], y)
                    boxes[value, 2], boxes[value, 3] = max(boxes[value, 2], x + 1), y + 1
                    boxes[value, 4] += 1
    return boxes
