"""Hydraulic excavators: backhoes and face shovels, no two alike.

The nominal machine is 23.9 × 8.65 × 10.02 m at work. Its origin is on the ground under the slew ring.
"""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from pitsight.arrays import Floats
from pitsight.geometry.transforms import pose, transform
from pitsight_capture.meshes import Mesh, both_sides, box, loft, merge, prism, rod
from pitsight_capture.paint import DARK_METAL, WORK_LAMP, Finish

NOMINAL_SIZE_M = (23.9, 8.65, 10.02)
RAM = Finish.ENAMEL.of(0x74767A)


@dataclass(frozen=True)
class Excavator:
    parts: list[Mesh]
    """House, undercarriage, boom, arm and bucket."""
    boom_foot: Floats
    boom_length: float
    arm_length: float
    face_shovel: bool
    sensor_mount: Floats
    """On the cab's roof, in the house's frame."""

    def base_from_parts(self, slew: float, joints: Floats) -> Floats:
        """Poses (5, 4, 4). `joints` are the boom's, arm's and bucket's angles, each up from its parent."""
        house = pose(yaw=slew)
        boom = house @ pose(self.boom_foot, pitch=-joints[0])
        arm = boom @ pose((self.boom_length, 0, 0), pitch=-joints[1])
        bucket = arm @ pose((self.arm_length, 0, 0), pitch=-joints[2])
        return np.array([house, np.eye(4), boom, arm, bucket])

    def bucket_points(self, joints: Floats) -> Floats:
        return transform(self.base_from_parts(0.0, joints)[-1], self.parts[-1].vertices)

    def random_joints(self, rng: np.random.Generator) -> Floats:
        if self.face_shovel:
            boom, arm, tilt = np.radians(rng.uniform((22, -125, -35), (68, -35, 35)))
            return np.array([boom, arm, tilt - boom - arm])
        return np.radians(rng.uniform((3, -135, -115), (52, -25, 15)))

    def lifted(self, joints: Floats, above_m: float = 0.0) -> Floats:
        """The nearest pose that keeps the bucket above that height, and clear of the machine itself."""
        front = max(part.vertices[:, 0].max() for part in self.parts[:2])
        for _ in range(40):
            nearest, _, lowest = self.bucket_points(joints).min(axis=0)
            if nearest < front:
                joints = joints + np.array([0, 0.12, 0])
            elif lowest < above_m:
                joints = joints + np.array([max((above_m - lowest) / 22, 0.01), 0, 0])
            else:
                break
        return joints


def random_excavator(rng: np.random.Generator) -> Excavator:
    return _build(rng, face_shovel=rng.random() < 0.4, scale=rng.uniform(0.78, 1.15), spread=0.16)


def nominal_excavator() -> Mesh:
    """One backhoe, in one working pose, of exactly the nominal size."""
    machine = _build(np.random.default_rng(5), face_shovel=False, scale=1.0, spread=0.0)
    poses = machine.base_from_parts(0.0, np.radians([21.0, -72.0, -50.0]))
    mesh = merge(map(Mesh.moved, machine.parts, poses))
    return mesh.scaled(NOMINAL_SIZE_M / np.ptp(mesh.vertices, axis=0))


