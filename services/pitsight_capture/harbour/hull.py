"""A hull. The origin is on the waterline, amidships, and the bow points along x."""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from pitsight.arrays import Floats
from pitsight_capture.meshes import Mesh, both_sides, grid_triangles, merge
from pitsight_capture.paint import BLACK, BRIGHTS, WHITE, Finish, shade_of

STATIONS = np.array([0, 0.015, 0.05, 0.11, 0.2, 0.35, 0.5, 0.62, 0.72, 0.8, 0.86, 0.91, 0.95, 0.98, 0.995, 1])
BOOT_TOPS = (0x6E2018, 0x7A2A20, BLACK, 0x2A2622, 0x1E3050)


@dataclass(frozen=True)
class Hull:
    length: float
    beam: float
    freeboard: float
    sheer: float
    """How much higher the bow is."""
    entry: float
    """The share of the length over which the bow narrows."""
    fullness: float = 1.8
    """From 1.5 for a sharp bow to 3 for a blunt one."""
    rake: float = 0.6
    """How far the stem leans forward for each metre of height."""
    transom: float = 0.75
    bulwark: float = 0.0

    def x(self, station: float) -> float:
        """Stations run from 0 at the stern to 1 at the bow."""
        return (station - 0.5) * self.length

    def half_beams(self, stations: Floats) -> Floats:
        bow = ((stations - 1 + self.entry) / self.entry).clip(0, 1)
        stern = (1 - stations / min(1.2 * self.beam / self.length, 0.3)).clip(0, 1)
        widths: Floats = (
            self.beam
            / 2
            * (1 - bow**self.fullness) ** (2 / (self.fullness + 0.5))
            * (1 - (1 - self.transom) * stern**2.5)
        )
        return widths

    def tops(self, stations: Floats) -> Floats:
        reach = min(2 * self.entry, 0.6)
        rise: Floats = ((stations - 1 + reach) / reach).clip(0, 1) ** 1.5 + 0.3 * (1 - stations / 0.2).clip(
            0, 1
        )
        return self.freeboard + self.sheer * rise

    def deck(self, station: float) -> float:
        return float(self.tops(np.array(station))) - self.bulwark

    def gunwale(self, start: float = 0.0, end: float = 1.0, count: int = 12) -> Floats:
        stations = np.linspace(start, end, count)
        return np.column_stack(
            [(stations - 0.5) * self.length, self.half_beams(stations), self.tops(stations)]
        )

    def mesh(self, colour: int, deck_colour: int, rng: np.random.Generator) -> Mesh:
        """In strakes: the boot top, the side, perhaps a stripe, and one that may be pale at the ends."""
        tops, widths = self.tops(STATIONS), self.half_beams(STATIONS)
        boot, stripe = rng.uniform(0.06, 0.4) * self.freeboard, rng.uniform(0.55, 0.85) * self.freeboard
        levels = [np.full_like(tops, z) for z in (-1.0, boot, stripe)]
        levels += [levels[2] + 0.3 * (tops - levels[2]), tops]
        ends = ((STATIONS - 1 + self.entry) / self.entry).clip(0, 1) - 0.4 * (1 - STATIONS / 0.1).clip(0, 1)
        curves = [
            np.column_stack(
                [
                    (STATIONS - 0.5) * self.length - ends * self.rake * (tops.max() - z).clip(0) * 0.8,
                    widths * (1 - (0.04 + 0.3 * abs(ends)) * (1 - z / tops)),
                    z,
                ]
            )
            for z in levels
        ]
        accent = shade_of((WHITE, WHITE, BLACK, *BRIGHTS), rng)
        colours = [shade_of(BOOT_TOPS, rng), colour, accent if rng.random() < 0.5 else colour]
        colours.append(shade_of((WHITE, accent), rng) if rng.random() < 0.35 else colour)
        strakes = [
            _strake(low, high, own) for (low, high), own in zip(pairwise(curves), colours, strict=True)
        ]
        top = strakes[-1].paints
        panels = np.repeat(STATIONS[:-1], 2)
        if self.length > 20:
            if rng.random() < 0.5:
                top[(panels > 1 - 1.3 * self.entry) | (panels < 0.1)] = Finish.HULL.of(
                    shade_of((WHITE, WHITE, accent), rng)
                )
            named = (panels > 0.9) & (panels < 0.97)
            top[named] = Finish.LETTERING.of(0) | top[named] & 0xFFFFFF
        edge = curves[-1] - (0, 0, self.bulwark + 0.01)
        deck = Mesh(np.stack([edge, edge * (1, 0, 1)], axis=1).reshape(-1, 3), grid_triangles(len(edge), 2))
        transom = [
            Mesh(
                np.array([low[0], high[0], low[0] * (1, 0, 1), high[0] * (1, 0, 1)]),
                grid_triangles(2, 2),
                Finish.ENAMEL.of(own),
            )
            for (low, high), own in zip(pairwise(curves), colours, strict=True)
        ]
        return both_sides(merge([*strakes, *transom, deck.painted(Finish.MATTE.of(deck_colour))]))


def _strake(low: Floats, high: Floats, colour: int) -> Mesh:
    triangles = grid_triangles(len(low), 2)
    paint = np.full(len(triangles), Finish.HULL.of(colour), np.int32)
    return Mesh(np.stack([low, high], axis=1).reshape(-1, 3), triangles, paint)
