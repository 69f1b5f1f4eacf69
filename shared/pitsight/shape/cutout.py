"""Cutting one rock out of a picture: by its mask, its transparency, a plain backdrop, or the outliner."""

from dataclasses import dataclass
from typing import Literal

import cv2
import numpy as np

from pitsight.arrays import Array, sigmoid
from pitsight.camera.images import MAX_PIXELS, ImageSource, load_alpha, load_reduced, resized
from pitsight.errors import BlindError, InputError
from pitsight.runtime import Network
from pitsight.shape.cameras import Camera
from pitsight.shape.shots import SIZE, Shot, with_alpha

Box = tuple[float, float, float, float]
Way = Literal["mask", "backdrop", "box", "automatic"]

OUTLINE_PX, ENOUGH_PX, FEWEST_PX, THINNEST = 96, 1024, 12, 16
BOX_SLACK = 0.07
BENEFIT_OF_DOUBT = 0.7
"""A pixel with one chance in three is rock, as too small an outline is the dangerous mistake."""
MARGIN = 0.16
"""Round a rock, for a close look at it, as a share of its size."""
RIVAL_SHARE = 0.25
"""A second piece with this share of the first one's area is a second rock."""
BACKDROP_NOISE, PLAIN_SHARE = 10, 0.85
MOST_CUT_SHARE, MOST_DROPPED_SHARE, FRAME_SHARE = 0.5, 0.03, 0.97
EDGE_ERROR_PX, NETWORK_ERROR = 0.5, 0.08
GIVE_A_BOX = "give a box or a mask round the one to measure"


@dataclass(frozen=True)
class Cutout:
    pixels: Array
    """RGBA, of the part of the picture that holds the rock."""
    corner: tuple[int, int]
    shrink: float
    """The part, which begins at `corner`, is of a copy of the picture that is so much smaller."""
    size: tuple[int, int]
    """The whole picture's width and height."""
    box: Box
    way: Way
    doubts: list[str]
    """Why the rock may be larger than its outline."""

    @property
    def size_error(self) -> float:
        """How far the outline's size is off, nine times in ten, as a share of itself."""
        longest = max(self.box[2] - self.box[0], self.box[3] - self.box[1])
        return float(np.hypot(EDGE_ERROR_PX / longest, NETWORK_ERROR * (self.way in ("box", "automatic"))))

    def shot(self, camera: Camera) -> Shot:
        """`camera` took the whole picture."""
        shift = np.array([[1, 0, -self.corner[0]], [0, 1, -self.corner[1]], [0, 0, 1]])
        return Shot(self.pixels, Camera(camera.world_from_camera, shift @ camera.resized(self.shrink).lens))


def cut_out(
    source: ImageSource,
    outliner: Network | None,
    mask: ImageSource | None = None,
    box: Box | None = None,
    most_pixels: int = MAX_PIXELS,
) -> Cutout:
    image, size = load_reduced(source, ENOUGH_PX if mask is None and box is None else None, most_pixels)
    window = None if box is None else _window(box, size)
    way: Way = "mask"
    cover = load_alpha(source) if mask is None else _read_mask(mask, size, most_pixels)
    if cover is None or (mask is None and _is_frame(cover)):
        way, cover = "backdrop", _against_backdrop(image)
    if cover is None or (way == "backdrop" and _is_frame(cover)):
        if outliner is None:
            raise InputError(
                "The picture has no mask, transparency or plain backdrop to cut the rock out by."
            )
        way, cover = "box" if window else "automatic", _outlined(image, outliner, window)
    visible = _grown(window or [0, 0, *image.shape[1::-1]], BOX_SLACK, image)
    rock = np.zeros_like(cover)
    rock[visible] = _one_piece(np.ascontiguousarray(cover[visible]))
    doubts = _doubts(rock[visible] > 127, cover[visible] > 127, "the box" if window else "the picture")
    return _part(image, rock, size, way, doubts)


