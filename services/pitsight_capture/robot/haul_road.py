"""A stretch of the mine's haul road, with the rock that falls on it."""

from functools import partial

import numpy as np
from scipy import ndimage

from pitsight_capture.mine.ground import CELL_M, Ground
from pitsight_capture.mine.looks import GROUNDS
from pitsight_capture.mine.pit import dig
from pitsight_capture.mine.settings import PitSettings
from pitsight_capture.paint import Finish, shade_of
from pitsight_capture.robot import outdoors
from pitsight_capture.robot.recorder import RobotWorld
from pitsight_capture.robot.settings import RobotSettings
from pitsight_capture.robot.things import Layout, Maker

SEEN_CELLS, DRIVEN_M = 40, 24.0


def lay_out(settings: RobotSettings, rng: np.random.Generator) -> Layout:
    pit = dig(PitSettings(), rng)
    i, j = map(int, pit.ground.cell(pit.ramp[rng.integers(len(pit.ramp) // 4, 3 * len(pit.ramp) // 4)]))
    side, ticks = 2 * SEEN_CELLS + 1, np.arange(-SEEN_CELLS, SEEN_CELLS + 1) * CELL_M
    heights = np.pad(pit.ground.heights, SEEN_CELLS)[i : i + side, j : j + side].astype(np.float64)
    # Smoothed, as a pit's roughness is meant for wheels the size of this robot.
    heights = ndimage.gaussian_filter(heights, 0.7)
    # The plain round the stretch lies under all of it, and hides nothing.
    ground = Ground(ticks, ticks, heights - heights.min())
    steep = ground.position(np.argwhere(~ground.drivable()))
    steep = steep[abs(steep).max(axis=1) < DRIVEN_M + 10]
    too_steep = np.column_stack([steep, np.tile([0, CELL_M / 2, CELL_M / 2, 0, 0, 0], (len(steep), 1))])
    colour = shade_of(GROUNDS, rng, 0.1)
    rock, spill = partial(outdoors.rock, colours=(colour,)), partial(outdoors.pebbles, colours=(colour,))
    soft: list[Maker] = [spill, spill, spill, outdoors.shallow_mud]
    hard: list[Maker] = [*[rock] * 6, outdoors.deep_mud, outdoors.person]
    scenery = ground.mesh().painted(Finish.EARTH.of(colour))
    return Layout(ground, scenery, [], (DRIVEN_M, DRIVEN_M), soft, hard, soft + hard, too_steep)


WORLD = RobotWorld("haul-road", lay_out)
