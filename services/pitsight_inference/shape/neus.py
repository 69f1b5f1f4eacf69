"""NeuS (Wang et al., 2021) on a grid: signed distances and colours, trained by volume rendering."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Self

import cv2
import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from pitsight.shape.cameras import pixel_grid
from pitsight.shape.shots import Shot
from pitsight_inference.shape.hull import Field

STEPS, RAYS, SEARCH_SAMPLES, SAMPLES, WINDOW_CELLS = 200, 2048, 40, 8, 2.0
SHARPNESS = (2.0, 8.0)
"""NeuS's s, per cell, at the start and at the end."""
COARSENESS = (8, 3)
"""The distances are the hull's plus changes on grids with so much larger cells, which keeps them smooth."""
DISTANCE_RATE, COLOUR_RATE = 0.15, 0.03
COLOUR_WEIGHT, EIKONAL_WEIGHT, BENDING_WEIGHT, AREA_WEIGHT = 5.0, 0.1, 0.03, 0.1
EDGE_PX, EDGE_CHANCE = 4, 3.0


@dataclass(frozen=True)
class _Rays:
    """In cells, from the grid's corner."""

    starts: Tensor
    directions: Tensor
    lengths: Tensor
    pixels: Tensor
    """RGBA, from 0 to 1."""

    @classmethod
    def of(cls, shots: Sequence[Shot], weights: Sequence[float], field: Field, device: str) -> Self:
        """Enough for every step, drawn most often near outlines, and cut to the grid."""
        rng, parts = np.random.default_rng(0), []
        for shot, weight in zip(shots, weights, strict=True):
            is_rock, ring = (shot.pixels[..., 3] > 127).astype(np.uint8), np.ones((2 * EDGE_PX + 1,) * 2)
            chances = (
                is_rock + EDGE_CHANCE * cv2.morphologyEx(is_rock, cv2.MORPH_GRADIENT, ring) + 0.05
            ).ravel()
            drawn = rng.choice(
                len(chances), int(STEPS * RAYS * weight / sum(weights)) + 1, p=chances / chances.sum()
            )
            directions = shot.camera.rays(pixel_grid(len(is_rock)).reshape(-1, 2)[drawn])
            origin = (shot.camera.position - field.corner) / field.cell
            walls = (np.array([(0, 0, 0), np.array(field.distances.shape) - 1])[:, None] - origin) / (
                directions + 1e-12
            )
            near, far = walls.min(axis=0).max(axis=1).clip(0), walls.max(axis=0).min(axis=1)
            pixels = shot.pixels.reshape(-1, 4)[drawn] / 255
            parts.append(
                np.column_stack([origin + near[:, None] * directions, directions, far - near, pixels])[
                    far > near
                ]
            )
        table = torch.tensor(rng.permutation(np.concatenate(parts)), dtype=torch.float32, device=device)
        return cls(*torch.split(table, [3, 3, 1, 4], dim=1))

    def of_step(self, step: int) -> "_Rays":
        return _Rays(*(values[step::STEPS] for values in vars(self).values()))


