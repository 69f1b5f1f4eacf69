"""A frame's boxes from its label file, and KITTI's calibration."""

import math
from dataclasses import dataclass
from pathlib import Path
from typing import Self

import numpy as np

from pitsight.arrays import Floats, Mask
from pitsight.errors import InputError
from pitsight.formats.text_rows import Table, numbers, read_table, text_rows
from pitsight.geometry.transforms import transform
from pitsight.items import checked_label
from pitsight.lidar.dataset import DIFFICULTIES, Difficulty
from pitsight_annotation.lidar.frames import Box
from pitsight_annotation.lidar.layouts import FrameFiles

KITTI_NUMBERS = 14
KITTI_IMAGE_WIDTH = 1242
LEVELS = {key: level for index, level in enumerate(DIFFICULTIES) for key in (str(index), f"{index}.0", level)}
MOST_BOXES = 2000
COLUMN_NAMES = (
    *((axis, f"c{axis}", f"center_{axis}", f"centre_{axis}") for axis in "xyz"),
    ("dx", "l", "length"),
    ("dy", "w", "width"),
    ("dz", "h", "height"),
    ("yaw", "heading", "heading_angle", "rz", "rotation_z", "theta"),
    ("class", "label", "class_name", "category", "category_name", "type", "name"),
)
LEVEL_NAMES = "difficulty", "level"
KNOWN_NAMES = {name for aliases in COLUMN_NAMES for name in aliases}


@dataclass(frozen=True)
class Calibration:
    camera_from_lidar: Floats
    projection: Floats

    @classmethod
    def read(cls, path: Path) -> Self:
        rows = {cells[0].rstrip(":"): numbers(cells[1:]) for _, cells in text_rows(path)}
        rectify, to_camera = np.eye(4), np.eye(4)
        try:
            rectify[:3, :3] = np.reshape(rows["R0_rect"], (3, 3))
            to_camera[:3] = np.reshape(rows["Tr_velo_to_cam"], (3, 4))
            np.linalg.inv(rectify @ to_camera)
            return cls(rectify @ to_camera, np.reshape(rows["P2"], (3, 4)))
        except (KeyError, ValueError):
            raise InputError(f"{path} needs the whole lines P2, R0_rect and Tr_velo_to_cam.") from None

    def box(self, values: list[float]) -> Floats:
        """KITTI gives height, width, length, the middle of the base, and a turn about the camera's y."""
        height, width, length, *base, turn = values[7:KITTI_NUMBERS]
        lidar_from_camera = np.linalg.inv(self.camera_from_lidar)
        x, y, z = transform(lidar_from_camera, np.array(base))
        forward = lidar_from_camera[:3, :3] @ (np.cos(turn), 0, -np.sin(turn))
        return np.array([x, y, z + height / 2, length, width, height, np.arctan2(forward[1], forward[0])])

    def sees(self, points: Floats) -> Mask:
        """Between the picture's left and right edges."""
        u, _, depth = transform(self.projection @ self.camera_from_lidar, points).T
        width = max(KITTI_IMAGE_WIDTH, 2 * self.projection[0, 2])
        mask: Mask = (depth > 0) & (u >= 0) & (u <= width * depth)
        return mask


def read_boxes(files: FrameFiles) -> list[Box]:
    path, boxes, calibration = (
        files.labels,
        list[Box](),
        files.calibration and Calibration.read(files.calibration),
    )
    table = read_table(path, KNOWN_NAMES.__contains__)
    columns = table.columns(COLUMN_NAMES)
    for line, cells in table.rows:
        level: Difficulty | None = None
        if columns and len(cells) == len(table.names):
            values, label, level = _by_header(cells, columns, table, path, line)
        elif len(kitti := numbers(cells[1:])) >= KITTI_NUMBERS:
            if not calibration:
                raise InputError(
                    f"{path} is in KITTI's camera frame; put its calibration in a folder named calib."
                )
            label, values = cells[0], calibration.box(kitti)
        elif len(numbers(cells)) >= 7 and (rest := list(filter(None, cells[7:]))):
            _require_usual_order(table, path)
            values, (label, level) = np.array(numbers(cells[:7])), _class_and_level(rest, path, line)
        else:
            raise InputError(f"{path}, line {line}, is not `x y z dx dy dz yaw class`, nor a KITTI label.")
        if label.lower() == "dontcare":
            continue
        if not (np.isfinite(values).all() and (values[3:6] > 0).all()):
            raise InputError(
                f"{path}, line {line}, has a size that is not above 0, or a value that is not finite."
            )
        if len(boxes) == MOST_BOXES:
            raise InputError(f"{path} has over {MOST_BOXES:,} boxes, which is the limit for a frame.")
        boxes.append(Box(checked_label(label), values, level))
    levels = [LEVELS.get(cells[0]) for _, cells in text_rows(files.difficulty)] if files.difficulty else []
    if len(levels) == len(boxes):
        return [Box(box.label, box.values, level) for box, level in zip(boxes, levels, strict=True)]
    return boxes


def _class_and_level(cells: list[str], path: Path, line: int) -> tuple[str, Difficulty | None]:
    """SimMining-3D's difficulty comes before the class in its description, and after it in its paper."""
    if len(cells) > 1:
        for level, words in ((cells[0], cells[1:]), (cells[-1], cells[:-1])):
            if level.lower() in LEVELS:
                return " ".join(words), LEVELS[level.lower()]
        if numbers(cells):
            raise InputError(
                f"{path}, line {line}, has more than seven numbers; the eighth can only be a "
                "difficulty of 0, 1 or 2."
            )
    return " ".join(cells), None


def _by_header(
    cells: list[str], columns: list[int], table: Table, path: Path, line: int
) -> tuple[Floats, str, Difficulty | None]:
    if odd := {table.units[column] for column in columns[:6]} & {"mm", "cm", "ft"}:
        raise InputError(f"{path} gives its boxes in {odd.pop()}; export them in metres.")
    values, level = numbers([cells[column] for column in columns[:7]]), table.column(LEVEL_NAMES)
    if len(values) < 7:
        raise InputError(f"{path}, line {line}, has no number under '{table.names[columns[len(values)]]}'.")
    if table.units[columns[6]].startswith(("deg", "°")):
        values[6] = math.radians(values[6])
    return np.array(values), cells[columns[7]], None if level is None else LEVELS.get(cells[level].lower())


def _require_usual_order(table: Table, path: Path) -> None:
    columns = list(map(table.column, COLUMN_NAMES[:7]))
    if None not in columns[:3] and any(column not in (None, place) for place, column in enumerate(columns)):
        raise InputError(
            f"{path} has its columns in another order, so each needs a name of one word; "
            "those that count are `x y z dx dy dz yaw class`."
        )
