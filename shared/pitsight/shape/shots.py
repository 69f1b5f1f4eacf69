"""A cut-out rock with its camera, and the one framing in which the networks see every rock."""

from dataclasses import dataclass

import cv2
import numpy as np

from pitsight.arrays import Array, Floats
from pitsight.errors import InputError
from pitsight.shape.cameras import SPAN, Camera, centred_lens

SIZE = 128
LEVEL = 0.45
"""The mean brightness of a levelled rock."""
WHITE_NOISE = 0.02


@dataclass(frozen=True)
class Shot:
    pixels: Array
    """(H, W, 4) uint8. Alpha is how much of a pixel the rock covers."""
    camera: Camera

    def on_white(self) -> Floats:
        """(H, W, 3), from 0 to 1."""
        shares = self.pixels.astype(np.float32) * np.float32(1 / 255)
        picture: Floats = 1 - (1 - shares[..., :3]) * shares[..., 3:]
        return picture

    @classmethod
    def matted(cls, picture: Floats, colour: Floats, camera: Camera) -> "Shot":
        """From a picture on white of a rock of about that colour. `on_white` gives the picture back."""
        darkness = 1 - np.minimum(np.minimum(picture[..., 0], picture[..., 1]), picture[..., 2])
        full = np.maximum(cv2.dilate(darkness, np.ones((9, 9))), 0.85 * (1 - colour.min()))
        cover = np.where(darkness > WHITE_NOISE, darkness / full, 0)
        inner = cv2.erode((cover > 0.35).astype(np.uint8), np.ones((9, 9)))
        cover = np.maximum(cover, inner)[..., None]
        colours = np.where(cover > 0, 1 - (1 - picture) / np.maximum(cover, 1e-6), 1)
        return cls(np.rint(255 * np.dstack([colours, cover])).clip(0, 255).astype(np.uint8), camera)

    def colour(self) -> Floats:
        """The rock's mean, from 0 to 1."""
        mean: Floats = np.array(cv2.mean(self.pixels, (self.pixels[..., 3] > 127).astype(np.uint8))[:3]) / 255
        return mean

    def outline(self) -> Floats:
        """The columns and rows of the rock's outermost pixels."""
        covered = (self.pixels[..., 3] > 127).astype(np.uint8)
        contours = cv2.findContours(covered, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)[0]
        if not contours:
            raise InputError("A view shows no rock.")
        return np.concatenate(contours)[:, 0].astype(np.float64)

    def framing(self, size: int = SIZE, span: float = SPAN) -> Camera:
        """The camera turned to the middle of the rock, and zoomed until the rock has its span."""
        outline = self.outline()
        rays, world_from_camera = self.camera.rays(outline), self.camera.world_from_camera.copy()
        ahead = self.camera.rays((outline.min(axis=0) + outline.max(axis=0)) / 2)
        left = np.cross(world_from_camera[:3, 2], ahead)
        left /= np.linalg.norm(left)
        world_from_camera[:3, :3] = np.column_stack([ahead, left, np.cross(ahead, left)])
        local = rays @ world_from_camera[:3, :3]
        tangent = np.ptp(local[:, 1:] / local[:, :1], axis=0).max() + 1 / self.camera.focal_px
        return Camera(world_from_camera, centred_lens(span * size / tangent, size, size))

    def seen_by(self, camera: Camera, size: int = SIZE) -> "Shot":
        """From the same place, by a camera that is turned or zoomed."""
        shot = self
        while (shrink := camera.focal_px / shot.camera.focal_px) < 0.7:
            factor = max(shrink, 0.25)
            pixels = cv2.resize(shot.pixels, None, fx=factor, fy=factor, interpolation=cv2.INTER_AREA)
            shot = Shot(pixels, shot.camera.resized(factor))
        return Shot(warped(shot.pixels, shot.camera, camera, size), camera)

    def framed(self, size: int = SIZE) -> "Shot":
        return self.seen_by(self.framing(size), size)

    def resized(self, size: int) -> "Shot":
        """Of a square picture."""
        return (
            self
            if len(self.pixels) == size
            else self.seen_by(self.camera.resized(size / len(self.pixels)), size)
        )

    def levelled(self) -> "Shot":
        """With the same mean brightness as every other."""
        gain = LEVEL / max(float(self.colour().mean()), 1 / 255)
        return Shot(cv2.multiply(self.pixels, np.array([gain, gain, gain, 1])), self.camera)


def warped(image: Array, source: Camera, target: Camera, size: int, method: int = cv2.INTER_LINEAR) -> Array:
    """`image` as `target` sees it. Both cameras stand in one place."""
    homography = target.grid_from_world[:, :3] @ np.linalg.inv(source.grid_from_world[:, :3])
    return np.asarray(cv2.warpPerspective(image, homography, (size, size), flags=method))


def with_alpha(image: Array, cover: Array) -> Array:
    """RGBA, in which the rock's colours go on past its edge, so that resampling leaves no fringe."""
    pixels = np.dstack([image, cover])
    inner = (cover > 127).astype(np.float32)
    weights = cv2.blur(inner, (5, 5))[..., None]
    spread = cv2.blur(image * inner[..., None], (5, 5)) / np.maximum(weights, 1e-6)
    is_outside = cover <= 127
    pixels[is_outside, :3] = np.where(weights > 1e-3, spread + 0.5, 255)[is_outside]
    return pixels
