"""What a camera sees of a triangle: a finish and an sRGB colour, packed into one number."""

from collections.abc import Sequence
from enum import IntEnum

import numpy as np


class Finish(IntEnum):
    UNPAINTED = 0
    """It takes its actor's livery."""
    MATTE = 1
    ENAMEL = 2
    RIBBED = 3
    GLASS = 4
    GLAZING = 5
    """A row of panes, in frames of the paint's colour."""
    PORTHOLES = 6
    FACADE = 7
    LAMP = 8
    STONE = 9
    MASONRY = 10
    LEAVES = 11
    PLAIN = 12
    """The colour alone, as a user's mesh has it."""
    # These are shaded as curved surfaces.
    HULL = 13
    LETTERING = 14
    CLOTH = 15
    EARTH = 16
    GRASS = 17
    CANOPY = 18
    WATER = 19

    def of(self, colour: int) -> int:
        return self << 24 | colour


WHITE, BLACK, STEEL = 0xEEEEEA, 0x1A1A1C, 0x8A8D90
RUBBER, WINDOW = Finish.MATTE.of(0x1C1B1A), Finish.GLASS.of(0x10161C)
DARK_METAL, WORK_LAMP = Finish.ENAMEL.of(0x353537), Finish.LAMP.of(0xFFF0D0)
BARK, ORE = Finish.MATTE.of(0x4A4034), Finish.STONE.of(0x6E6256)

BRIGHTS = (0xB3221C, 0x1C4C9C, 0x1E6B45, 0xE0701A, 0xE3B520, 0x2A8FC0, 0x7A2420, WHITE, 0x22304E, STEEL)
WALLS = (0xD9D2C0, 0xE8E6E0, 0x9C5A44, 0xB9A88C, 0x8E9296, 0xC9B070, 0x7A4A3A, 0xB8BEC4, 0xD8B8A0, 0x5C6268)
GREENS = (0x3E5A26, 0x4E6A2C, 0x2F4A26, 0x5E7432, 0x485830, 0x6A7038)


def shade_of(palette: Sequence[int], rng: np.random.Generator, spread: float = 0.06) -> int:
    """One of the colours, a little off."""
    colour = palette[int(rng.integers(len(palette)))]
    gains = 1 + rng.normal(0, spread) + rng.normal(0, spread / 3, 3)
    return sum(
        min(max(int((colour >> shift & 255) * gain), 1), 255) << shift
        for shift, gain in zip((16, 8, 0), gains, strict=True)
    )


def foliage(size: float) -> int:
    return Finish.LEAVES.of(chosen_by(GREENS, size))


def chosen_by(palette: Sequence[int], size: float) -> int:
    """A colour that follows from a random size, so that painting a shape draws no random number."""
    return palette[int(abs(size) * 7919) % len(palette)]