def _build(rng: np.random.Generator, face_shovel: bool, scale: float, spread: float) -> Excavator:
    def about(value: float, times: float = 1.0) -> float:
        return value * (1 + times * rng.uniform(-spread, spread))

    track_top, half_width = about(2.6), about(4.32, 0.7)
    deck = track_top + about(0.5)
    roof, tail, nose = deck + about(3.5, 2.3), -about(7.3), about(3.2, 1.8)
    plain = spread > 0 and rng.random() < 0.2
    house, mount = _house(rng, (tail, nose), half_width, (deck, roof), plain)
    undercarriage = _undercarriage(about(5.0), half_width * about(0.93, 0.6), track_top, deck, plain)
    girth, half_beam = about(1.0, 2.0), about(1.0, 2.0)
    if face_shovel:
        boom_length, arm_length, bend = about(8.2), about(5.6), about(0.3, 5)
        bucket = _shovel_bucket(about(4.4), about(2.5), about(3.8))
    else:
        boom_length, arm_length, bend = about(11.2), about(5.9, 1.4), about(1.7, 6)
        bucket = _backhoe_bucket(about(3.8, 1.5), about(1.8, 2), about(2.6, 1.5))
    boom = [_beam([(0, 0, 0.6), (0.45 * boom_length, bend, 1.05), (boom_length, 0, 0.5)], girth, half_beam)]
    arm = [
        _beam([(-about(1.3, 4), 0.3, 0.3), (0.5, 0.15, 0.9), (arm_length, 0, 0.4)], girth, 0.8 * half_beam)
    ]
    if not plain:
        side = -1 if face_shovel else 1
        ram_foot = (0.42 * boom_length, 0.5, bend + side * (girth + 0.3))
        boom.append(both_sides(rod(ram_foot, (boom_length - 0.8, 0.5, side * 1.3), 0.22)).painted(RAM))
        boom.append(
            both_sides(
                rod((1.2, half_beam + 0.3, -1.6), (0.45 * boom_length, half_beam + 0.3, bend), 0.27)
            ).painted(RAM)
        )
        arm.append(both_sides(rod((0.5, 0.45, 1.3 * girth), (arm_length - 0.4, 0.45, 1.1), 0.2)).painted(RAM))
    foot = np.array([about(1.7, 4), 0, deck + about(1.9, 3)])
    parts = [part.scaled(scale) for part in (house, undercarriage, merge(boom), merge(arm), bucket)]
    return Excavator(parts, foot * scale, boom_length * scale, arm_length * scale, face_shovel, mount * scale)


def _undercarriage(half_length: float, half_width: float, top: float, deck: float, plain: bool) -> Mesh:
    nose = 0.01 if plain else 0.35 * top
    end = [
        (half_length - nose, 0.0),
        (half_length, nose),
        (half_length, top - nose),
        (half_length - nose, top),
    ]
    track = prism([*end, *[(-x, z) for x, z in reversed(end)]], (0.58 * half_width, half_width))
    frame = box(
        (-0.5 * half_length, 0.5 * half_length), (-0.6 * half_width, 0.6 * half_width), (0.35 * top, top)
    )
    return merge([both_sides(track), frame, rod((0, 0, top), (0, 0, deck), 0.5 * half_width, 10)]).painted(
        Finish.RIBBED.of(0x3A3632)
    )


