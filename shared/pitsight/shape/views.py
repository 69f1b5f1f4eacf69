"""New views of a rock, by sampling its latent diffusion on ONNX Runtime."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from pitsight.arrays import Floats
from pitsight.geometry.transforms import wrap_angle
from pitsight.items import Record
from pitsight.runtime import Networks
from pitsight.shape.cameras import Camera
from pitsight.shape.lifting import Lifted
from pitsight.shape.shots import Shot

POSE_NUMBERS, ZERO123_RADIUS = 8, 1.5
VIEWS_AT_ONCE = 8


class ViewSpec(Record):
    size: int
    is_guided: bool
    latent_scale: float
    timesteps: list[int]
    alphas: list[float]
    """The share of signal in the variance at each of those steps."""
    guidance: float
    noise: float


def planes(picture: Floats) -> Floats:
    return np.ascontiguousarray(picture.transpose(2, 0, 1), np.float32)


def pose_numbers(source: Camera, target: Camera) -> Floats:
    """Zero123's four, and then four that it has to do without."""
    turn = wrap_angle(target.azimuth - source.azimuth)
    further = ZERO123_RADIUS * (target.pixel_size / source.pixel_size - 1)
    angle = source.angle_to(target)
    numbers = [source.elevation - target.elevation, np.sin(turn), np.cos(turn), further]
    return np.array([*numbers, source.elevation, target.elevation, np.sin(angle), np.cos(angle)], np.float32)


@dataclass(frozen=True)
class Conditions:
    """What the diffusion is told. Training and prediction both get it from here."""

    source: Floats
    """(3, H, W)"""
    poses: Floats
    guides: Floats | None = None
    """(views, 3, H, W)"""
    hints: Floats | None = None

    @classmethod
    def of(cls, source: Shot, targets: Sequence[Camera], lifted: Lifted | None) -> Self:
        """All cameras are for pictures of the model's size, and look at about the origin."""
        picture = planes(source.on_white())
        poses = np.stack([pose_numbers(source.camera, target) for target in targets])
        if lifted is None:
            return cls(picture, poses)
        from pitsight.shape.guide import Proxy

        guides, hints = zip(*map(Proxy(lifted).guide, targets), strict=True)
        return cls(picture, poses, np.stack(list(map(planes, guides))), np.stack(hints))


def sample_views(spec: ViewSpec, networks: Networks, given: Conditions, seed: int = 0) -> Floats:
    """(views, H, W, 3), from 0 to 1. All views start from the same noise, so none depends on another."""
    latent, embedding = networks["encode"](given.source[None]), networks["embed"](given.source[None])
    noise = spec.noise * np.random.default_rng(seed).standard_normal(latent.shape, np.float32)
    pictures = []
    for start in range(0, len(given.poses), VIEWS_AT_ONCE):
        some = slice(start, start + VIEWS_AT_ONCE)
        poses = given.poses[some]
        condition = np.repeat(latent, len(poses), axis=0)
        clean: Floats = np.zeros_like(condition)
        if given.guides is not None and given.hints is not None:
            guides = networks["encode"](given.guides[some])
            condition, clean = np.hstack([condition, guides, given.hints[some]]), spec.latent_scale * guides
        told = condition, np.repeat(embedding, len(poses), axis=0), poses
        pictures.append(networks["decode"](_ddim(spec, networks, clean, noise, told) / spec.latent_scale))
    return np.concatenate(pictures).transpose(0, 2, 3, 1).clip(0, 1)


def _ddim(
    spec: ViewSpec, networks: Networks, clean: Floats, noise: Floats, told: tuple[Floats, ...]
) -> Floats:
    for step, alpha in zip(spec.timesteps, spec.alphas, strict=True):
        noisy = alpha**0.5 * clean + (1 - alpha) ** 0.5 * noise
        inputs, keep = (noisy, np.full(len(noisy), step, np.int64), *told), np.ones(len(noisy), np.float32)
        noise = networks["denoise"](*inputs, keep)
        if spec.guidance != 1:
            noise += (spec.guidance - 1) * (noise - networks["denoise"](*inputs, 0 * keep))
        clean = (noisy - (1 - alpha) ** 0.5 * noise) / alpha**0.5
    return clean
