import numpy as np
import pytest
import shapely
from hypothesis import given
from hypothesis import strategies as st

from pitsight.errors import InputError
from pitsight.items import Dataset
from pitsight.traverse.dataset import picture_files, samples
from pitsight_capture.mine.ground import Ground
from pitsight_capture.robot import outdoors, vineyard, warehouse
from pitsight_capture.robot.driving import drive
from pitsight_capture.robot.routes import Planner
from pitsight_capture.robot.settings import Platform, robot_settings
from pitsight_capture.robot.things import footprints, gap_m
from pitsight_capture.robot.warehouse import FLAT

STRAIGHT = np.array([(0.0, 0.0), (6.0, 0.0)])


def gets_through(thing, aside_m=0.0, **platform):
    obstacles = footprints([thing.at(FLAT, (3, aside_m))])
    return drive(STRAIGHT, obstacles, FLAT, Platform(**platform)).to_waypoint_m[-1] <= 0


@given(st.tuples(*[st.floats(-3, 3)] * 3), st.floats(0.3, 2), st.floats(0.3, 2), st.floats(0, 0.25))
def test_the_gap_to_a_footprint_is_shapelys(place, length, width, rounding):
    x, y, yaw = place
    core = shapely.box(rounding - length, rounding - width, length - rounding, width - rounding)
    distance = shapely.affinity.rotate(core, yaw, (0, 0), use_radians=True).distance(shapely.Point(x, y))
    gap = gap_m(np.array([0, 0, yaw, length, width, rounding, 0, 0]), x, y)
    assert gap == pytest.approx(distance - rounding, abs=1e-9) if distance else gap <= 1e-9 - rounding


@pytest.mark.parametrize("seed", range(8))
def test_things_resist_by_their_stiffness_against_the_push(seed):
    soft, woody, rock = (
        make(np.random.default_rng(seed))
        for make in (outdoors.soft_shrub, outdoors.woody_shrub, outdoors.rock)
    )
    assert [gets_through(thing) for thing in (soft, woody, rock)] == [True, False, False]
    assert gets_through(woody, push_n=20_000)
    assert not gets_through(soft, push_n=4)
    assert not gets_through(rock, push_n=20_000)
    edge = rock.half_breadth_m(0) + 0.3
    assert (gets_through(rock, edge + 0.02), gets_through(rock, edge - 0.03)) == (True, False)


def test_a_slope_slows_the_robot_and_a_steep_one_stops_it():
    ticks = np.arange(-3, 9, 1.5)
    speeds = [
        drive(
            STRAIGHT, footprints([]), Ground(ticks, ticks, np.add.outer(rise * ticks, 0 * ticks)), Platform()
        ).speed_mps[-1]
        for rise in (-0.3, 0.2, 1.0)
    ]
    assert speeds == pytest.approx([1, 1 - 60 * 9.81 * np.sin(np.arctan(0.2)) / 400, 0])


@pytest.mark.parametrize("world", [vineyard, warehouse])
def test_free_routes_are_driven_to_their_end_and_blocked_ones_are_not(world):
    settings, rng = robot_settings({}), np.random.default_rng(3)
    layout = world.lay_out(settings, rng)
    for is_blocked in (False, True):
        arrivals = []
        for route in (Planner(layout, settings).route(is_blocked, rng) for _ in range(20)):
            obstacles = footprints([*layout.fixtures, *route.props])
            end = drive(route.waypoints, obstacles, layout.ground, settings.platform).xy[-1]
            arrivals.append(np.linalg.norm(end - route.waypoints[-1]) < 0.1)
        assert np.mean(arrivals) == pytest.approx(1 - is_blocked, abs=0.05)


def labelled(workspace, world, name, **options):
    workspace.simulate(world, name, frames=18, seed=5, **options)
    return samples(workspace.store, workspace.annotate(name))


@pytest.mark.parametrize("world", ["vineyard", "haul-road"])
def test_the_arenas_share_their_layouts_and_have_one_class_each(workspace, world):
    positive, negative = (
        labelled(workspace, world, arena, preset=arena) for arena in ("positive", "negative")
    )
    assert {one.frame.label for one in positive} == {"go"}
    assert np.mean([one.is_blocked for one in negative]) > 0.8
    assert {one.frame.group for one in positive} == {one.frame.group for one in negative}


def test_one_seed_gives_one_recording_and_a_stronger_robot_other_labels(workspace):
    first, second = (labelled(workspace, "vineyard", name, preset="negative") for name in "ab")
    assert list(picture_files(workspace.store, first)) == list(picture_files(workspace.store, second))
    strong = labelled(workspace, "vineyard", "c", preset="negative", config={"platform": {"push_n": 20_000}})
    assert sum(one.is_blocked for one in strong) < sum(one.is_blocked for one in first)


def test_no_layout_is_in_two_splits(farm):
    frames = [one.frame for one in samples(farm.store, farm.get(Dataset, "warehouse"))]
    assert (
        len({(frame.group, frame.split) for frame in frames}) == len({frame.group for frame in frames}) == 5
    )
    assert {frame.split for frame in frames} == {"train", "val", "test"}


def test_a_wrong_preset_lists_the_right_ones(workspace):
    with pytest.raises(InputError, match="mixed, positive, negative"):
        workspace.simulate("warehouse", "x", preset="paper")
