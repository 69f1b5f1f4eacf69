"""One mine site, staged: the pit, its clutter, and run after run of sensor and machines."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace

import numpy as np

from pitsight.arrays import Floats
from pitsight.errors import InputError
from pitsight.geometry.transforms import pose
from pitsight_capture.meshes import merge
from pitsight_capture.mine import clutter, paper, traffic
from pitsight_capture.mine.excavator import random_excavator
from pitsight_capture.mine.ground import clearance_m
from pitsight_capture.mine.pit import Pit, dig
from pitsight_capture.mine.settings import MineSettings
from pitsight_capture.mine.truck import random_truck
from pitsight_capture.mine.yard import Yard, straight_path
from pitsight_capture.staging import Actor, Stage, Take

MACHINE_RANGE_M = (14.0, 200.0)
ATTEMPTS = 200


def classes(settings: MineSettings) -> list[str]:
    return [traffic.EXCAVATOR] if settings.preset == "paper" else [traffic.EXCAVATOR, traffic.HAUL_TRUCK]


def stage(settings: MineSettings, site: int, run_lengths: list[int]) -> Stage:
    """The pit follows from the seed and the site's index alone, and each run from those and its own."""

    def stream(*path: int) -> np.random.Generator:
        return np.random.default_rng(np.random.SeedSequence(settings.seed, spawn_key=(site, *path)))

    pit = dig(settings.pit, stream(0))
    structures, free = clutter.furnish(pit, settings.clutter, stream(1))
    director = _Director(settings, pit, clearance_m(free))
    takes = (
        director.take(site + run, np.arange(length) * settings.frame_interval_s, stream(2, run))
        for run, length in enumerate(run_lengths)
    )
    return Stage(merge([pit.ground.mesh(), structures]), takes)


@dataclass(frozen=True)
class _Director:
    settings: MineSettings
    pit: Pit
    clearance_m: Floats

    def take(self, number: int, times_s: Floats, rng: np.random.Generator) -> Take:
        for _ in range(ATTEMPTS):
            yard = Yard(self.pit.ground, self.clearance_m)
            if self.settings.preset == "paper":
                take = self._paper_take(yard, list(paper.Placement)[number % 3], times_s, rng)
            else:
                take = self._varied_take(yard, times_s, rng)
            if take:
                dusty = rng.random() < self.settings.dust_share
                sensor = take.world_from_sensor[0, :3, 3]
                return replace(take, dust=traffic.raise_dust(take.actors, sensor, rng)) if dusty else take
            number += rng.random() < 0.05  # A pit may have no room at all for one of the paper's placements.
        raise InputError(
            "The pit has no room for these machines; lower 'excavators', 'clutter' or 'frames_per_run'."
        )

    def _paper_take(
        self, yard: Yard, placement: paper.Placement, times_s: Floats, rng: np.random.Generator
    ) -> Take | None:
        cells = np.argwhere(paper.sensor_cells(yard.ground, self.clearance_m, placement))
        if len(cells) == 0:
            return None
        station = yard.ground.position(rng.choice(cells))
        world_from_sensor = self._trailer(yard, station, times_s, rng)
        count = int(rng.integers(*self.settings.excavators, endpoint=True))
        actors = paper.excavators(yard, station, placement, count, times_s, rng)
        return Take(times_s, world_from_sensor, actors) if len(actors) == count else None

    def _varied_take(self, yard: Yard, times_s: Floats, rng: np.random.Generator) -> Take | None:
        settings, carrier = self.settings, None
        world_from_sensor: Floats
        if settings.platform == "machine" or (settings.platform == "mixed" and rng.random() < 0.4):
            carrier, mount = self._carrier(yard, times_s, rng)
            if carrier is None:
                return None
            world_from_sensor = carrier.world_from_part[:, 0] @ pose(mount)
        else:
            in_street = settings.clutter > 0 and rng.random() < 0.15
            station = (
                np.array([rng.uniform(-90, 90), clutter.street_y(self.pit)])
                if in_street
                else self._open_spot(3, rng)
            )
            world_from_sensor = self._trailer(yard, station, times_s, rng)
        return Take(
            times_s,
            world_from_sensor,
            self._machines(yard, world_from_sensor[0, :2, 3], times_s, rng),
            carrier,
        )

    def _machines(self, yard: Yard, centre: Floats, times_s: Floats, rng: np.random.Generator) -> list[Actor]:
        def somewhere(place: Callable[[Floats], list[Actor]], footing_m: float) -> list[Actor]:
            return _first(map(place, yard.spots_around(centre, MACHINE_RANGE_M, footing_m, rng)))

        def excavator() -> list[Actor]:
            machine, loads = random_excavator(rng), rng.random() < self.settings.loading_share
            return somewhere(
                lambda spot: traffic.dig(yard, machine, spot, times_s, loads, rng),
                traffic.EXCAVATOR_FOOTING_M,
            )

        def truck() -> list[Actor]:
            machine, activity = random_truck(rng, loaded=rng.random() < 0.5), rng.random()
            if activity < 0.25:
                return _first(traffic.haul(yard, machine, self.pit.ramp, times_s, rng) for _ in range(5))
            act = traffic.drive if activity < 0.55 else traffic.park
            return somewhere(lambda spot: act(yard, machine, spot, times_s, rng), traffic.TRUCK_FOOTING_M)

        wanted = [(excavator, self.settings.excavators), (truck, self.settings.haul_trucks)]
        return [
            actor
            for make, span in wanted
            for _ in range(rng.integers(*span, endpoint=True))
            for actor in make()
        ]

    def _carrier(self, yard: Yard, times_s: Floats, rng: np.random.Generator) -> tuple[Actor | None, Floats]:
        spot = self._open_spot(traffic.EXCAVATOR_FOOTING_M, rng)
        if rng.random() < 0.4:
            excavator = random_excavator(rng)
            actors, mount = traffic.dig(yard, excavator, spot, times_s, False, rng), excavator.sensor_mount
        else:
            truck, on_ramp = random_truck(rng, loaded=False), rng.random() < 0.4
            mount = truck.sensor_mount
            move = traffic.haul if on_ramp else traffic.drive
            actors = move(yard, truck, self.pit.ramp if on_ramp else spot, times_s, rng)
        return (actors[0] if actors else None), mount

    def _trailer(self, yard: Yard, station: Floats, times_s: Floats, rng: np.random.Generator) -> Floats:
        yard.take(straight_path(station, 0, 0, times_s), 3.0)
        height = yard.ground.height(station) + rng.uniform(*self.settings.mast_height_m)
        world_from_sensor = pose(
            (*station, height), rng.uniform(0, 2 * np.pi), *rng.normal(0, self.settings.trailer_tilt_rad, 2)
        )
        return np.tile(world_from_sensor, (len(times_s), 1, 1))

    def _open_spot(self, footing_m: float, rng: np.random.Generator) -> Floats:
        """Mostly in the pit, where the work is, though the rim has more room."""
        ground = self.pit.ground
        roomy = self.clearance_m >= footing_m
        wanted = roomy & ((ground.heights < -3) == (rng.random() < 0.88))
        return ground.position(rng.choice(np.argwhere(wanted if wanted.any() else roomy)))


def _first(attempts: Iterable[list[Actor]]) -> list[Actor]:
    return next(filter(None, attempts), [])