def _doubts(is_rock: Array, was_marked: Array, frame: str) -> list[str]:
    """An outline that is drawn up to an edge often stops a pixel or two short of it."""
    left, top, right, bottom = _bounds(is_rock)
    width, height = right - left, bottom - top
    band = min(round(0.01 * max(width, height)), min(is_rock.shape) - 1)
    cut = max(
        is_rock[[band, -1 - band]].sum(axis=1).max() / width,
        is_rock[:, [band, -1 - band]].sum(axis=0).max() / height,
    )
    if cut > MOST_CUT_SHARE:
        raise BlindError(
            f"The rock runs out of {frame}, so its size cannot be told; leave room all round it."
        )
    reasons = {
        f"touches the edge of {frame}": cut > 0,
        "may go on in a piece that lies apart": np.count_nonzero(was_marked)
        > (1 + MOST_DROPPED_SHARE) * np.count_nonzero(is_rock),
    }
    return [
        f"The rock {reason}, and so may be larger than these figures."
        for reason, holds in reasons.items()
        if holds
    ]


def _is_frame(cover: Array) -> bool:
    """A border or rounded corners round a whole photo, and no rock's outline."""
    _, _, width, height = cv2.boundingRect(is_inside := (cover > 127).view(np.uint8))
    return bool(
        cv2.countNonZero(is_inside) > FRAME_SHARE * width * height and width * height > cover.size / 2
    )


def _window(box: Box, size: tuple[int, int]) -> list[float]:
    window = np.clip(np.nan_to_num(checked_box(box)), 0, size * 2)
    if (window[2:] - window[:2] < FEWEST_PX).any():
        raise InputError(
            f"The box must be left, top, right and bottom, and hold {FEWEST_PX} × {FEWEST_PX} pixels of the "
            f"{size[0]} × {size[1]} picture."
        )
    return list(window)


def checked_box(box: Box) -> Box:
    try:
        left, top, right, bottom = map(float, box)
    except (TypeError, ValueError):
        raise InputError("A box is four numbers: left, top, right and bottom.") from None
    return left, top, right, bottom


def _grown(box: list[float], margin: float, image: Array) -> tuple[slice, slice]:
    """Its rows and columns."""
    low, high = np.reshape(box, (2, 2))
    (left, top), (right, bottom) = (
        np.rint(corner).clip(0, image.shape[1::-1]).astype(int).tolist()
        for corner in (low - margin * (high - low), high + margin * (high - low))
    )
    return slice(top, bottom), slice(left, right)


def _bounds(is_rock: Array) -> list[float]:
    left, top, width, height = cv2.boundingRect(is_rock.astype(np.uint8))
    return [left, top, left + width, top + height]


def _rim(image: Array) -> Array:
    return np.concatenate([image[0], image[-1], image[:, 0], image[:, -1]])


def _read_mask(mask: ImageSource, size: tuple[int, int], most_pixels: int) -> Array:
    """Light on dark or dark on light: the rock is whichever has less of the rim."""
    colours, (width, height) = load_reduced(mask, None, most_pixels)
    if abs(width * size[1] - height * size[0]) > max(*size, width, height):
        raise InputError(
            f"The mask is {width} × {height}, and does not fit the {size[0]} × {size[1]} picture."
        )
    levels = load_alpha(mask)
    levels = np.maximum.reduce(cv2.split(colours)) if levels is None else levels
    if levels.min() == levels.max():
        raise BlindError("The mask is all one colour; make the rock white and the rest black.")
    stretched = cv2.normalize(levels, levels.copy(), 0, 255, cv2.NORM_MINMAX)
    cover = 255 - stretched if np.median(_rim(stretched)) > 127 else stretched
    # A cut-out or a picture of labels has greys all over, and a true mask only along its edge.
    if cv2.countNonZero(cv2.erode(cv2.inRange(cover, (24,), (200,)), np.ones((5, 5)))):
        cover = 255 * (cover > BACKDROP_NOISE).view(np.uint8)
    return np.asarray(cv2.resize(cover, size))


