"""The colours of a mine's ground and machines, which only a camera needs."""

from dataclasses import replace

import numpy as np

from pitsight_capture.meshes import Mesh
from pitsight_capture.mine.crowd import LIGHT_VEHICLE
from pitsight_capture.paint import BRIGHTS, ORE, WHITE, Finish, shade_of
from pitsight_capture.staging import Actor, Take

GROUNDS = (0x9A6444, 0xA8906C, 0x7C7872, 0x4A4744, 0xBCAC90, 0x86684E, 0xA0784E)
"""Iron ore, sandstone, granite, coal, limestone and clays."""
MACHINES = (0xE0A818, 0xE0A818, 0xD89C20, 0xE8C030, WHITE, 0xE06A18, 0xB02A1E, 0x2A62A8)


def coloured(scenery: Mesh, rng: np.random.Generator) -> Mesh:
    ground = shade_of(GROUNDS, rng, 0.1)
    paint = np.where(scenery.paints == ORE, Finish.STONE.of(ground), scenery.paints)
    return replace(scenery, paint=paint).painted(Finish.EARTH.of(ground))


def in_livery(take: Take, rng: np.random.Generator) -> Take:
    def painted(actor: Actor) -> Actor:
        palette = (WHITE,) * 8 + BRIGHTS if actor.label == LIGHT_VEHICLE else MACHINES
        return replace(actor, livery=Finish.ENAMEL.of(shade_of(palette, rng)))

    return replace(
        take, actors=list(map(painted, take.actors)), carrier=take.carrier and painted(take.carrier)
    )