def _house(
    rng: np.random.Generator, x: tuple[float, float], half_width: float, z: tuple[float, float], plain: bool
) -> tuple[Mesh, Floats]:
    """The revolving upper works, and the point above its cab where a sensor goes."""
    (tail, nose), (deck, roof), w = x, z, half_width
    side = rng.choice([1, -1], p=[0.75, 0.25])
    cab_front, cab_top = nose + rng.uniform(-0.6, 1.0), roof + rng.uniform(0.8, 2.8)
    cab_y = (side * (w - rng.uniform(2.0, 3.2)), side * w)
    cab_rear, rake = cab_front - rng.uniform(2.6, 4.2), 0 if plain else rng.uniform(-0.3, 0.9)
    cab = prism(
        [(cab_rear, deck), (cab_front, deck), (cab_front - rake, cab_top), (cab_rear, cab_top)], cab_y
    )
    mount = np.array([cab_front - 1.0, sum(cab_y) / 2, cab_top + 1.0])
    sill, lintel = cab_top - 1.8, cab_top - 0.3
    face = [cab_front + 0.02 - rake * (h - deck) / (cab_top - deck) for h in (sill, lintel)]
    panes = prism(
        [(cab_rear + 0.8, sill), (face[0], sill), (face[1], lintel), (cab_rear + 0.8, lintel)],
        (cab_y[0] - 0.02 * side, cab_y[1] + 0.02 * side),
    )
    lamp = box((face[1] - 0.3, face[1]), (mount[1] - 0.4, mount[1] + 0.4), (lintel, cab_top)).painted(
        WORK_LAMP
    )
    if plain:
        return merge([box(x, (-w, w), z), cab]), mount
    cab = merge([cab, panes.painted(Finish.GLAZING.of(0x303234)), lamp])
    grille = box(
        (tail + 2, tail + 4.2), (-w - 0.02, w + 0.02), (deck + 0.9, deck + 0.62 * (roof - deck))
    ).painted(Finish.RIBBED.of(0x2C2C2E))
    step, chamfer, rounding = rng.uniform(-2.5, 0.5), rng.uniform(0.1, 1.8), rng.uniform(0.0, 0.6)
    plan = [(step, -w), (step, w), (tail + chamfer, w), (tail, w - 1.3 * chamfer)]
    plan += [(tail, 1.3 * chamfer - w), (tail + chamfer, -w)]
    engine = loft(
        [
            [(max(px, tail + inset), py * (1 - inset / 2 / w), h) for px, py in plan]
            for h, inset in ((deck, 0), (roof - 2 * rounding, 0), (roof, rounding))
        ]
    )
    tanks = box(
        (step, nose - rng.uniform(0, 1.5)), (-side * 1.5, -side * w), (deck, rng.uniform(deck + 1.2, roof))
    )
    solids = [engine, grille, tanks, cab, box((step, nose), (-w, w), (deck, deck + 0.7)).painted(DARK_METAL)]
    solids.append(box((step, cab_rear), cab_y, (deck, rng.uniform(deck + 1.5, roof))))
    for _ in range(rng.integers(0, 5)):
        px, py, size = rng.uniform(tail + 1.3, step), rng.uniform(1.2 - w, w - 1.2), rng.uniform(0.3, 1.1, 3)
        solids.append(
            box((px - size[0], px + size[0]), (py - size[1], py + size[1]), (roof, roof + 1.4 * size[2]))
        )
    if rng.random() < 0.6:
        rail = [(px + 0.1, 0.97 * py, roof + 1.1) for px, py in [*plan[1:], plan[0]]]
        solids += [rod(start, end, 0.05, 3) for start, end in pairwise(rail)]
        solids += [rod(post, (*post[:2], roof - 1), 0.05, 3) for post in rail]
    if rng.random() < 0.5:
        solids.append(rod((tail + 2, side * (w - 0.3), deck - 1.2), (tail + 5, side * (w - 0.3), roof), 0.3))
    return merge(solids), mount


def _beam(stations: list[tuple[float, float, float]], girth: float, half_width: float) -> Mesh:
    """A box girder through stations of (x, z, half depth)."""
    corners = ((-1, -1), (1, -1), (1, 1), (-1, 1))
    return loft(
        [[(x, a * half_width, z + b * depth * girth) for a, b in corners] for x, z, depth in stations]
    )


def _scoop(profile: list[tuple[float, float]], half_width: float) -> Mesh:
    """Two side plates and a shell along the profile, open between its last corner and its first."""
    shell = [prism([a, b, (b[0] + 0.1, b[1] + 0.1)], (-half_width, half_width)) for a, b in pairwise(profile)]
    return merge([both_sides(prism(profile, (half_width - 0.12, half_width))), *shell]).painted(
        Finish.ENAMEL.of(0x4E4640)
    )


def _backhoe_bucket(length: float, half_width: float, depth: float) -> Mesh:
    back = [(-0.1 * length, 0.45 * depth), (0.2 * length, 0.8 * depth), (0.55 * length, 0.7 * depth)]
    return _scoop([(0, -0.2 * depth), *back, (length, -0.2 * depth)], half_width)


def _shovel_bucket(length: float, half_width: float, height: float) -> Mesh:
    back = [(0, 0.5 * height), (-0.1 * length, -0.2 * height), (0.1 * length, -0.45 * height)]
    return _scoop([(0.5 * length, 0.55 * height), *back, (length, -0.45 * height)], half_width)