def fit_surface(
    shots: Sequence[Shot],
    weights: Sequence[float],
    hull: Field,
    stiffness: float,
    report: Callable[[float], None],
) -> Field:
    """`weights` say how much each view counts. Views that disagree need a `stiffness` above 1."""
    device, shape = "cuda" if torch.cuda.is_available() else "cpu", hull.distances.shape
    rays, start = (
        _Rays.of(shots, weights, hull, device),
        torch.tensor(hull.distances, device=device)[None, None],
    )
    changes = [
        torch.zeros(1, 1, *(side // cells + 2 for side in shape), device=device, requires_grad=True)
        for cells in COARSENESS
    ]
    mean = torch.tensor(shots[0].colour(), dtype=torch.float32, device=device).view(1, 3, 1, 1, 1)
    colours = mean.repeat(1, 1, *(2 * side // 3 for side in shape)).requires_grad_()
    rates = DISTANCE_RATE / stiffness**0.5, COLOUR_RATE
    optimiser = torch.optim.Adam(
        [{"params": changes}, {"params": [colours]}], betas=(0.8, 0.99), eps=1e-12, fused=True
    )

    def field() -> Tensor:
        total = changes[0]
        for finer in (*changes[1:], start):
            total = finer + functional.interpolate(
                total, finer.shape[2:], mode="trilinear", align_corners=True
            )
        return total

    for step in range(STEPS):
        share, batch, distances = step / STEPS, rays.of_step(step), field()
        colour, cover = _rendered(
            distances, colours, batch, SHARPNESS[0] * (SHARPNESS[1] / SHARPNESS[0]) ** share
        )
        true_colour, true_cover = batch.pixels[:, :3], batch.pixels[:, 3]
        loss = (
            functional.binary_cross_entropy(cover.clamp(1e-4, 1 - 1e-4), true_cover)
            + COLOUR_WEIGHT
            * ((colour - true_colour).abs().mean(dim=1) * (true_cover * cover.detach())).mean()
            + _regularity(distances[0, 0], stiffness)
        )
        optimiser.zero_grad()
        torch.autograd.backward(loss)
        for group, rate in zip(optimiser.param_groups, rates, strict=True):
            group["lr"] = rate * min(1, 2 * (1 - share))
        optimiser.step()
        report(share)
    return replace(hull, distances=field()[0, 0].detach().cpu().numpy())


def _rendered(distances: Tensor, colours: Tensor, rays: _Rays, sharpness: float) -> tuple[Tensor, Tensor]:
    """Each ray's mean colour, and its opacity."""
    to_unit = 2 / (distances.new_tensor(distances.shape[2:]) - 1)
    starts, directions = (
        (rays.starts * to_unit - 1).flip(1)[:, None],
        (rays.directions * to_unit).flip(1)[:, None],
    )

    def sampled(grid: Tensor, along: Tensor) -> Tensor:
        points = torch.addcmul(starts, along[..., None], directions)[None, None]
        return functional.grid_sample(grid, points, padding_mode="border", align_corners=True)[0, :, 0]

    with torch.no_grad():
        search = rays.lengths * torch.linspace(0, 1, SEARCH_SAMPLES, device=distances.device)
        found = sampled(distances, search)[0]
        deepest = search.gather(1, found.argmin(dim=1, keepdim=True))
        first = found.clamp(min=0).argmin(dim=1, keepdim=True)
        # Round where it enters or comes closest, and last where it is deepest, which decides its opacity.
        middle = search.gather(1, first) + found.gather(1, first).clamp(max=0)
        window = middle + torch.linspace(-WINDOW_CELLS, WINDOW_CELLS, SAMPLES, device=distances.device)
        along = torch.cat([window, torch.maximum(deepest, window[:, -1:])], dim=1)
    outside = torch.sigmoid(sharpness * sampled(distances, along)[0])
    before = functional.pad(outside[:, :-1], (1, 0), value=1)
    alphas = ((before - outside) / (before + 1e-5)).clamp(0, 1)
    weights = alphas * functional.pad(torch.cumprod(1 - alphas + 1e-6, dim=1)[:, :-1], (1, 0), value=1)
    cover = weights.sum(dim=1)
    sections = (along + torch.cat([along[:, :1], along[:, :-1]], dim=1)) / 2
    return (weights * sampled(colours, sections)).sum(dim=2).T / (cover[:, None] + 1e-4), cover


def _regularity(distances: Tensor, stiffness: float) -> Tensor:
    """Near the surface: distances that are true ones, little bending, and little area.

    Between the outlines' edges no view holds the surface, and the hull there is too large.
    """
    near = (distances[1:-1, 1:-1, 1:-1].detach().abs() < 2).nonzero() + 1
    strides = near.new_tensor(distances.contiguous().stride())
    offsets = torch.cat([strides.new_zeros(1), strides, -strides])
    around = distances.flatten()[(near * strides).sum(dim=1) + offsets[:, None]]
    middle, ahead, behind = torch.split(around, [1, 3, 3])
    slopes = ((ahead - behind).square().sum(dim=0) / 4 + 1e-6).sqrt()
    bending = (ahead + behind - 2 * middle).sum(dim=0)
    # Area changes by the curvature, wherever the surface moves.
    area = bending.detach().clamp(-1, 1) * -middle[0]
    terms = (
        stiffness * (EIKONAL_WEIGHT * (slopes - 1).square() + BENDING_WEIGHT * bending.square())
        + AREA_WEIGHT * area
    )
    mean: Tensor = terms.mean()
    return mean
