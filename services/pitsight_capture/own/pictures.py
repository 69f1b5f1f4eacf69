"""A user's skies and textures, as linear RGB of the sizes that the renderer uses."""

import re
from pathlib import Path

import cv2
import numpy as np

from pitsight.arrays import Floats
from pitsight.camera.images import MAX_PIXELS, load_image, read_bytes
from pitsight.errors import InputError
from pitsight_capture.camera.textures import SIZE

WIDEST_SKY = 2048
MOST_RADIANCE = 60_000.0
"""What float16, in which they are stored, can hold."""


def read_sky(path: Path) -> Floats:
    """An equirectangular panorama: Radiance .hdr, or an ordinary picture."""
    image = _radiance(path) if path.suffix.lower() == ".hdr" else _linear(path)
    height, width = image.shape[:2]
    if not 1.9 <= width / height <= 2.1 or height < 8:
        raise InputError(f"{path} is {width} × {height}; a sky is a panorama twice as wide as high.")
    width = min(width, WIDEST_SKY)
    image = np.asarray(cv2.resize(image, (width, width // 2), interpolation=cv2.INTER_AREA))
    return (image / max(float(np.median(image)), 1e-6)).clip(0, MOST_RADIANCE).astype(np.float16)


def read_texture(path: Path) -> Floats:
    return cv2.resize(_linear(path), (SIZE, SIZE), interpolation=cv2.INTER_AREA).astype(np.float16)


def _linear(path: Path) -> Floats:
    if path.suffix.lower() == ".exr":
        raise InputError(f"{path} is OpenEXR, which cannot be read; save it as .hdr, PNG or JPEG.")
    return ((np.arange(256, dtype=np.float32) / 255) ** 2.2)[load_image(path)]


def _radiance(path: Path) -> Floats:
    data = read_bytes(path)
    size = re.search(rb"\n-Y (\d{1,9}) \+X (\d{1,9})\n", data[:4096])
    if size and int(size[1]) * int(size[2]) > 2 * MAX_PIXELS:
        raise InputError(f"{path} is over 16k; use a smaller copy.")
    image = cv2.imdecode(np.frombuffer(data, np.uint8), cv2.IMREAD_UNCHANGED) if size else None
    if image is None:
        raise InputError(f"{path} is truncated, damaged or not a Radiance .hdr file.")
    return np.ascontiguousarray(image[..., ::-1], np.float32)
