"""What machines do: dig, load, tram, haul, tip and park. Each function gives nothing if there is no room."""

import numpy as np

from pitsight.arrays import Floats
from pitsight.geometry.transforms import transform
from pitsight_capture.mine.excavator import Excavator
from pitsight_capture.mine.truck import Truck, random_truck
from pitsight_capture.mine.yard import Yard, straight_path
from pitsight_capture.staging import Actor

EXCAVATOR, HAUL_TRUCK = "excavator", "haul_truck"
EXCAVATOR_FOOTING_M, TRUCK_FOOTING_M = 7.5, 6.0
TRUCK_REACH_M = 8.0


def dig(
    yard: Yard, machine: Excavator, spot: Floats, times_s: Floats, loads: bool, rng: np.random.Generator
) -> list[Actor]:
    """An excavator that works, trams or stands idle, and the truck that it loads, if any."""
    tracks = rng.uniform(0, 2 * np.pi)
    activity = "work" if loads else rng.choice(["work", "tram", "idle"], p=[0.7, 0.15, 0.15])
    path = straight_path(spot, tracks, rng.uniform(0.3, 0.7) * (activity == "tram"), times_s)
    reach_m = 15.0
    if not yard.has_room(path, EXCAVATOR_FOOTING_M, reach_m):
        return []
    start, end = machine.random_joints(rng), machine.random_joints(rng)
    first_slew = rng.uniform(-np.pi, np.pi) if rng.random() < 0.6 else rng.normal(0, 0.2)
    swing = rng.choice([-1, 1]) * rng.uniform(1.1, 2.1) * (activity == "work")
    trucks = []
    if loads:
        truck = random_truck(rng, loaded=rng.random() < 0.6)
        end = machine.lifted(end, above_m=truck.size[2] + 0.6)
        tail_swing = -machine.parts[0].vertices[:, 0].min()
        distance = max(machine.bucket_points(end)[:, 0].mean(), tail_swing + truck.size[1] / 2 + 2)
        bearing = tracks + first_slew + swing
        berth = straight_path(spot + distance * np.array([np.cos(bearing), np.sin(bearing)]), 0, 0, times_s)
        if not yard.has_room(berth, TRUCK_FOOTING_M, TRUCK_REACH_M):
            return []
        yaw = bearing + rng.choice([-1, 1]) * np.pi / 2 + rng.uniform(-0.35, 0.35)
        trucks.append(_truck_actor(yard, truck, berth, np.full(len(times_s), yaw)))
    cycle = times_s * (activity != "idle") / rng.uniform(24, 36) + rng.random()
    poses = []
    for xy, phase in zip(path, (1 - np.cos(2 * np.pi * cycle)) / 2, strict=True):
        # The bucket is up before the swing brings it over the truck.
        joints = machine.lifted(start + min(2 * phase, 1) * (end - start))
        poses.append(
            yard.ground.standing(xy, tracks) @ machine.base_from_parts(first_slew + swing * phase**2, joints)
        )
    world_from_part = np.array(poses)
    pins = world_from_part[:, -2:, :3, 3].reshape(-1, 3)
    if (
        yard.ground.height(pins[:, :2]) - pins[:, 2]
    ).max() > 0:  # The bucket may bite into a pile; the arm may not.
        return []
    yard.take(path, reach_m)
    for berthed in trucks:
        yard.take(berthed.world_from_part[:, 0, :2, 3], TRUCK_REACH_M)
    return [Actor(EXCAVATOR, machine.parts, world_from_part), *trucks]


def drive(yard: Yard, truck: Truck, spot: Floats, times_s: Floats, rng: np.random.Generator) -> list[Actor]:
    """A truck that crosses a bench."""
    yaw = rng.uniform(0, 2 * np.pi)
    speed = min(rng.uniform(1, 7), 60 / max(times_s[-1], 1))
    return _placed(yard, truck, straight_path(spot, yaw, speed, times_s), np.full(len(times_s), yaw))


def haul(yard: Yard, truck: Truck, ramp: Floats, times_s: Floats, rng: np.random.Generator) -> list[Actor]:
    """A truck that climbs or descends the ramp in its lane. The ramp's points are a metre apart."""
    line = ramp[:: rng.choice([-1, 1])]
    along = np.minimum(rng.integers(len(line) - 1) + (rng.uniform(3, 9) * times_s).astype(int), len(line) - 2)
    forward = line[along + 1] - line[along]
    lane = line[along] + 5.5 * forward[:, ::-1] * (-1, 1)
    return _placed(yard, truck, lane, np.arctan2(forward[:, 1], forward[:, 0]))


def park(yard: Yard, truck: Truck, spot: Floats, times_s: Floats, rng: np.random.Generator) -> list[Actor]:
    """A truck that stands, perhaps tipping, or with another close beside it."""
    yaws = np.full(len(times_s), rng.uniform(0, 2 * np.pi))
    path = straight_path(spot, 0, 0, times_s)
    other = random_truck(rng, loaded=rng.random() < 0.3) if rng.random() < 0.35 else None
    neighbour = path + rng.uniform(10.5, 14) * np.array([-np.sin(yaws[0]), np.cos(yaws[0])])
    paired = yard.has_room(neighbour, TRUCK_FOOTING_M, TRUCK_REACH_M)
    actors = _placed(yard, truck, path, yaws, rng.uniform(0.1, 0.85) if rng.random() < 0.15 else 0.0)
    if actors and other and paired:
        yard.take(neighbour, TRUCK_REACH_M)
        actors.append(_truck_actor(yard, other, neighbour, yaws + np.pi * (rng.random() < 0.2)))
    return actors


def raise_dust(actors: list[Actor], sensor: Floats, rng: np.random.Generator) -> Floats:
    """Clouds beside some of the machines, and a few that drift elsewhere."""
    sources = [transform(actor.world_from_part[0, 0], np.zeros(3)) for actor in actors if rng.random() < 0.4]
    sources += [sensor + rng.normal(0, (40, 40, 2)) for _ in range(rng.integers(1, 4))]
    centres = np.array(sources) + rng.normal((0, 0, 3), (8, 8, 1), (len(sources), 3))
    return np.column_stack(
        [centres, rng.uniform(4, 13, len(sources)), rng.uniform(0.004, 0.04, len(sources))]
    )


def _placed(yard: Yard, truck: Truck, path: Floats, yaws: Floats, tip: float = 0.0) -> list[Actor]:
    if not yard.has_room(path, TRUCK_FOOTING_M, TRUCK_REACH_M):
        return []
    yard.take(path, TRUCK_REACH_M)
    return [_truck_actor(yard, truck, path, yaws, tip)]


def _truck_actor(yard: Yard, truck: Truck, path: Floats, yaws: Floats, tip: float = 0.0) -> Actor:
    poses = [
        yard.ground.standing(xy, yaw) @ truck.base_from_parts(tip) for xy, yaw in zip(path, yaws, strict=True)
    ]
    return Actor(HAUL_TRUCK, truck.parts, np.array(poses))
