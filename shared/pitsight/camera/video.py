"""A video file's frames, upright and in RGB."""

import os
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import cv2

from pitsight.arrays import Array
from pitsight.camera.endings import is_video
from pitsight.camera.images import MAX_PIXELS
from pitsight.errors import InputError

# FFmpeg reads these when it first opens a file. A playlist in disguise must not make it fetch anything.
os.environ.setdefault("OPENCV_FFMPEG_LOGLEVEL", "-8")
os.environ.setdefault("OPENCV_FFMPEG_CAPTURE_OPTIONS", "protocol_whitelist;file")

COUNTED_ENDINGS = (".mp4", ".mov", ".m4v", ".avi")
"""These state how many frames they hold. For the rest the count is a guess."""
SHORTFALL = 0.9


@dataclass(frozen=True)
class VideoFrame:
    image: Array
    time_s: float


def frames_of(file: str) -> Iterator[tuple[int | None, float, Array | str]]:
    """A video's frames with their numbers and times, or a picture's path alone."""
    if is_video(file):
        yield from ((number, one.time_s, one.image) for number, one in enumerate(read_video(file)))
    else:
        yield None, 0.0, file


def read_video(path: str | os.PathLike[str]) -> Iterator[VideoFrame]:
    """Raises after the last good frame if the file was cut short."""
    if not Path(path).is_file():
        raise InputError(f"{path} does not exist.")
    cv2.utils.logging.setLogLevel(cv2.utils.logging.LOG_LEVEL_SILENT)
    video, count = cv2.VideoCapture(str(Path(path).absolute()), cv2.CAP_FFMPEG), 0
    try:
        if video.get(cv2.CAP_PROP_FRAME_WIDTH) * video.get(cv2.CAP_PROP_FRAME_HEIGHT) > MAX_PIXELS:
            raise InputError(f"The frames of {path} have over {MAX_PIXELS // 10**6} million pixels.")
        video.set(cv2.CAP_PROP_ORIENTATION_AUTO, 1)
        while (read := video.read())[0]:
            count += 1
            yield VideoFrame(
                cv2.cvtColor(read[1], cv2.COLOR_BGR2RGB), round(video.get(cv2.CAP_PROP_POS_MSEC) / 1000, 4)
            )
        stated = video.get(cv2.CAP_PROP_FRAME_COUNT) * (Path(path).suffix.lower() in COUNTED_ENDINGS)
    finally:
        video.release()
    if not count:
        raise InputError(f"{path} is damaged, or not a video that FFmpeg reads.")
    if count < SHORTFALL * stated:
        raise InputError(f"{path} ends after {count} of its {stated:.0f} frames; it is truncated or damaged.")
