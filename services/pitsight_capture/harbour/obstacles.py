"""Buoys and rocks. The origin is on the waterline."""

import numpy as np

from pitsight_capture.harbour.fittings import lamp
from pitsight_capture.meshes import Mesh, circle, loft, lump, merge, rods
from pitsight_capture.paint import BLACK, WHITE, Finish, shade_of

RED, GREEN, YELLOW = 0xC8241A, 0x14884A, 0xE8BC18
MARKS = (
    (RED, RED),
    (RED, RED),
    (GREEN, GREEN),
    (GREEN, GREEN),
    (YELLOW, YELLOW),
    (YELLOW, BLACK),
    (RED, WHITE),
)
ROCKS = (0x77736C, 0x5A5650, 0x8E8478, 0x96786A, 0x48463F)


def _turned(profile: list[tuple[float, float]], colour: int) -> Mesh:
    """From radii and heights."""
    return loft([np.column_stack([radius * circle(12), np.full(12, z)]) for radius, z in profile]).painted(
        Finish.HULL.of(colour)
    )


def buoy(rng: np.random.Generator) -> Mesh:
    """A can, cone, spar, mooring ball or lighted pillar."""
    main, band = (shade_of([colour], rng) for colour in MARKS[rng.integers(len(MARKS))])
    shape, height = rng.choice(["can", "cone", "spar", "ball", "pillar", "pillar"]), rng.uniform(1.3, 2)
    solids = [_turned([(0.85, -0.5), (0.9, 0.3), (0.75, 0.42), (0.05, 0.45)], main)]
    if shape == "ball":
        profile = [(0.7 * np.cos(angle), 0.3 + 0.7 * np.sin(angle)) for angle in np.linspace(-1.4, 1.5, 8)]
        solids = [
            _turned(profile, shade_of((0xF05A18, WHITE, YELLOW, RED), rng)),
            _turned([(0.08, 0.95), (0.08, 1.2)], BLACK),
        ]
    elif shape == "spar":
        solids = [
            _turned([(0.3, z * height), (0.28, (z + 0.7) * height)], own)
            for z, own in ((-0.2, main), (0.5, band), (1.2, main))
        ]
    elif shape == "pillar":
        legs = np.column_stack([circle(4), np.zeros(4)])
        low, high = 0.6 * legs + (0, 0, 0.4), 0.25 * legs + (0, 0, 1.5 * height)
        frame = merge([rods(low, high, 0.05), rods(low, np.roll(high, 1, axis=0), 0.03)]).painted(
            Finish.ENAMEL.of(main)
        )
        solids += [
            frame,
            _turned([(0.45, height), (0.36, 1.5 * height)], band),
            lamp((0, 0, 1.5 * height), 0.11, Finish.LAMP.of(main)),
        ]
        solids.append(
            _turned([(0.3, 1.5 * height + 0.25), (0.3 * rng.integers(2) + 0.01, 1.5 * height + 0.75)], main)
        )
    else:
        solids.append(_turned([(0.62, 0.4), (0.6 if shape == "can" else 0.06, height + 0.3)], band))
    return merge(solids).scaled(rng.uniform(0.7, 1.4))


def rock(rng: np.random.Generator) -> Mesh:
    """One boulder or a skerry of several, dark where the water wets it."""
    size, colour = rng.uniform(1, 4.5), shade_of(ROCKS, rng, 0.1)
    heap = merge(
        lump(
            rng,
            (*rng.normal(0, (0.55, 0.35)) * size, 0),
            size * rng.uniform((0.4, 0.4, 0.3), (1, 0.8, 0.9)),
            0.24,
        )
        for _ in range(rng.integers(2, 7))
    )
    is_wet = heap.vertices[heap.triangles, 2].mean(axis=1) < 0.08 * size
    paint = np.where(is_wet, Finish.STONE.of(colour >> 1 & 0x7F7F7F), Finish.STONE.of(colour))
    return Mesh(heap.vertices, heap.triangles, paint.astype(np.int32))
