"""Where the structures stand: some in the pit, more on the rim, and a street along one side."""

from collections.abc import Iterable, Iterator

import numpy as np

from pitsight.arrays import Floats, Mask
from pitsight.geometry.transforms import pose
from pitsight_capture.meshes import Mesh, merge
from pitsight_capture.mine import structures as kinds
from pitsight_capture.mine.ground import CELL_M, Ground, clearance_m
from pitsight_capture.mine.pit import Pit
from pitsight_capture.mine.place import Place
from pitsight_capture.mine.structures import Structure
from pitsight_capture.paint import BRIGHTS, WALLS, Finish, chosen_by

IN_PIT: dict[Structure, int] = {
    kinds.building: 7, kinds.containers: 3, kinds.tank: 3, kinds.wall: 5, kinds.pole: 12,
    kinds.conveyor: 5, kinds.tree: 6, kinds.lorry: 3, kinds.boulder: 25,
}  # fmt: skip
ON_RIM: dict[Structure, int] = {
    kinds.building: 12, kinds.containers: 3, kinds.tank: 4, kinds.wall: 5, kinds.pole: 8,
    kinds.conveyor: 4, kinds.tree: 35, kinds.hedge: 8,
}  # fmt: skip
FRONTAGE = (*[kinds.building] * 5, kinds.tree, kinds.tree, kinds.wall, kinds.hedge, kinds.containers)
KERBSIDE = (kinds.lorry, *[kinds.tree, kinds.pole] * 3, kinds.hedge)

STREET_HALF_LENGTH_M = 130.0
PIT_LEVEL_AREA_M2 = 70_000.0
"""About how much level ground the things of IN_PIT share."""


def street_y(pit: Pit) -> float:
    """The street runs along x, this far from the middle of the pit."""
    return float(pit.half_size[1]) + 42.0


def furnish(pit: Pit, amount: float, rng: np.random.Generator) -> tuple[Mesh, Mask]:
    """All structures as one mesh, and the cells on which a machine can still drive."""
    free = pit.ground.drivable()
    return _built(pit.ground, free, [*_scattered(pit, free, amount, rng), *_street(pit, amount, rng)])


def furnish_terrain(place: Place, amount: float, rng: np.random.Generator) -> Place:
    """A survey shows little but the ground, and a model must learn what is not a machine."""
    spots = place.ground.position(np.argwhere(place.clearance_m > 6))
    share = amount * len(spots) * CELL_M**2 / PIT_LEVEL_AREA_M2
    things = [
        (kind(rng), np.asarray(rng.choice(spots)), rng.uniform(0, 2 * np.pi))
        for kind, count in IN_PIT.items()
        for _ in range(rng.poisson(count * share))
    ]
    structures, free = _built(place.ground, place.clearance_m > 0, things)
    return Place(place.ground, clearance_m(free), merge([place.scenery, structures]))


def _built(ground: Ground, free: Mask, things: Iterable[tuple[Mesh, Floats, float]]) -> tuple[Mesh, Mask]:
    placed = []
    for mesh, xy, yaw in things:
        world_from_structure = pose((*xy, float(ground.height(xy))), yaw)
        placed.append(
            mesh.moved(world_from_structure).painted(
                Finish.ENAMEL.of(chosen_by(WALLS + BRIGHTS, xy[0] + yaw))
            )
        )
        low, high = mesh.vertices.min(axis=0), mesh.vertices.max(axis=0)
        plan = (
            np.mgrid[low[0] : high[0] + 1 : CELL_M * 0.7, low[1] : high[1] + 1 : CELL_M * 0.7]
            .reshape(2, -1)
            .T
        )
        free[ground.cell(plan @ world_from_structure[:2, :2].T + xy)] = False
    return merge(placed), free


def _scattered(
    pit: Pit, free: Mask, amount: float, rng: np.random.Generator
) -> Iterator[tuple[Mesh, Floats, float]]:
    if amount == 0:
        return
    roomy, sunk = clearance_m(free) > 6, pit.ground.heights < -3
    for counts, area in ((IN_PIT, roomy & sunk), (ON_RIM, roomy & ~sunk)):
        spots = pit.ground.position(np.argwhere(area))
        for kind, count in counts.items():
            for xy in spots[rng.integers(len(spots), size=rng.poisson(count * amount))]:
                if np.linalg.norm(pit.ramp - xy, axis=1).min() > 24:
                    yield kind(rng), xy, rng.uniform(0, 2 * np.pi)


def _street(pit: Pit, amount: float, rng: np.random.Generator) -> Iterator[tuple[Mesh, Floats, float]]:
    """Rows of houses, trees and parked cars close to the sensor, as at a mine's gate or in a town."""
    if amount == 0:
        return
    kerb = rng.uniform(3.5, 11)
    front = kerb + rng.uniform(3, 9)
    rows = [
        (KERBSIDE, kerb),
        (KERBSIDE, -kerb),
        (FRONTAGE, front),
        (FRONTAGE, -front),
        (FRONTAGE, front + 24),
    ]
    for choices, offset in rows:
        x = -STREET_HALF_LENGTH_M
        while x < STREET_HALF_LENGTH_M:
            mesh = choices[rng.integers(len(choices))](rng)
            length, width, _ = np.ptp(mesh.vertices, axis=0)
            setback = np.sign(offset) * (width / 2 + rng.uniform(0, 4)) if choices is FRONTAGE else 0.0
            yield mesh, np.array([x + length / 2, street_y(pit) + offset + setback]), np.pi * rng.integers(2)
            x += length + rng.exponential(5.0 / amount)
