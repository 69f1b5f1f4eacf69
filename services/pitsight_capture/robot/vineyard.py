"""A vineyard on a hillside: rows of vines on posts, with earth or grass between them."""

from collections.abc import Iterator

import numpy as np

from pitsight.geometry.transforms import pose
from pitsight_capture.meshes import Mesh, merge, rods
from pitsight_capture.mine import structures
from pitsight_capture.mine.ground import CELL_M, Ground
from pitsight_capture.paint import GREENS, Finish, shade_of
from pitsight_capture.robot import outdoors
from pitsight_capture.robot.recorder import RobotWorld
from pitsight_capture.robot.settings import RobotSettings
from pitsight_capture.robot.things import RIGID_N_PER_M, Layout, Thing

SOILS = (0x8A6E4E, 0x9C8260, 0x7A5A40, 0xA89474, 0x8E5E40)
FIELD_HALF_M, ROW_HALF_M, HEADLAND_M, ROWS = 42.0, 13.0, 3.0, 8
SOFT = (*[outdoors.soft_shrub] * 4, *[outdoors.tall_grass] * 2, outdoors.shallow_mud, outdoors.pebbles)
HARD = (*[outdoors.woody_shrub] * 4, *[outdoors.rock] * 3, outdoors.trunk, outdoors.deep_mud, outdoors.person)


def lay_out(settings: RobotSettings, rng: np.random.Generator) -> Layout:
    ground, pitch = _hillside(rng.uniform(*settings.slope), rng), rng.uniform(2.2, 3.2)
    leaves, wood = shade_of(outdoors.LEAVES, rng), shade_of(outdoors.STEMS, rng)
    rows = [_row(ground, (index - (ROWS - 1) / 2) * pitch, leaves, wood, rng) for index in range(ROWS)]
    is_grassy = rng.random() < 0.4
    cover = Finish.GRASS.of(shade_of(GREENS, rng)) if is_grassy else Finish.EARTH.of(shade_of(SOILS, rng))
    scenery = merge([ground.mesh().painted(cover), *_trees(ground, rng)])
    half_size = ROW_HALF_M + HEADLAND_M, ROWS * pitch / 2 - 0.3
    return Layout(ground, scenery, rows, half_size, SOFT, HARD, SOFT + HARD)


def _hillside(slope: float, rng: np.random.Generator) -> Ground:
    ticks = np.arange(-FIELD_HALF_M, FIELD_HALF_M + 1, CELL_M)
    x, y = np.meshgrid(ticks, ticks, indexing="ij")
    waves = rng.uniform((-0.17, -0.17, 0), (0.17, 0.17, 2 * np.pi), (3, 3))
    heights = sum(np.sin(a * x + b * y + phase) for a, b, phase in waves)
    # The edge meets the plain.
    heights = heights * np.cos(x / FIELD_HALF_M * np.pi / 2) * np.cos(y / FIELD_HALF_M * np.pi / 2)
    return Ground(ticks, ticks, heights * slope / np.hypot(*np.gradient(heights, CELL_M)).max())


def _row(ground: Ground, y: float, leaves: int, wood: int, rng: np.random.Generator) -> Thing:
    """Its wires and arms stop a robot between two trunks too."""
    xs = np.linspace(-ROW_HALF_M, ROW_HALF_M, rng.integers(20, 28))
    feet = np.array([(x, y, ground.surface(np.array([x, y])) - 0.05) for x in xs])
    arm_m, top_m = rng.uniform((0.55, 1.4), (0.8, 1.9))
    knots = feet + rng.normal((0, 0, arm_m / 2), 0.035, feet.shape)
    heads = feet + rng.normal((0, 0, arm_m), 0.025, feet.shape)
    vines = merge(
        [rods(feet, knots, 0.035, 4), rods(knots, heads, 0.03, 4), rods(heads[:-1], heads[1:], 0.018)]
    ).painted(Finish.MATTE.of(wood))
    posts = feet[[*range(0, len(feet) - 2, 5), -1]] + (0.15, 0, 0)
    along = np.sort(rng.uniform(-ROW_HALF_M, ROW_HALF_M, rng.integers(1800, 3200)))
    heights = np.interp(along, xs, feet[:, 2]) + rng.uniform(arm_m - 0.1, top_m, len(along))
    spots = np.column_stack([along, rng.normal(y, 0.12, len(along)), heights])
    mesh = merge(
        [
            vines,
            rods(posts, posts + np.array([0, 0, top_m]), 0.045, 4).painted(Finish.MATTE.of(0x8A7E6A)),
            outdoors.leaves_at(spots, 0.13, Finish.LEAVES.of(leaves), rng),
        ]
    )
    return Thing(mesh, np.array([0, y, 0, ROW_HALF_M + 0.15, 0.1, 0, RIGID_N_PER_M, 0.1]))


def _trees(ground: Ground, rng: np.random.Generator) -> Iterator[Mesh]:
    for bearing in rng.uniform(-np.pi, np.pi, 24):
        xy = rng.uniform(32, 41) * np.array([np.cos(bearing), np.sin(bearing)])
        yield structures.tree(rng).moved(pose((*xy, ground.surface(xy))))


WORLD = RobotWorld("vineyard", lay_out)
