"""Which files are pictures and videos. Knowing that must not cost a cloud's user the import of OpenCV."""

import os
from pathlib import Path

IMAGE_ENDINGS = (".jpg", ".jpeg", ".jfif", ".png", ".tif", ".tiff", ".bmp", ".webp")
VIDEO_ENDINGS = (".mp4", ".mov", ".avi", ".mkv", ".webm", ".m4v", ".mpg", ".mpeg", ".ts")


def is_video(path: str | os.PathLike[str]) -> bool:
    return Path(path).suffix.lower() in VIDEO_ENDINGS


def is_for_camera(source: object) -> bool:
    """A picture's or video's path, a file's bytes, a Pillow image, or an array that cannot be points."""
    if isinstance(source, str | os.PathLike):
        return Path(source).suffix.lower() in IMAGE_ENDINGS + VIDEO_ENDINGS
    is_pixels = str(getattr(source, "dtype", "")) in ("uint8", "uint16") and not is_like_points(source)
    return isinstance(source, bytes) or hasattr(source, "getexif") or is_pixels


def is_like_points(array: object) -> bool:
    """Many rows of a few numbers."""
    shape: tuple[int, ...] = getattr(array, "shape", ())
    return len(shape) == 2 and 3 <= shape[1] <= 16 < shape[0]
