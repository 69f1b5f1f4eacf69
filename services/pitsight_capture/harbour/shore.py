"""A winding channel along x, and the land on its sides: quays, towns, docks, woods and hills."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from typing import Self

import numpy as np

from pitsight.arrays import Floats
from pitsight.geometry.transforms import pose
from pitsight_capture.harbour import landmarks
from pitsight_capture.meshes import Mesh, grid_triangles, merge
from pitsight_capture.paint import GREENS, Finish, shade_of

ROUTE_HALF_LENGTH_M, BUILT_HALF_LENGTH_M, DISTRICT_M = 450.0, 1200.0, 200.0
INLAND_M = np.array([-3.0, 0.5, 5, 14, 40, 90, 170, 300, 520, 900, 1600, 3000])
AUTUMN = (0x7A6A2C, 0x8A6030, 0x5E6A30)

Landmark = Callable[[np.random.Generator], Mesh]
DISTRICTS: dict[str, tuple[Landmark | None, ...]] = {  # None stands for a tree.
    "town": (*[landmarks.house] * 6, *[landmarks.block] * 4, None, None, None, None, landmarks.tower),
    "docks": (
        landmarks.shed,
        landmarks.shed,
        landmarks.silos,
        landmarks.container_yard,
        landmarks.gantry,
        landmarks.heap,
        landmarks.block,
        None,
    ),
    "village": (landmarks.house, None, None, None, None),
    "woods": (None,),
    "meadow": (None,),
}
QUAYED = ("town", "docks")
SHAPES_PER_LANDMARK = 10


@dataclass(frozen=True)
class Channel:
    bend_m: float
    wavelength_m: float
    phase: float
    half_widths_m: tuple[float, float]
    """To the right and to the left. A far bank is the other side of a bay."""

    @classmethod
    def random(cls, rng: np.random.Generator) -> Self:
        near = rng.uniform(45, 170)
        far = float(
            rng.choice(
                [near * rng.uniform(0.8, 1.5), rng.uniform(300, 900), rng.uniform(2500, 7000)],
                p=[0.55, 0.25, 0.2],
            )
        )
        widths = (near, far) if rng.random() < 0.5 else (far, near)
        return cls(rng.uniform(40, 170), rng.uniform(2200, 4200), rng.uniform(0, 2 * np.pi), widths)

    def middle(self, x: Floats) -> Floats:
        return self.bend_m * np.sin(2 * np.pi * x / self.wavelength_m + self.phase)

    def heading(self, x: Floats) -> Floats:
        return np.arctan((self.middle(x + 1) - self.middle(x - 1)) / 2)

    def bank(self, x: Floats, side: int) -> Floats:
        """Its y. `side` is −1 for the right bank and 1 for the left."""
        return self.middle(x) + side * self.half_widths_m[side > 0] * (1 + 0.1 * np.sin(x / 130 + side))

    def clearance_m(self, xy: Floats) -> Floats:
        """How far from land; negative on it."""
        x, y = xy[..., 0], xy[..., 1]
        return np.minimum(y - self.bank(x, -1), self.bank(x, 1) - y)


def build_shore(channel: Channel, rng: np.random.Generator) -> tuple[Mesh, Floats]:
    """The land with all that stands on it, and the x of each bridge."""
    season = rng.random()
    green = shade_of(AUTUMN if season < 0.15 else GREENS, rng, 0.12)
    tree = partial(landmarks.tree, green=green, is_bare=0.15 < season < 0.27)
    kinds = dict.fromkeys(kind or tree for district in DISTRICTS.values() for kind in district)
    shapes = {
        kind: [kind(rng) for _ in range(SHAPES_PER_LANDMARK)] for kind in [*kinds, landmarks.street_lamp]
    }
    likelihoods = rng.dirichlet([0.6, 0.5, 0.5, 0.9, 0.4])
    solids: list[Mesh] = []
    for side in (-1, 1):
        bank = _Bank(
            channel,
            side,
            rng.uniform(1.5, 4),
            rng.choice([4, 25, 70, 160]) * (1 + channel.half_widths_m[side > 0] / 2500),
            rng.uniform(0, 99),
        )
        solids += [
            bank.land(np.linspace(end * BUILT_HALF_LENGTH_M, end * 9000, 50), False, green, rng)
            for end in (-1, 1)
        ]
        for start in np.arange(-BUILT_HALF_LENGTH_M, BUILT_HALF_LENGTH_M, DISTRICT_M):
            district = str(rng.choice(list(DISTRICTS), p=likelihoods))
            solids.append(
                bank.land(np.linspace(start, start + DISTRICT_M, 15), district in QUAYED, green, rng)
            )
            if channel.half_widths_m[side > 0] < 1500:
                solids += bank.furnish(
                    start, district, lambda kind: shapes[kind or tree][rng.integers(SHAPES_PER_LANDMARK)], rng
                )
    bridges = rng.uniform(-800, 800, int(rng.integers(3)) * (sum(channel.half_widths_m) < 450))
    for x in bridges:
        right, left = channel.bank(x, -1), channel.bank(x, 1)
        solids.append(
            landmarks.bridge(float(left - right) / 2, rng).moved(
                pose((x, float(left + right) / 2, 0), np.pi / 2)
            )
        )
    return merge(solids), bridges


@dataclass(frozen=True)
class _Bank:
    channel: Channel
    side: int
    level_m: float
    hills_m: float
    offset: float

    def height(self, x: Floats, inland: Floats) -> Floats:
        rolling = (
            0.6
            + 0.25 * np.sin(x / 310 + self.offset + inland / 400)
            + 0.15 * np.sin(x / 97 + 2 * self.offset - inland / 170)
        )
        rise: Floats = rolling * (1 - np.exp(-((np.maximum(inland - 40, 0) / 350) ** 1.5)))
        return self.level_m + self.hills_m * rise

    def land(self, xs: Floats, is_quay: bool, green: int, rng: np.random.Generator) -> Mesh:
        x, inland = np.broadcast_arrays(xs[:, None], INLAND_M)
        z, inland = self.height(x, inland), inland.copy()
        z[:, 0] = -1.5
        if is_quay:
            inland[:, :2] = 0
            edge, paving = Finish.MASONRY.of(shade_of(landmarks.CONCRETE, rng)), Finish.EARTH.of(0x8A8680)
            strips = [edge, *[paving] * 4]
        else:
            z[:, 1] = 0.2
            z[1:-1, 2] *= rng.uniform(0.6, 1, len(xs) - 2)
            inland[1:-1, :2] += rng.normal(0, 0.7, (len(xs) - 2, 1))
            beach = (
                Finish.STONE.of(shade_of((0x7A766E, 0x5A564E), rng))
                if self.offset % 1 < 0.6
                else Finish.EARTH.of(0xB09C78)
            )
            strips = [
                beach,
                beach,
                *[Finish.GRASS.of(shade_of((0x66783A, 0x7A8442), np.random.default_rng(green)))] * 3,
            ]
        strips += [Finish.CANOPY.of(green)] * (len(INLAND_M) - 1 - len(strips))
        vertices = np.stack([x, self.channel.bank(x, self.side) + self.side * inland, z], axis=-1)
        paint = np.tile(np.repeat(np.array(strips, np.int32), 2), len(xs) - 1)
        return Mesh(vertices.reshape(-1, 3), grid_triangles(*x.shape), paint)

    def furnish(
        self, start: float, district: str, draw: Callable[[Landmark | None], Mesh], rng: np.random.Generator
    ) -> Iterator[Mesh]:
        """In rows along the water, sparser far from the route."""
        kinds, is_far = DISTRICTS[district], abs(start + DISTRICT_M / 2) > ROUTE_HALF_LENGTH_M + 250
        rows = {"woods": (7, 17, 34), "meadow": (70,)}.get(district, (10, 45, 95))
        for inland in rows[: 2 if is_far else 3]:
            x = start
            while x < start + DISTRICT_M:
                mesh = draw(kinds[rng.integers(len(kinds))])
                length, depth, _ = np.ptp(mesh.vertices, axis=0)
                yield self._placed(
                    mesh, x + length / 2, inland + rng.uniform(0.3, 0.8) * depth, kinds == (None,), rng
                )
                x += (
                    length * (0.5 if district == "woods" else 0.9)
                    + rng.exponential(14 if district == "meadow" else 3)
                    + 3 * is_far
                )
        for x in np.arange(start, start + DISTRICT_M, 30) if district in QUAYED else ():
            yield self._placed(draw(landmarks.street_lamp), x, 2.5, False, rng)

    def _placed(
        self, mesh: Mesh, along: float, inland: float, is_turned: bool, rng: np.random.Generator
    ) -> Mesh:
        x = np.array(along)
        at = (
            along,
            float(self.channel.bank(x, self.side)) + self.side * inland,
            float(self.height(x, np.array(inland))),
        )
        yaw = (
            rng.uniform(0, 2 * np.pi)
            if is_turned
            else float(self.channel.heading(x)) + np.pi * (self.side < 0)
        )
        return mesh.moved(pose(at, yaw))
