"""The pictures in ROS messages."""

from collections.abc import Mapping
from typing import Any

import cv2
import numpy as np

from pitsight.arrays import Array
from pitsight.camera.images import load_image
from pitsight.errors import InputError
from pitsight.ros.messages import IMAGES, listing

ENCODINGS: dict[str, tuple[str, int, int | None]] = {
    "rgb8": ("u1", 3, None),
    "rgba8": ("u1", 4, None),
    "bgr8": ("u1", 3, cv2.COLOR_BGR2RGB),
    "bgra8": ("u1", 4, cv2.COLOR_BGRA2RGB),
    "8uc3": ("u1", 3, cv2.COLOR_BGR2RGB),
    "mono8": ("u1", 1, None),
    "8uc1": ("u1", 1, None),
    "mono16": ("u2", 1, None),
    "rgb16": ("u2", 3, None),
    "bgr16": ("u2", 3, cv2.COLOR_BGR2RGB),
    "yuv422": ("u1", 2, cv2.COLOR_YUV2RGB_UYVY),
    "uyvy": ("u1", 2, cv2.COLOR_YUV2RGB_UYVY),
    "yuv422_yuy2": ("u1", 2, cv2.COLOR_YUV2RGB_YUY2),
    "yuyv": ("u1", 2, cv2.COLOR_YUV2RGB_YUY2),
    "bayer_rggb8": ("u1", 1, cv2.COLOR_BayerRGGB2RGB),
    "bayer_bggr8": ("u1", 1, cv2.COLOR_BayerBGGR2RGB),
    "bayer_gbrg8": ("u1", 1, cv2.COLOR_BayerGBRG2RGB),
    "bayer_grbg8": ("u1", 1, cv2.COLOR_BayerGRBG2RGB),
}
"""Each with its number type, its channels and its conversion to RGB."""


def pixels_of(message: Any) -> Array:
    """Of a sensor_msgs/Image, whose rows may be padded."""
    if (encoding := message.encoding.lower()) not in ENCODINGS:
        raise InputError(
            f"The pictures are encoded as '{encoding[:40]}'; use one of {listing(list(ENCODINGS))}."
        )
    code, channels, conversion = ENCODINGS[encoding]
    kind, shape = (
        np.dtype((">" if message.is_bigendian else "<") + code),
        (message.height, message.width, channels),
    )
    pixel = channels * kind.itemsize
    strides = max(message.step, message.width * pixel), pixel, kind.itemsize
    try:
        pixels = np.ndarray(shape, kind, memoryview(message.data), 0, strides).astype(code)
        return load_image(pixels if conversion is None else cv2.cvtColor(pixels, conversion))
    except (TypeError, ValueError, cv2.error):
        raise InputError(f"A picture of {shape[1]} × {shape[0]} has {len(message.data):,} bytes.") from None


def camera_topics(topics: Mapping[str, str]) -> list[str]:
    """Without depth pictures, or the compressed copy of another topic."""
    pictures = [topic for topic, kind in topics.items() if kind in IMAGES and "depth" not in topic.lower()]
    return [topic for topic in pictures if topic.removesuffix("/compressed") not in set(pictures) - {topic}]