def _against_backdrop(image: Array) -> Array | None:
    """For a picture whose background was filled, or rendered, in one exact colour."""
    rim = _rim(image)
    colour = np.median(rim, axis=0)
    if (abs(rim - colour).max(axis=1) <= 1).mean() < PLAIN_SHARE:
        return None
    contrast = np.maximum.reduce(cv2.split(cv2.absdiff(image, np.array([*colour, 0]))))
    # An edge pixel is as far from the backdrop as the rock covers it.
    cover = cv2.divide(contrast, cv2.dilate(contrast, np.ones((3, 3))), scale=255)
    is_solid = (contrast > BACKDROP_NOISE).astype(np.uint8)
    whole: Array = np.maximum(cover * is_solid, 255 * cv2.erode(is_solid, np.ones((3, 3))))
    return whole


def _outlined(image: Array, outliner: Network, box: list[float] | None) -> Array:
    """A first look finds the rock, unless a box does. A second, from close by, draws its outline."""
    if box is None:
        logits, is_single = _look(image, outliner)
        if not is_single:
            raise BlindError(f"No single rock was found; {GIVE_A_BOX}.")
        box = (
            (
                np.reshape(_bounds(_one_piece(255 * (logits > 0).astype(np.uint8))), (2, 2))
                / OUTLINE_PX
                * image.shape[1::-1]
            )
            .ravel()
            .tolist()
        )
    window = _grown(box, MARGIN, image)
    cover, part = np.zeros(image.shape[:2], np.uint8), image[window]
    if min(part.shape[:2]) >= FEWEST_PX:
        logits = cv2.resize(_look(part, outliner)[0], part.shape[1::-1])
        cover[window] = 255 * sigmoid(4 * (logits.astype(np.float32) + BENEFIT_OF_DOUBT))
    return cover


def _look(image: Array, outliner: Network) -> tuple[Array, bool]:
    """The mean of the picture's logits and its mirror image's."""
    small = resized(image, OUTLINE_PX, OUTLINE_PX)
    outputs = outliner(np.stack([small, small[:, ::-1]]))
    straight, mirrored = outputs[:, :-1].reshape(2, OUTLINE_PX, OUTLINE_PX)
    return (straight + mirrored[:, ::-1]) / 2, bool(outputs[:, -1].mean() > 0)


def _one_piece(cover: Array) -> Array:
    """The largest, without holes."""
    pieces = cv2.findContours((cover > 127).view(np.uint8), cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)[0]
    areas = np.array([cv2.contourArea(piece) for piece in pieces])
    if not areas.any():
        raise BlindError(f"No rock was found; {GIVE_A_BOX}.")
    if (count := int((areas >= RIVAL_SHARE * areas.max()).sum())) > 1:
        raise BlindError(f"No single rock was found, but {count} pieces; {GIVE_A_BOX}.")
    filled, ring = (
        cv2.drawContours(np.zeros_like(cover), pieces, int(areas.argmax()), (255,), -1),
        np.ones((3, 3)),
    )
    return np.maximum(np.minimum(cover, cv2.dilate(filled, ring)), cv2.erode(filled, ring))


def _part(image: Array, cover: Array, size: tuple[int, int], way: Way, doubts: list[str]) -> Cutout:
    is_rock, scale = cover > 127, size[0] / image.shape[1]
    bounds = _bounds(is_rock)
    width, height = bounds[2] - bounds[0], bounds[3] - bounds[1]
    if max(width, height) * scale < FEWEST_PX or max(width, height) > THINNEST * min(width, height):
        raise BlindError(
            f"The outline is {width * scale:.0f} × {height * scale:.0f} pixels, which is too small or "
            "thin for a rock."
        )
    step = max(max(width, height) // (2 * SIZE), 1)
    rows, columns = _grown(bounds, 0.03 + 3 / min(width, height), image)
    window = tuple(slice(side.start // step * step, side.stop // step * step) for side in (rows, columns))
    colours, covered = (
        cv2.resize(one[window], None, fx=1 / step, fy=1 / step, interpolation=cv2.INTER_AREA)
        for one in (image, cover)
    )
    left, top, right, bottom = (scale * side for side in bounds)
    corner = columns.start // step, rows.start // step
    return Cutout(
        with_alpha(colours, covered),
        corner,
        1 / (scale * step),
        size,
        (left, top, right, bottom),
        way,
        doubts,
    )
