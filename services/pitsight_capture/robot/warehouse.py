"""A warehouse: aisles of racks, an open floor with barrels and tables, walls, and lamps under a roof."""

from collections.abc import Iterator

import numpy as np

from pitsight.geometry.transforms import pose
from pitsight_capture.camera.sky import Sky
from pitsight_capture.meshes import Mesh, box, copies, merge
from pitsight_capture.mine.ground import Ground
from pitsight_capture.paint import BRIGHTS, DARK_METAL, WALLS, WORK_LAMP, Finish, shade_of
from pitsight_capture.robot import indoors, outdoors
from pitsight_capture.robot.recorder import RobotWorld
from pitsight_capture.robot.settings import RobotSettings
from pitsight_capture.robot.things import Layout, Thing

FLOORS = (0x9A9892, 0x86888A, 0xB0ACA0, 0x6E7E76, 0x78828E, 0xA09480)
FLAT = Ground(np.array([-1.5, 0.0]), np.array([-1.5, 0.0]), np.zeros((2, 2)))
BAY_M, RACK_HALF_DEPTH_M = 2.4, 0.5
USUAL = (indoors.barrel, indoors.barrel, indoors.table, indoors.extinguisher, indoors.crate, indoors.pallet)
NOVEL = (indoors.novelty, indoors.novelty, indoors.novelty, outdoors.person)


def lay_out(settings: RobotSettings, rng: np.random.Generator) -> Layout:
    x, y, height = rng.uniform((12, 8, 5), (17, 12, 8))
    wall = Finish(int(rng.choice([Finish.RIBBED, Finish.MASONRY, Finish.MATTE]))).of(shade_of(WALLS, rng))
    walls = [
        Thing.of(box((-half, half), (-0.2, 0.2), (0, height)).painted(wall)).at(FLAT, xy, yaw)
        for side in (-1, 1)
        for half, xy, yaw in ((x, (0, side * (y + 0.2)), 0.0), (y, (side * (x + 0.2), 0), np.pi / 2))
    ]
    bays, pitch = int(rng.integers(4, 7)), rng.uniform(3.2, 4.6)
    middle, lines = -x + 2.5 + bays * BAY_M / 2, np.arange(-y + 0.6, y - 2, pitch)
    colours = shade_of(BRIGHTS, rng), shade_of(BRIGHTS, rng)
    racks = [_rack(bays, *colours, rng).at(FLAT, (middle, line)) for line in lines]
    spots = rng.uniform((middle + bays * BAY_M / 2 + 2, 1 - y), (x - 1, y - 1), (rng.integers(6, 14), 2))
    stock = [USUAL[rng.integers(len(USUAL))](rng).at(FLAT, xy, rng.uniform(0, np.pi)) for xy in spots]
    floor = Finish(int(rng.choice([Finish.MATTE, Finish.ENAMEL]))).of(shade_of(FLOORS, rng))
    tape = Finish.MATTE.of(shade_of((0xE0C020, 0xE8E8E0), rng))
    edges = np.add.outer(lines, (-0.7, 0.7)).ravel() if rng.random() < 0.7 else []
    markings = [box((-x, x), (edge - 0.04, edge + 0.04), (0, 0.003)).painted(tape) for edge in edges]
    scenery = merge([box((-x, x), (-y, y), (-0.1, 0)).painted(floor), *markings, *_roof(x, y, height)])
    # Novel things also stand aside now and then, so that their presence alone tells nothing.
    return Layout(
        FLAT, scenery, [*walls, *racks, *stock], (x, y), (indoors.sheet, indoors.stain),
        USUAL + NOVEL, 4 * USUAL + NOVEL, light=_lamplit,
    )  # fmt: skip


def _rack(bays: int, uprights: int, beams: int, rng: np.random.Generator) -> Thing:
    length, depth = bays * BAY_M, RACK_HALF_DEPTH_M
    levels = np.arange(4) * rng.uniform(0.85, 1.2) + 0.15
    feet = np.array([(bay * BAY_M, side, 0) for bay in range(bays + 1) for side in (-depth, depth)])
    frame = copies(box((-0.04, 0.04), (-0.04, 0.04), (0, levels[-1] + 0.9)), feet)
    shelves = copies(box((0, length), (-depth, depth), (-0.1, 0)), levels[:, None] * (0, 0, 1))
    filled = rng.uniform(0.5, 0.95)
    cartons = [
        indoors.carton(rng.uniform((0.2, 0.3, 0.3), (0.38, 0.48, 0.72)), rng).moved(pose((along, 0, level)))
        for along in np.arange(0.4, length, BAY_M / 3)
        for level in levels
        if rng.random() < filled
    ]
    steel = [frame.painted(Finish.ENAMEL.of(uprights)), shelves.painted(Finish.ENAMEL.of(beams))]
    return Thing.of(merge([*steel, *cartons]))


def _roof(x: float, y: float, height: float) -> Iterator[Mesh]:
    """Its girders and lamps. The sky stands in for the sheeting, which would shut out the light."""
    for along in np.arange(2 - x, x, 4.0):
        yield box((along - 0.06, along + 0.06), (-y, y), (height - 0.3, height)).painted(DARK_METAL)
        lamps = np.array([(along, across, height - 0.4) for across in np.arange(2 - y, y, 4.0)])
        yield copies(box((-0.1, 0.1), (-0.6, 0.6), (0, 0.08)).painted(WORK_LAMP), lamps)


def _lamplit(sky: Sky, rng: np.random.Generator) -> Sky:
    """Even light of some colour, and soft shadows from high up."""
    warmth, strength = rng.normal(0.04, 0.07), rng.uniform(0.25, 0.7)
    tint = strength * np.array([1 + warmth, 1, 1 - 1.5 * warmth])
    above = np.append(rng.normal(0, 0.25, 2), 1)
    towards, direct, ambient = (
        (float(a), float(b), float(c))
        for a, b, c in (above / np.linalg.norm(above), rng.uniform(0.2, 0.8) * tint, tint)
    )
    dome = np.full(sky.dome.shape, rng.uniform(0.3, 0.8) * tint, np.float32)
    return sky._replace(
        dome=dome, glow=dome, towards_sun=towards, sunlight=direct, ambient=ambient,
        cloud_cover=-9.0, extinction=1e-4, lamplight=0.15,
    )  # fmt: skip


WORLD = RobotWorld("warehouse", lay_out)
