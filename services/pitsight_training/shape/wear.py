"""What real cameras and real outlines do to a clean picture."""

import cv2
import numpy as np

from pitsight.arrays import Array


def recoloured(image: Array, rng: np.random.Generator) -> Array:
    """RGB bytes with another contrast, saturation and tint."""
    curve = (255 * (np.arange(256) / 255) ** np.exp(rng.normal(0, 0.2)) + 0.5).astype(np.uint8)
    saturation = rng.uniform(0.2, 1.2)
    matrix = np.exp(rng.normal(0, 0.06, (3, 1))) * (saturation * np.eye(3) + (1 - saturation) / 3)
    return np.asarray(cv2.transform(cv2.LUT(image, curve), matrix))


def degraded(image: Array, fewest_px: int, rng: np.random.Generator) -> Array:
    """As if taken with fewer pixels, noisier, and saved as JPEG."""
    size = len(image)
    side = int(np.exp(rng.uniform(np.log(fewest_px), np.log(1.3 * size))).clip(max=size))
    small = cv2.resize(image, (side, side), interpolation=cv2.INTER_AREA)
    noise = rng.standard_normal((side, side, 1), np.float32) * np.float32(rng.uniform(0, 6))
    small = (small + noise).clip(0, 255).astype(np.uint8)
    if rng.random() < 0.5:
        quality = cv2.IMWRITE_JPEG_QUALITY, int(rng.integers(45, 96))
        small = np.asarray(cv2.imdecode(cv2.imencode(".jpg", small, quality)[1], cv2.IMREAD_COLOR))
    return np.asarray(cv2.resize(small, (size, size), interpolation=cv2.INTER_LINEAR))


def roughened(cover: Array, rng: np.random.Generator) -> Array:
    """An outline that is a pixel or two off, here and there."""
    drift = cv2.resize(
        rng.normal(0, 25, (10, 10)).astype(np.float32), cover.shape, interpolation=cv2.INTER_CUBIC
    )
    soft = cv2.GaussianBlur(cover, (0, 0), rng.uniform(0.7, 2.5)).astype(np.float32)
    edge: Array = (128 + rng.uniform(2, 8) * (soft + drift.clip(-60, 60) - 128)).clip(0, 255)
    return edge.astype(np.uint8)
