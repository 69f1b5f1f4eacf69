import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from pitsight.lidar.answers import Found
from pitsight.lidar.dataset import Frame, LabelledObject
from pitsight_training.lidar.metrics import Curve, Outcome, curve, operating_threshold, table

CLASSES = ["excavator", "haul_truck"]


def _box(slot, z=0.0, yaw=0.3):
    return (40.0 * slot, 0, z, 24, 9, 10, yaw)


def _outcome(objects, detections):
    """Objects are (box, difficulty); detections are (box, score, class index)."""
    labelled = [
        LabelledObject(label="excavator", box=box, points=0, hits=0, difficulty=level)
        for box, level in objects
    ]
    found = Found.joined(
        Found(np.array([box], float), np.array([score]), np.array([label]))
        for box, score, label in detections
    )
    return Outcome.of(Frame(id="0", group="", split="test", objects=labelled), found, CLASSES, 0.7)


@pytest.mark.parametrize("count", [1, 2, 7, 39, 40, 41, 42, 79, 80, 81, 333])
def test_perfect_detections_score_100_at_any_count(count):
    boxes = [_box(slot) for slot in range(count)]
    outcome = _outcome([(box, "easy") for box in boxes], [(box, 0.9, 0) for box in boxes])
    row = table([outcome], ["excavator"], 0.5)[0]
    assert (row.objects, row.bev_ap, row.ap_3d, row.precision, row.recall) == (count, 100, 100, 100, 100)


@given(st.integers(1, 500), st.floats(0, 1))
def test_without_false_positives_ap_is_recall_to_within_one_position(objects, share):
    found = int(objects * share)
    result = Curve.of(np.linspace(1, 0.5, found), np.ones(found, bool), objects).average_precision()
    assert result == pytest.approx(100 * found / objects, abs=2.5)


def test_each_level_counts_its_own_objects_and_every_false_box():
    objects = [(_box(0), "easy"), (_box(1), "hard"), (_box(2), None)]
    detections = [(_box(0), 0.6, 0), (_box(1), 0.9, 0), (_box(2), 0.95, 0), (_box(3), 0.7, 0)]
    easy, moderate, hard, every = table([_outcome(objects, detections)], ["excavator"], 0.5)
    assert (easy.objects, easy.bev_ap, easy.precision) == (1, 50, 50)
    assert (moderate.objects, moderate.bev_ap) == (0, None)
    assert (hard.objects, hard.bev_ap, hard.precision) == (1, 100, 50)
    assert every.objects == 2


def test_duplicates_wrong_classes_and_wrong_heights_are_false():
    objects = [(_box(slot), "easy") for slot in range(3)]
    detections = [(_box(0), 0.9, 0), (_box(0), 0.8, 0), (_box(1), 0.9, 1), (_box(2, z=3), 0.9, 0)]
    outcomes = [_outcome(objects, detections)]
    assert curve(outcomes, None, "all", "bev").counts(0.5) == (2, 2)
    assert curve(outcomes, None, "all", "3d").counts(0.5) == (1, 3)


def test_equal_scores_do_not_hide_a_false_box():
    assert Curve.of(np.ones(2), np.array([True, False]), 1).average_precision() == 50


def test_a_reversed_box_matches_but_shows_in_the_heading_error():
    row = table([_outcome([(_box(0), "easy")], [(_box(0, yaw=0.3 + np.pi), 0.9, 0)])], ["excavator"], 0.5)[0]
    assert (row.ap_3d, row.heading_error_deg) == (100, pytest.approx(180))


def test_the_threshold_lies_between_wrong_and_right_scores():
    outcome = _outcome([(_box(0), "easy")], [(_box(0), 0.5, 0), (_box(1), 0.3, 0)])
    assert operating_threshold([outcome], outcome.labels[:1]) == pytest.approx(0.4, abs=0.011)


def test_openpcdets_figures(outside_samples):
    truth, found = (
        np.loadtxt(outside_samples / "ap-case" / f"{name}.csv", delimiter=",", skiprows=1)
        for name in ("truth", "detections")
    )
    outcomes = [
        _outcome(
            [(tuple(row[1:]), "easy") for row in truth[truth[:, 0] == frame]],
            [(row[1:8], row[8], 0) for row in found[found[:, 0] == frame]],
        )
        for frame in np.union1d(truth[:, 0], found[:, 0])
    ]
    row = table(outcomes, ["excavator"], 0.5)[0]
    assert (row.objects, row.bev_ap, row.ap_3d) == pytest.approx((1210, 96.39, 83.24), abs=0.02)
