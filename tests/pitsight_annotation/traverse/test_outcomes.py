import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from pitsight.traverse.recording import Odometry, Run
from pitsight_annotation.traverse.outcomes import OutcomeSettings, outcomes

TIMES = np.arange(0, 20, 0.1)


def labels(speeds, at, commanded=None, turn_rates=0.0, sideways=0.0, cruise=1.0, times=TIMES, **rules):
    def listed(values):
        return np.broadcast_to(values, times.shape).astype(float).tolist()

    odometry = Odometry(
        times_s=times.tolist(),
        speeds_mps=listed(speeds),
        turn_rates=listed(turn_rates),
        sideways_mps=listed(sideways),
        commanded_mps=None if commanded is None else listed(commanded),
    )
    run = Run(name="run", cruise_mps=cruise, odometry=odometry, picture_times_s=at)
    return [one and one.label for one in outcomes(run, OutcomeSettings(**rules))]


@pytest.mark.parametrize("cruise", [0.1, 1.0, 5.0])
def test_a_stop_labels_what_came_just_before_it_at_any_speed(cruise):
    speeds, at = cruise * (TIMES < 10), [5, 7.5, 8.2, 8.6, 9.9, 11, 15]
    assert labels(speeds, at, cruise, cruise=cruise) == ["go", "go", None, "no_go", "no_go", "no_go", None]
    assert labels(speeds, at, cruise, cruise=cruise, margin_s=0)[2] == "go"


def test_without_commands_a_parked_robot_labels_nothing():
    assert labels((TIMES > 3) & (TIMES < 10), [1, 4, 9, 11, 15]) == [None, "go", "no_go", "no_go", None]


def test_a_chosen_stop_is_no_evidence_either_way():
    moving = (TIMES < 10) | (TIMES > 13)
    assert labels(moving, [5, 9, 11, 14], moving) == ["go", None, None, "go"]


def test_a_slow_start_is_no_stop_but_a_failed_one_is():
    asked = TIMES > 5
    assert "no_go" not in labels(TIMES > 6, [4, 5.2, 5.8, 7], asked)
    assert labels(0.0, [4, 6], asked) == [None, "no_go"]


def test_foliage_that_slows_the_robot_is_go_and_the_reach_stays_a_distance():
    assert labels(np.where(TIMES > 5, 0.4, 1), [4.5, 6], 1) == ["go", "go"]
    assert labels(np.where(TIMES > 9, 0, np.where(TIMES > 5, 0.3, 1)), [5.2], 1) == ["no_go"]
    assert labels(abs(TIMES - 5) > 0.12, [4], 1) == ["go"]


def test_a_wall_that_the_robot_turned_or_backed_away_from_is_not_go():
    assert labels(1, [5, 9, 12], turn_rates=(TIMES > 10) & (TIMES < 11)) == ["go", None, "go"]
    assert labels(np.where(TIMES < 10, 1, -1), [9, 12], np.where(TIMES < 10, 1, -1)) == [None, None]


def test_a_sidestep_or_a_judder_is_not_go():
    assert labels(1, [5, 9, 12], sideways=(TIMES > 10) & (TIMES < 11)) == ["go", None, "go"]
    assert labels(0.3 * (TIMES % 0.6 < 0.3), [1, 2], 1) == [None, None]


def test_a_bump_counts_though_the_robot_backs_off_at_once():
    asked = np.where(TIMES < 10.15, 1, -1)
    assert labels(np.where(abs(TIMES - 10.1) < 0.15, 0, asked), [9, 11], asked) == ["no_go", None]


def test_nothing_is_known_beyond_the_odometry_or_over_a_hole_in_it():
    times = TIMES[(TIMES < 8) | (TIMES > 11)]
    assert labels(1, [-1, 3, 7, 9, 12, 19, 25], times=times) == [None, "go", None, None, "go", None, None]


@given(st.lists(st.sampled_from([0.0, 0.1, 0.5, 1.0]), min_size=20, max_size=20), st.floats(0, 19))
def test_go_always_means_that_the_robot_got_through(seconds, time):
    speeds = np.repeat(seconds, 10)
    if labels(speeds, [time], 1) == ["go"]:
        ahead = speeds[time <= TIMES]
        assert (ahead[np.cumsum(ahead) * 0.1 < 1.5] >= 0.5).all()
        assert ahead.sum() * 0.1 >= 1.8
