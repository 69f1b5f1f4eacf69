"""Poses in a Blender-style transforms.json, as NeRF, Instant-NGP and nerfstudio have them.

There a camera looks along −z with y up, and a pixel's middle is at a half.
"""

import json
from collections.abc import Sequence
from pathlib import Path
from typing import Annotated, Any, Self

import cv2
import numpy as np
from pydantic import BaseModel, ConfigDict, Field, model_validator

from pitsight.arrays import Floats
from pitsight.camera.endings import IMAGE_ENDINGS
from pitsight.camera.images import to_png
from pitsight.errors import InputError
from pitsight.settings import parse
from pitsight.shape.cameras import Camera
from pitsight.shape.cutout import Cutout
from pitsight.shape.shots import Shot

FILE_NAME = "transforms.json"
MOST_BYTES, MOST_FRAMES = 16 << 20, 1000
CAMERA_FROM_BLENDER = np.array([[0, 0, -1, 0], [-1, 0, 0, 0], [0, 1, 0, 0], [0, 0, 0, 1]])
PINHOLES = ("OPENCV", "PINHOLE", "SIMPLE_PINHOLE", "SIMPLE_RADIAL", "RADIAL")
Positive = Annotated[float, Field(gt=0)]


class BlenderPose(BaseModel):
    """A frame, with what the file says of all its frames."""

    model_config = ConfigDict(frozen=True, allow_inf_nan=False)

    transform_matrix: list[list[float]]
    camera_angle_x: Annotated[float, Field(gt=0)] | None = None
    fl_x: Positive | None = None
    fl_y: Positive | None = None
    cx: float | None = None
    cy: float | None = None
    w: Positive | None = None
    h: Positive | None = None
    k1: float = 0
    k2: float = 0
    k3: float = 0
    p1: float = 0
    p2: float = 0
    is_fisheye: bool = False
    camera_model: str = PINHOLES[0]

    @model_validator(mode="after")
    def _is_a_camera(self) -> Self:
        if not (self.fl_x or (self.camera_angle_x and self.camera_angle_x < 3)):
            raise ValueError("give 'fl_x' in pixels, or 'camera_angle_x' in radians")
        if self.is_fisheye or self.camera_model.upper() not in PINHOLES:
            raise ValueError(
                "the lens is a fisheye or another that is no pinhole; undistort the pictures first"
            )
        if [len(row) for row in self.transform_matrix] not in ([4] * 3, [4] * 4):
            raise ValueError("'transform_matrix' must be 4 × 4")
        turn = self._world_from_blender()[:3, :3]
        is_affine = np.allclose(self.transform_matrix[3:] or [(0, 0, 0, 1)], (0, 0, 0, 1), atol=1e-4)
        if not (is_affine and np.allclose(turn.T @ turn, np.eye(3), atol=0.02) and np.linalg.det(turn) > 0):
            raise ValueError("'transform_matrix' must turn and move the camera into the world, row by row")
        return self

    def _world_from_blender(self) -> Floats:
        """Without any scale that the camera's object had."""
        matrix = np.vstack([self.transform_matrix[:3], (0, 0, 0, 1)])
        matrix[:3, :3] /= np.linalg.norm(matrix[:3, :3], axis=0) + 1e-300
        return matrix

    def shot(self, cutout: Cutout) -> Shot:
        """The picture may be a smaller or larger copy of the one that the file describes."""
        width, height = cutout.size
        by_angle = self.fl_x and self.camera_angle_x and 2 * self.fl_x * np.tan(self.camera_angle_x / 2)
        factor = width / (self.w or by_angle or width)
        if self.h and self.w and abs(self.h * factor - height) > 1.5:
            raise InputError(
                f"The picture is {width} × {height}, but its pose is for {self.w:g} × {self.h:g}."
            )
        across = factor * self.fl_x if self.fl_x else width / 2 / np.tan((self.camera_angle_x or 0) / 2)
        down = factor * self.fl_y if self.fl_y else across
        column, row = (
            side / 2 if at is None else factor * at for at, side in ((self.cx, width), (self.cy, height))
        )
        lens = np.array([[column - 0.5, -across, 0], [row - 0.5, 0, -down], [1, 0, 0]])
        shot = cutout.shot(Camera(self._world_from_blender() @ CAMERA_FROM_BLENDER.T, lens))
        if not any(distortion := np.array([self.k1, self.k2, self.p1, self.p2, self.k3])):
            return shot
        return _undistorted(shot, distortion)


