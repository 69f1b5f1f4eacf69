"""A first guess at a new view: the picture draped over its lifted depths, and seen from elsewhere.

It is blurred as far as the depths are in doubt. The diffusion then only has to mend it.
"""

import math

import cv2
import numpy as np

from pitsight.arrays import Array, Floats, compiled, inlined
from pitsight.shape.cameras import Camera
from pitsight.shape.lifting import Lifted
from pitsight.shape.shots import SIZE

HINTS, HINT_PX = 4, SIZE // 4
"""Where the rock is, where the picture saw it, how deep it lies, and how much is in doubt."""
LEAST_STEP_PX, MOST_STEP_PX, MARGIN_PX = 2.5, 10.0, 7.0
OUTLINE_DOUBT, TEXTURE_DOUBT = 0.55, 0.25
"""Blurs, as shares of the expected error of the depths when seen from the side."""
LIGHT_DOUBT = 0.08


class Proxy:
    """The solid between a lifted rock's front and back."""

    def __init__(self, lifted: Lifted) -> None:
        self._camera, shares = lifted.shot.camera, lifted.shot.pixels.astype(np.float32) / 255
        self._colours, self._cover = shares[..., :3], shares[..., 3]
        is_rock, self._points = self._cover > 0.5, lifted.surface()
        front, back, *errors = (cv2.resize(one, (SIZE, SIZE)) for one in lifted.maps)
        self._error_px = float(np.mean(errors, axis=0)[is_rock].mean())
        # No thinner than a step, which a ray could pass through.
        slack = np.maximum(LEAST_STEP_PX - (back - front), 0) / 2
        outside = cv2.distanceTransform((~is_rock).astype(np.uint8), cv2.DIST_L2, 3)
        self._solid = np.dstack([front - slack, back + slack, outside]).astype(np.float32)
        self._hidden = self._hidden_colours(front, back, is_rock)

    def guide(self, camera: Camera) -> tuple[Floats, Floats]:
        """The picture (SIZE, SIZE, 3), and the hints (HINTS, HINT_PX, HINT_PX)."""
        own, unit = self._camera, self._camera.pixel_size
        own_from_target = np.linalg.inv(own.world_from_camera) @ camera.world_from_camera
        angle, depths = (
            own.angle_to(camera),
            (self._points - camera.position) @ camera.world_from_camera[:3, 0],
        )
        ends = np.column_stack([camera.pixels_of(self._points), depths / unit])
        found = np.zeros((5, SIZE, SIZE), np.float32)
        _trace(
            self._solid,
            own_from_target[:3, :3] @ np.linalg.inv(camera.lens),
            own_from_target[:3, 3] / unit,
            own.focal_px,
            np.vstack([ends.min(axis=0) - MARGIN_PX, ends.max(axis=0) + MARGIN_PX]),
            math.sin(angle) + 0.2,
            found,
        )
        hit, seen, depth, columns, rows = found
        depth -= hit * np.float32(camera.distance / unit)
        doubt = self._error_px * math.sin(min(angle, np.pi / 2))
        visible, hidden = (
            cv2.remap(one, columns, rows, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)
            for one in (_spread(self._colours, self._cover, 0.3 + TEXTURE_DOUBT * doubt), self._hidden)
        )
        share = cv2.GaussianBlur(seen, (0, 0), 0.3 + 0.3 * doubt) / (
            cv2.GaussianBlur(hit, (0, 0), 0.3 + 0.3 * doubt) + 1e-6
        )
        colours = hidden + (visible - hidden) * share[..., None]
        blur = 0.45 + OUTLINE_DOUBT * self._error_px * (0.8 * math.sin(angle) + 0.1 * angle)
        colours = np.where(hit[..., None] > 0, colours, _spread(colours, hit, blur + 1))
        picture = 1 - (1 - colours) * cv2.GaussianBlur(hit, (0, 0), blur)[..., None]
        hints = [
            cv2.resize(one, (HINT_PX, HINT_PX), interpolation=cv2.INTER_AREA)
            for one in (hit, seen, depth / 32)
        ]
        return picture, np.stack([*hints, np.full_like(hints[0], blur / 3)])

    def _hidden_colours(self, front: Floats, back: Floats, is_rock: Array) -> Floats:
        """The back, as the light that shades the front would shade it."""
        facings = []
        for depths, sign in ((front, 1), (back, -1)):
            slopes = sign * np.dstack(np.gradient(cv2.GaussianBlur(depths, (0, 0), 1.5))).clip(-3, 3)
            facings.append(slopes / np.sqrt(1 + np.square(slopes).sum(axis=2, keepdims=True)))
        leaning, colours = facings[0][is_rock][::5], self._colours[is_rock][::5]
        middle, mean = leaning.mean(axis=0), colours.mean(axis=0)
        spread = (leaning - middle).T @ (leaning - middle) + LIGHT_DOUBT * len(leaning) * np.eye(2)
        light = np.linalg.solve(spread, (leaning - middle).T @ (colours - mean))
        shaded = ((facings[1] - middle) @ light + mean).astype(np.float32)
        return _spread(0.75 * shaded + 0.25 * self._colours, self._cover, 5.0)


