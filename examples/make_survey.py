"""Write pit.laz, a survey of a generated pit, to try "Your own site" without one of your own."""

import laspy
import numpy as np

from pitsight_capture.mine.pit import dig
from pitsight_capture.mine.settings import PitSettings

rng = np.random.default_rng(42)
ground = dig(PitSettings(length_m=400, width_m=300, depth_m=36), rng).ground
spots = rng.uniform((ground.xs[0], ground.ys[0]), (ground.xs[-1], ground.ys[-1]), (600_000, 2))
heights = np.array([ground.surface(spot) for spot in spots]) + rng.normal(0, 0.03, len(spots))

survey = laspy.create(point_format=6)
survey.header.offsets = corner = np.array([712_000.0, 7_481_000.0, 540.0])
survey.x, survey.y, survey.z = (np.column_stack([spots, heights]) + corner).T
survey.write("pit.laz")
