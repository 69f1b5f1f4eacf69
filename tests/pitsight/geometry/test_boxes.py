import numpy as np
import pytest
import shapely
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.spatial.transform import Rotation

from pitsight.geometry.boxes import enclosing_box, footprints, inside, iou_matrix, paired_iou, suppress
from pitsight.geometry.transforms import heading, pose, transform, wrap_angle

places, sizes, angles = st.floats(-8, 8), st.floats(0.5, 25), st.floats(-7, 7)
boxes = st.tuples(places, places, places, sizes, sizes, sizes, angles).map(lambda box: np.array([box]))


@given(angles, st.floats(-1.5, 1.5), angles)
def test_pose_agrees_with_scipy(yaw, pitch, roll):
    matrix = pose((1, 2, 3), yaw, pitch, roll)
    assert np.allclose(matrix[:3, :3], Rotation.from_euler("ZYX", [yaw, pitch, roll]).as_matrix())
    assert abs(wrap_angle(heading(matrix) - yaw)) < 1e-9


@given(boxes, st.sampled_from([0, np.pi]), st.sampled_from([0, 7e6]))
def test_a_box_overlaps_itself_wholly_also_reversed_and_far_away(box, turn, offset):
    box[0, :2] += offset
    turned = box.copy()
    turned[0, 6] += turn
    assert np.allclose(paired_iou(box, turned), 1)


@given(boxes, boxes)
def test_iou_is_symmetric_and_agrees_with_counting_points(a, b):
    assert np.allclose(iou_matrix(a, b), iou_matrix(b, a), atol=1e-9)
    local = np.random.default_rng(0).uniform(-0.5, 0.5, (40_000, 3)) * a[0, 3:6]
    share = inside(transform(pose(a[0, :3], a[0, 6]), local), b[0]).mean()
    iou, volumes = paired_iou(a, b)[1][0], (a[0, 3:6].prod(), b[0, 3:6].prod())
    assert iou * sum(volumes) / (1 + iou) / volumes[0] == pytest.approx(share, abs=0.015)


@settings(max_examples=500)
@given(boxes, boxes)
def test_birds_eye_iou_agrees_with_shapely(a, b):
    first, second = (shapely.Polygon(footprints(box)[0]) for box in (a, b))
    shared = shapely.intersection(first, second, grid_size=1e-9).area
    assert paired_iou(a, b)[0][0] == pytest.approx(shared / (first.area + second.area - shared), abs=1e-6)


@given(boxes)
def test_the_enclosing_box_of_a_box_is_that_box(box):
    corners = (np.indices((2, 2, 2)).reshape(3, -1).T - 0.5) * box[0, 3:6]
    assert np.allclose(enclosing_box(transform(pose(box[0, :3], box[0, 6]), corners), box[0, 6]), box[0])


def test_a_suppressed_box_suppresses_nothing():
    row = np.array([[x, 0, 0, 10, 4, 4, 0] for x in (0, 4, 8)], float)
    assert suppress(row, np.array([0.9, 0.8, 0.7]), np.zeros(3, int), 0.25, 0.5).tolist() == [0, 2]


def test_two_classes_may_overlap_more_than_one():
    pair = np.array([[x, 0, 0, 10, 4, 4, 0] for x in (0, 4)], float)
    assert suppress(pair, np.array([0.5, 0.8]), np.array([0, 1]), 0.25, 0.5).tolist() == [1, 0]
