"""One mine site, staged: its ground, and run after run of sensor, machines and people."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from pitsight.arrays import Floats
from pitsight.errors import InputError
from pitsight.geometry.transforms import pose, transform
from pitsight_capture.meshes import merge
from pitsight_capture.mine import clutter, paper, traffic
from pitsight_capture.mine.crowd import Crowd, Wardrobe
from pitsight_capture.mine.excavator import random_excavator
from pitsight_capture.mine.ground import clearance_m
from pitsight_capture.mine.pit import dig
from pitsight_capture.mine.place import Place
from pitsight_capture.mine.settings import MachineSettings, MineSettings
from pitsight_capture.mine.truck import random_truck
from pitsight_capture.mine.yard import Yard, straight_path
from pitsight_capture.own.backgrounds import place_in
from pitsight_capture.own.belongings import Belongings
from pitsight_capture.own.rig import Rig
from pitsight_capture.own.terrain import place_on
from pitsight_capture.simulate import random_stream
from pitsight_capture.staging import Actor, Stage, Take

ATTEMPTS = 200
NOTHING_OWN = Belongings()


def stage(settings: MineSettings, site: int, run_lengths: list[int], own: Belongings = NOTHING_OWN) -> Stage:
    """The ground follows from the seed and the site's index alone, and each run from those and its own."""

    stream = partial(random_stream, settings.seed, site)
    wardrobe = Wardrobe(partial(stream, 4))
    runs = [
        (np.arange(length) * settings.frame_interval_s, stream(2, run))
        for run, length in enumerate(run_lengths)
    ]
    if own.scans:
        return Stage(merge([]), _takes_in_scans(settings, site, own, wardrobe, runs))
    if own.terrain:
        place = clutter.furnish_terrain(place_on(own.terrain, stream(0)), settings.clutter, stream(1))
    else:
        pit = dig(settings.pit, stream(0))
        structures, free = clutter.furnish(pit, settings.clutter, stream(1))
        scenery = merge([pit.ground.mesh(), structures])
        place = Place(pit.ground, clearance_m(free), scenery, pit.ramp, clutter.street_y(pit))
    director = _Director(settings, place, own, wardrobe)
    return Stage(place.scenery, (director.take(site + number, *run) for number, run in enumerate(runs)))


