import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from pitsight.geometry.boxes import inside, iou_matrix
from pitsight.geometry.transforms import pose, transform
from pitsight_training.lidar.augment import Augmentations, Scene, SceneSource, distort, paste

BOX = np.array([30, -10, 2, 24, 9, 10, 0.7])
NOSE = transform(pose(BOX[:3], BOX[6]), np.array([[11.0, 0, 0]]))
SCENE = Scene(
    np.concatenate([NOSE, np.random.default_rng(0).normal(BOX[:3], 8, (500, 3))]),
    BOX[None],
    np.zeros(1, int),
    np.ones(1),
)


def _shifts(**settings):
    rng = np.random.default_rng(0)
    return np.array(
        [distort(SCENE, Augmentations(**settings), rng).boxes[0, :3] - BOX[:3] for _ in range(800)]
    )


@given(st.integers(0, 10**6))
def test_boxes_keep_their_points_and_their_front(seed):
    settings = Augmentations(
        flip=True,
        rotation_rad=3.2,
        scaling=(0.7, 1.3),
        translation_std_m=(3, 3, 1),
        random_altitude_shift_m=(-9, 9),
    )
    after = distort(SCENE, settings, np.random.default_rng(seed))
    box = after.boxes[0]
    assert np.array_equal(inside(after.points, box), inside(SCENE.points, BOX))
    assert np.allclose(transform(pose(box[:3], box[6]), np.array([11 / 24 * box[3], 0, 0])), after.points[0])


def test_altitude_shifts_and_translation_have_the_papers_distributions():
    assert np.allclose(_shifts(), 0)
    assert np.allclose(_shifts(constant_altitude_shift_m=0.5), (0, 0, 0.5))
    uniform = _shifts(random_altitude_shift_m=(-2, 2))
    assert np.percentile(uniform[:, 2], [0, 25, 75, 100]) == pytest.approx([-2, -1, 1, 2], abs=0.15)
    assert _shifts(translation_std_m=(0, 2, 0.5)).std(axis=0) == pytest.approx([0, 2, 0.5], rel=0.1, abs=1e-9)


@pytest.mark.parametrize(("slope", "pasted"), [(0, True), (0.8, False)])
def test_a_pasted_object_stands_on_level_ground_only(slope, pasted):
    xy = np.mgrid[-60:60, -60:60].reshape(2, -1).T
    ground = Scene(
        np.column_stack([xy, slope * xy[:, 0] - 25.0]), np.empty((0, 7)), np.empty(0, int), np.empty(0)
    )
    cut_out = Scene(SCENE.points[inside(SCENE.points, BOX)], SCENE.boxes, SCENE.labels, SCENE.hits)
    after = paste(ground, cut_out, np.random.default_rng(0))
    assert len(after.boxes) == pasted
    for box in after.boxes:
        assert box[2] - box[5] / 2 == pytest.approx(-25)
        assert inside(after.points, box).sum() == len(cut_out.points)


def test_object_sampling_adds_objects_that_overlap_nothing(varied):
    def draw(count, seed):
        source = SceneSource(varied, ["excavator", "haul_truck"], Augmentations(object_sampling=count))
        return source.draw(np.random.default_rng(seed))

    added = 0
    for seed in range(6):
        before, after = draw(0, seed), draw(8, seed)
        new = after.boxes[len(before.boxes) :]
        assert ((iou_matrix(new, after.boxes)[0] > 0).sum(axis=1) == 1).all()
        added += len(new)
    assert added >= 6
