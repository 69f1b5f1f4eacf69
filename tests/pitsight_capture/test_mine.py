import numpy as np
import pytest

from pitsight.geometry.transforms import heading, transform, wrap_angle
from pitsight.items import Recording
from pitsight_capture.mine import world
from pitsight_capture.mine.excavator import nominal_excavator, random_excavator
from pitsight_capture.mine.pit import dig
from pitsight_capture.mine.recorder import outline, record_site
from pitsight_capture.mine.settings import PitSettings, mine_settings


def _takes(runs, **values):
    return list(world.stage(mine_settings(values), 0, [3] * runs).takes)


@pytest.mark.parametrize("seed", range(4))
def test_a_pit_has_the_size_benches_and_ramp(seed):
    pit = dig(PitSettings(), np.random.default_rng(seed))
    ground = pit.ground
    opening = ground.position(np.argwhere(ground.heights < -2))
    assert (*np.ptp(opening, axis=0), -ground.heights.min()) == pytest.approx((583, 379, 63), rel=0.1)
    level_area = np.histogram(ground.heights[ground.drivable()], np.arange(-72, 6, 6))[0]
    assert (level_area > 1500).sum() >= 4
    descent = ground.height(pit.ramp)
    assert descent[0] > -2
    assert descent[-1] < -58
    assert np.percentile(abs(descent[20:] - descent[:-20]) / 20, 95) < 0.17


def test_a_site_follows_from_its_seed_alone(mine, workspace):
    recording = mine.catalog.get(Recording, "varied")
    for seed, data in ((901, "same"), (5, "other")):
        record_site(
            outline({**recording.settings, "seed": seed}, workspace.catalog), 1, workspace.store, data
        )
    for key in workspace.store.keys("same/points"):
        file = key.removeprefix("same/")
        assert (
            workspace.store.get(f"other/{file}")
            != workspace.store.get(key)
            == mine.store.get(recording.key(file))
        )
    assert len(workspace.store.keys("same/points")) == 12


def test_the_paper_preset():
    assert np.ptp(nominal_excavator().vertices, axis=0) == pytest.approx((23.9, 8.65, 10.02))
    rises = []
    for take in _takes(12, preset="paper"):
        assert len(take.actors) == 6
        for actor in take.actors:
            first, second, _ = actor.world_from_part[:, 0]
            assert wrap_angle(heading(second) - heading(first)) == pytest.approx(0.2 * 3)
            assert np.linalg.norm(second[:2, 3] - first[:2, 3]) == pytest.approx(0.5 * 3)
        rises.append(
            [actor.world_from_part[0, 0, 2, 3] - take.world_from_sensor[0, 2, 3] + 5 for actor in take.actors]
        )
    same_bench, in_pit, on_bench = (np.array(rises[start::3]) for start in range(3))
    assert abs(same_bench).max() < 5
    assert in_pit.min() > -5
    assert in_pit.max() > 10
    assert on_bench.max() < -2


def test_excavators_vary_and_keep_their_buckets_above_ground():
    rng = np.random.default_rng(0)
    machines = [random_excavator(rng) for _ in range(60)]
    assert {machine.face_shovel for machine in machines} == {True, False}
    assert np.ptp([machine.boom_length / machine.arm_length for machine in machines]) > 0.5
    assert min(m.bucket_points(m.lifted(m.random_joints(rng)))[:, 2].min() for m in machines) >= 0


def test_a_varied_site_has_every_activity():
    takes = _takes(30)
    actors = [actor for take in takes for actor in take.actors]
    travel = [
        np.ptp(actor.world_from_part[:, 0, :2, 3], axis=0).max()
        for actor in actors
        if actor.label == "haul_truck"
    ]
    assert min(travel) == 0
    assert max(travel) > 10
    joints = [
        np.linalg.inv(a.world_from_part[:, [1, 0, 2, 3]]) @ a.world_from_part[:, [0, 2, 3, 4]]
        for a in actors
        if a.label == "excavator"
    ]
    assert (
        np.max([np.ptp(joint[..., :3, :3], axis=0).max(axis=(1, 2)) for joint in joints], axis=0) > 0.2
    ).all()
    buckets_over_trucks = [
        np.linalg.norm(
            transform(a.world_from_part[frame, 4], a.parts[4].vertices).mean(axis=0)[:2]
            - b.world_from_part[frame, 0, :2, 3]
        )
        for take in takes
        for a, b in zip(take.actors, take.actors[1:], strict=False)
        if (a.label, b.label) == ("excavator", "haul_truck")
        for frame in range(3)
    ]
    assert min(buckets_over_trucks) < 2
    assert (
        {take.carrier is None for take in takes} == {len(take.dust) == 0 for take in takes} == {True, False}
    )


@pytest.mark.parametrize(
    "values",
    [
        {"pit": {"length_m": 250, "width_m": 250, "depth_m": 75}},
        {"pit": {"length_m": 900, "width_m": 250, "depth_m": 10}},
        {"pit": {"length_m": 250, "width_m": 700}, "platform": "machine"},
        {"frames_per_run": 60, "frame_interval_s": 0.1},
        {"frames_per_run": 50, "preset": "paper"},
    ],
)
def test_unusual_settings_still_stage(values):
    settings = mine_settings(values)
    takes = list(world.stage(settings, 0, [settings.frames_per_run] * 3).takes)
    assert sum(len(take.actors) for take in takes) > 3