def _takes_in_scans(
    settings: MineSettings,
    site: int,
    own: Belongings,
    wardrobe: Wardrobe,
    runs: list[tuple[Floats, np.random.Generator]],
) -> Iterator[Take]:
    """Each site has a stretch of the scans to itself, if there are enough, so that splits share none."""
    first, last = (len(own.scans) * index // settings.site_count for index in (site, site + 1))
    for times_s, rng in runs:
        scan = own.scans[int(rng.integers(first, max(last, first + 1)))]
        points, tilt = scan.files.points(scan.frame), scan.files.poses(scan.run).level_from_sensor
        tilt = settings.lidar.level_from_sensor if np.array_equal(tilt, np.eye(4)) else tilt
        director = _Director(settings, place_in(transform(tilt, points)), own, wardrobe)
        yield replace(director.take(0, times_s, rng), level_from_sensor=tilt, backdrop=points)


@dataclass(frozen=True)
class _Director:
    settings: MineSettings
    place: Place
    own: Belongings
    wardrobe: Wardrobe

    def take(self, number: int, times_s: Floats, rng: np.random.Generator) -> Take:
        for _ in range(ATTEMPTS):
            yard = Yard(self.place.ground, self.place.clearance_m)
            if self.settings.preset == "paper":
                take = self._paper_take(yard, list(paper.Placement)[number % 3], times_s, rng)
            else:
                take = self._varied_take(yard, times_s, rng)
            if take:
                take = replace(take, level_from_sensor=self.settings.lidar.level_from_sensor)
                dusty = rng.random() < self.settings.dust_share
                sensor = take.world_from_mount[0, :3, 3]
                return replace(take, dust=traffic.raise_dust(take.actors, sensor, rng)) if dusty else take
            number += rng.random() < 0.05  # A pit may have no room at all for one of the paper's placements.
        if self.own.terrain:
            raise InputError(
                "The terrain has too little level ground for a sensor and these machines; "
                "check that it is in metres with z up, or lower 'clutter'."
            )
        raise InputError(
            "The pit has no room for these machines; lower 'excavators', 'clutter' or 'frames_per_run'."
        )

    def _paper_take(
        self, yard: Yard, placement: paper.Placement, times_s: Floats, rng: np.random.Generator
    ) -> Take | None:
        cells = np.argwhere(paper.sensor_cells(yard.ground, yard.clearance_m, placement))
        if len(cells) == 0:
            return None
        station = yard.ground.position(np.asarray(rng.choice(cells)))
        world_from_mount = self._trailer(yard, station, times_s, rng)
        count = _count(self.settings.excavators, rng)
        actors = paper.excavators(yard, station, placement, count, times_s, rng)
        return Take(times_s, world_from_mount, actors) if len(actors) == count else None

    def _varied_take(self, yard: Yard, times_s: Floats, rng: np.random.Generator) -> Take | None:
        settings, street_y, carrier, in_street = self.settings, self.place.street_y, None, False
        world_from_mount: Floats
        if self.own.scans:
            yard.take(np.zeros((len(times_s), 2)), 3.0)
            world_from_mount = np.tile(np.eye(4), (len(times_s), 1, 1))
        elif yard.clearance_m.max() < 3:
            return None
        elif settings.platform == "machine" or (settings.platform == "mixed" and rng.random() < 0.4):
            carrier, mount = self._carrier(yard, times_s, rng)
            if carrier is None:
                return None
            world_from_mount = carrier.world_from_part[:, 0] @ pose(mount)
        else:
            in_street = street_y is not None and settings.clutter > 0 and rng.random() < settings.street_share
            station = np.array([rng.uniform(-90, 90), street_y]) if in_street else self._open_spot(3, rng)
            world_from_mount = self._trailer(yard, station, times_s, rng)
        path = world_from_mount[:, :2, 3]
        machines = self._machines(yard, path[0], times_s, rng)
        if self.own.terrain and not machines and any(machine.count[0] for machine in settings.machines):
            return None
        crowd = Crowd(yard, self.wardrobe, path, [*machines, *filter(None, [carrier])], times_s, rng)
        # Half of the props come first, so that people stand beside props as often as props beside people.
        props = _count(settings.props, rng)
        vehicles, early = (
            crowd.light_vehicles(_count(settings.light_vehicles, rng), in_street),
            crowd.props(props // 2),
        )
        actors = [*machines, *vehicles, *crowd.people(_count(settings.people, rng))]
        return Take(
            times_s, world_from_mount, actors, carrier, props=merge([early, crowd.props(props - props // 2)])
        )

    def _machines(self, yard: Yard, centre: Floats, times_s: Floats, rng: np.random.Generator) -> list[Actor]:
        def somewhere(
            place: Callable[[Floats], list[Actor]],
            footing_m: float,
            range_m: tuple[float, float] = self.settings.machine_range_m,
        ) -> list[Actor]:
            furthest_m = min(
                range_m[1], self.settings.lidar.max_range_m, float(np.hypot(*yard.ground.size_m))
            )
            return _first(
                map(
                    place,
                    yard.spots_around(centre, (min(range_m[0], furthest_m), furthest_m), footing_m, rng),
                )
            )

        def excavator() -> list[Actor]:
            machine, loads = random_excavator(rng), rng.random() < self.settings.loading_share
            return somewhere(
                lambda spot: traffic.dig(yard, machine, spot, times_s, loads, rng),
                traffic.EXCAVATOR_FOOTING_M,
            )

        def truck() -> list[Actor]:
            machine, activity = random_truck(rng, loaded=rng.random() < 0.5), rng.random()
            if activity < 0.25 and (ramp := self.place.ramp) is not None:
                return _first(traffic.haul(yard, machine, ramp, times_s, rng) for _ in range(5))
            act = traffic.drive if activity < 0.55 else traffic.park
            return somewhere(lambda spot: act(yard, machine, spot, times_s, rng), traffic.TRUCK_FOOTING_M)

        def own(machine: MachineSettings, rig: Rig) -> list[Actor]:
            return somewhere(
                lambda spot: rig.placed(machine.label, yard, spot, times_s, rng),
                rig.footing_m,
                machine.range_m or rig.range_m,
            )

        wanted: list[tuple[Callable[[], list[Actor]], tuple[int, int]]] = [
            (partial(own, machine, rig), machine.count)
            for machine, rig in zip(self.settings.machines, self.own.rigs, strict=True)
        ]
        wanted += [(excavator, self.settings.excavators), (truck, self.settings.haul_trucks)]
        return [actor for make, span in wanted for _ in range(_count(span, rng)) for actor in make()]

    def _carrier(self, yard: Yard, times_s: Floats, rng: np.random.Generator) -> tuple[Actor | None, Floats]:
        spot = self._open_spot(traffic.EXCAVATOR_FOOTING_M, rng)
        if rng.random() < 0.4:
            excavator = random_excavator(rng)
            actors, mount = traffic.dig(yard, excavator, spot, times_s, False, rng), excavator.sensor_mount
        else:
            truck = random_truck(rng, loaded=False)
            if rng.random() < 0.4 and self.place.ramp is not None:
                actors = traffic.haul(yard, truck, self.place.ramp, times_s, rng)
            else:
                actors = traffic.drive(yard, truck, spot, times_s, rng)
            mount = truck.sensor_mount
        return (actors[0] if actors else None), mount

    def _trailer(self, yard: Yard, station: Floats, times_s: Floats, rng: np.random.Generator) -> Floats:
        yard.take(straight_path(station, 0, 0, times_s), 3.0)
        height = yard.ground.height(station) + rng.uniform(*self.settings.lidar.height_m)
        world_from_mount = pose(
            (*station, height), rng.uniform(0, 2 * np.pi), *rng.normal(0, self.settings.trailer_tilt_rad, 2)
        )
        return np.tile(world_from_mount, (len(times_s), 1, 1))

    def _open_spot(self, footing_m: float, rng: np.random.Generator) -> Floats:
        """In a generated mine mostly in the pit, where the work is, though the rim has more room."""
        ground, clearance = self.place.ground, self.place.clearance_m
        wanted = roomy = clearance >= min(footing_m, float(clearance.max()))
        if self.place.ramp is not None:
            wanted = roomy & ((ground.heights < -3) == (rng.random() < 0.88))
        return ground.position(np.asarray(rng.choice(np.argwhere(wanted if wanted.any() else roomy))))


def _count(span: tuple[int, int], rng: np.random.Generator) -> int:
    return int(rng.integers(*span, endpoint=True))


def _first(attempts: Iterable[list[Actor]]) -> list[Actor]:
    return next(filter(None, attempts), [])
