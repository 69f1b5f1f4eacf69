"""Training crops. They cost far less per object than whole frames, and are varied widely."""

from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np

from pitsight.arrays import Array, Floats, Mask
from pitsight.camera.dataset import Sample
from pitsight.camera.images import decode, decode_reduced, resized, to_jpeg
from pitsight.camera.predictor import PADDING
from pitsight_training.camera.settings import AugmentSettings

ON_AN_OBJECT = 0.8
LEAST_SIDE_PX, LEAST_SHARE = 1.5, 0.04
"""A box that a crop leaves less of is dropped."""


@dataclass(frozen=True)
class Source:
    """One dataset's training frames."""

    samples: Sequence[Sample]
    weight: float
    labelled: Mask
    """Which of the model's classes it labels. Of the others it says nothing."""


@dataclass(frozen=True)
class Crop:
    image: Array
    boxes: Floats
    """Rows of class, left, top, right and bottom."""
    labelled: Mask


@dataclass(frozen=True)
class Crops:
    sources: Sequence[Source]
    classes: list[str]
    input_px: int
    settings: AugmentSettings

    def draw(self, size: tuple[int, int], rng: np.random.Generator) -> Crop:
        chances = np.array([source.weight * len(source.samples) for source in self.sources])
        source = self.sources[rng.choice(len(chances), p=chances / chances.sum())]
        sample = source.samples[int(rng.integers(len(source.samples)))]
        image, boxes = self._cut(sample, np.array(size), rng)
        if self.settings.flip and rng.random() < 0.5:
            image, boxes[:, [1, 3]] = cv2.flip(image, 1), size[0] - boxes[:, [3, 1]]
        return Crop(image, boxes, source.labelled)

    def _cut(self, sample: Sample, size: Array, rng: np.random.Generator) -> tuple[Array, Floats]:
        frame, settings = sample.frame, self.settings
        whole = np.array([frame.width, frame.height])
        zoom = np.exp(
            rng.uniform(*np.log(settings.zoom))
            + rng.uniform(-0.5, 0.5) * settings.stretch * np.array([1, -1])
        )
        zoomed = np.maximum(np.rint(whole * zoom * self.input_px / whole.max()), 1).astype(int)
        image = resized(
            decode_reduced(sample.image_bytes(), frame.id, int(0.75 * zoomed.max()))[0], *zoomed.tolist()
        )
        boxes = frame.boxes() * np.tile(zoomed / whole, 2)
        is_crowd = np.array([item.is_crowd for item in frame.objects], bool)
        if is_crowd.any():
            image = _without_crowds(image, boxes, is_crowd)
        labels = np.array(
            [self.classes.index(item.label) if item.label in self.classes else -1 for item in frame.objects],
            int,
        )
        labels, boxes = labels[~is_crowd & (labels >= 0)], boxes[~is_crowd & (labels >= 0)]
        spare = np.maximum(zoomed - size, 0)
        corner = rng.uniform(0, spare)
        if len(boxes) and rng.random() < ON_AN_OBJECT:
            corner = rng.choice(boxes).reshape(2, 2).mean(axis=0) - size * rng.uniform(0.15, 0.85, 2)
        x, y = corner.clip(0, spare).astype(int)
        image = _degraded(
            _recoloured(image[y : y + size[1], x : x + size[0]], settings.colour, rng), settings.degrade, rng
        )
        cut = (boxes - (x, y, x, y)).clip(0, np.tile(image.shape[1::-1], 2))
        before, after = boxes[:, 2:] - boxes[:, :2], cut[:, 2:] - cut[:, :2]
        kept = (after.min(axis=1, initial=99) >= LEAST_SIDE_PX) & (
            after.prod(axis=1) >= LEAST_SHARE * before.prod(axis=1)
        )
        padding = 0, size[1] - image.shape[0], 0, size[0] - image.shape[1]
        return cv2.copyMakeBorder(
            image, *padding, cv2.BORDER_CONSTANT, value=(PADDING,) * 3
        ), np.column_stack([labels, cut])[kept]


def _without_crowds(image: Array, boxes: Floats, is_crowd: Mask) -> Array:
    """A crowd is neither background nor one object, so it is painted over, but for what is labelled in it."""
    blanked = image.copy()
    for chosen, source in ((is_crowd, np.full_like(image, PADDING)), (~is_crowd, image)):
        for left, top, right, bottom in np.rint(boxes[chosen]).astype(int):
            blanked[top:bottom, left:right] = source[top:bottom, left:right]
    return blanked


def _recoloured(image: Array, strength: float, rng: np.random.Generator) -> Array:
    grey, turn = np.tile([0.3, 0.59, 0.11], (3, 1)), np.array([[0, -1, 1], [1, 0, -1], [-1, 1, 0]]) / 3**0.5
    hue, saturation = strength * rng.normal(0, 0.2), np.exp(strength * rng.normal(0.1, 0.35))
    saturation *= rng.random() > 0.04 * strength
    colours = grey + saturation * (np.cos(hue) * np.eye(3) + np.sin(hue) * turn) @ (np.eye(3) - grey)
    gamma, contrast, gain = np.exp(strength * rng.normal((0.05, 0.08, 0), (0.22, 0.2, 0.15)))
    middle = float(image[::8, ::8].mean()) / 255
    tones = ((np.linspace(0, 1, 256) - middle) * contrast + middle).clip(0) ** gamma * gain
    image = cv2.transform(image, colours * np.exp(strength * rng.normal(0, 0.04, (3, 1))))
    return cv2.LUT(image, (255 * tones).clip(0, 255).astype(np.uint8))


def _degraded(image: Array, share: float, rng: np.random.Generator) -> Array:
    if rng.random() >= share:
        return image
    if rng.random() < 0.6:
        sharpness = rng.uniform(0, 2.6)
        image = cv2.addWeighted(
            image, sharpness, cv2.GaussianBlur(image, (5, 5), rng.uniform(0.6, 1.5)), 1 - sharpness, 0
        )
    if rng.random() < 0.4:
        noise = rng.standard_normal((*image.shape[:2], 1), np.float32) * np.float32(rng.exponential(6))
        image = (image + noise).clip(0, 255).astype(np.uint8)
    return decode(to_jpeg(image, int(rng.integers(25, 85))), "A crop") if rng.random() < 0.4 else image