def _spread(colours: Floats, weights: Floats, blur: float) -> Floats:
    """Blurred among the weighted pixels alone, and carried on past them."""
    mean = np.tensordot(weights, colours, 2) / (weights.sum() + 1e-6)
    total = cv2.GaussianBlur(colours * weights[..., None], (0, 0), blur) + 1e-5 * mean
    spread: Floats = total / (cv2.GaussianBlur(weights, (0, 0), blur) + 1e-5)[..., None]
    return spread.astype(np.float32)


@inlined
def _probe(
    solid: Floats, focal: float, x: float, y: float, z: float
) -> tuple[float, float, float, float, float]:
    """A point's column and row, its distance from the silhouette, and its depths from front and back."""
    middle = (len(solid) - 1) / 2
    column, row = middle - focal * y / x, middle - focal * z / x
    i, j = int(min(max(row + 0.5, 0), 2 * middle)), int(min(max(column + 0.5, 0), 2 * middle))
    depth = math.sqrt(x * x + y * y + z * z) - focal
    return column, row, solid[i, j, 2], depth - solid[i, j, 0], solid[i, j, 1] - depth


@compiled
def _trace(
    solid: Floats,
    ray_from_grid: Floats,
    origin: Floats,
    focal: float,
    bounds: Floats,
    drift: float,
    found: Floats,
) -> None:
    """In the lifted camera's frame and pixel sizes. `drift` bounds how fast a ray crosses its picture.

    `bounds` are the least and the greatest column, row and depth at which the solid can be.
    """

    for row in range(max(int(bounds[0, 1]), 0), min(int(bounds[1, 1]) + 1, found.shape[1])):
        for column in range(max(int(bounds[0, 0]), 0), min(int(bounds[1, 0]) + 1, found.shape[2])):
            x = ray_from_grid[0, 0] * column + ray_from_grid[0, 1] * row + ray_from_grid[0, 2]
            y = ray_from_grid[1, 0] * column + ray_from_grid[1, 1] * row + ray_from_grid[1, 2]
            z = ray_from_grid[2, 0] * column + ray_from_grid[2, 1] * row + ray_from_grid[2, 2]
            near = along = max(bounds[0, 2], 1.0)
            far = np.inf
            while along < bounds[1, 2]:
                u, v, aside, below, above = _probe(
                    solid,
                    focal,
                    max(origin[0] + along * x, 1.0),
                    origin[1] + along * y,
                    origin[2] + along * z,
                )
                if aside == 0 and below >= 0 and above >= 0:
                    far = along
                    found[0, row, column], found[1, row, column] = 1, max(1 - below / 5, 0) * (above > 0.7)
                    found[2, row, column], found[3, row, column], found[4, row, column] = (
                        along,
                        u,
                        v,
                    )
                else:
                    near = along
                if far - near < 0.7:
                    break
                gap = aside / drift if aside else min(-0.4 * min(below, above), MOST_STEP_PX)
                along = (near + far) / 2 if far < np.inf else along + max(gap, LEAST_STEP_PX)