def _undistorted(shot: Shot, distortion: Floats) -> Shot:
    """Undoing the lens moves the rock, so the frame moves along."""
    matrix = shot.camera.lens[:, [1, 2, 0]] * (-1, -1, 1)
    moved = cv2.undistortPoints(shot.outline()[:, None], matrix, distortion, P=matrix)[:, 0]
    corner, size = moved.min(axis=0) - 4, np.ptp(moved, axis=0).clip(max=4 * max(shot.pixels.shape)) + 9
    shift = np.array([[1, 0, -corner[0]], [0, 1, -corner[1]], [0, 0, 1]])
    maps = cv2.initUndistortRectifyMap(
        matrix, distortion, np.eye(3), shift @ matrix, size.astype(int).tolist(), cv2.CV_32FC1
    )
    pixels = cv2.remap(shot.pixels, *maps, cv2.INTER_LINEAR)
    return Shot(pixels, Camera(shot.camera.world_from_camera, shift @ shot.camera.lens))


class PosedFile(BaseModel):
    image: Path
    mask: Path | None
    pose: BlenderPose


def read_transforms(path: Path) -> tuple[list[PosedFile], dict[str, Any]]:
    """Its frames, and its other keys."""
    try:
        if path.stat().st_size > MOST_BYTES:
            raise InputError(f"{path} is over 16 MiB, which is too large for poses.")
        shared = json.loads(path.read_bytes())
        frames = list(shared.pop("frames")) if isinstance(shared, dict) else []
        names = [(str(frame["file_path"]), frame.get("mask_path")) for frame in frames]
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}.") from error
    except (ValueError, KeyError, TypeError, RecursionError) as error:
        raise InputError(
            f"{path} is not JSON with a list of 'frames' that each have a 'file_path'."
        ) from error
    if not 0 < len(frames) <= MOST_FRAMES:
        raise InputError(f"{path} has {len(frames)} frames; a rock has 1 to {MOST_FRAMES}.")
    files, lens = [], {key: shared[key] for key in BlenderPose.model_fields if key in shared}
    for (image, mask), frame in zip(names, frames, strict=True):
        try:
            pose = parse(BlenderPose, {**lens, **frame})
        except InputError as error:
            raise InputError(f"{path}, frame {image[:80]}: {error}") from None
        files.append(
            PosedFile(
                image=_found(path.parent, image),
                mask=_found(path.parent, str(mask)) if mask else None,
                pose=pose,
            )
        )
    return files, shared


def _found(folder: Path, name: str) -> Path:
    """Blender's scripts leave the ending out."""
    path = folder / name.replace("\\", "/")
    endings = ["", *IMAGE_ENDINGS, *map(str.upper, IMAGE_ENDINGS)]
    return next((file for ending in endings if (file := Path(f"{path}{ending}")).is_file()), path)


def posed_files(shots: Sequence[Shot], metres: float | None, **others: Any) -> dict[str, bytes]:
    """A transforms.json and its pictures, by their names. `metres` is the length of the cameras' unit."""
    frames, files = [], {}
    for number, shot in enumerate(shots):
        lens, (height, width) = shot.camera.lens, shot.pixels.shape[:2]
        matrix = shot.camera.world_from_camera @ CAMERA_FROM_BLENDER
        matrix[:3, 3] *= metres or 1
        angle = 2 * np.arctan(width / 2 / shot.camera.focal_px)
        intrinsics = {
            "fl_x": -lens[0, 1],
            "fl_y": -lens[1, 2],
            "cx": lens[0, 0] + 0.5,
            "cy": lens[1, 0] + 0.5,
            "w": width,
            "h": height,
        }
        frames.append(
            {
                "file_path": f"./r_{number}",
                "transform_matrix": matrix.tolist(),
                "camera_angle_x": angle,
                **intrinsics,
            }
        )
        files[f"r_{number}.png"] = to_png(shot.pixels)
    lenses = {key: frames[0][key] for key in ("camera_angle_x", *intrinsics)}
    own = [{key: value for key, value in frame.items() if lenses.get(key) != value} for frame in frames]
    scale = {"metres_per_unit": 1.0} if metres else {}
    return {**files, FILE_NAME: json.dumps({**lenses, **scale, **others, "frames": own}, indent=1).encode()}
