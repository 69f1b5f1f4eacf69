import numpy as np
import pytest

from pitsight.geometry.boxes import inside
from pitsight.geometry.transforms import pose
from pitsight.items import Recording
from pitsight.lidar.dataset import difficulty
from pitsight.lidar.recording import Poses, RecordedObject
from pitsight_annotation.lidar.labeller import LabelSettings, distinct_frames

CUBE = np.indices((2, 2, 2)).reshape(3, -1).T - 0.5


@pytest.mark.parametrize(
    ("rise", "points", "level"),
    [(0, 751, "easy"), (9.9, 750, "moderate"), (-10.1, 751, "moderate"), (10.1, 100, "hard"), (0, 99, None)],
)
def test_difficulty(rise, points, level):
    assert difficulty((0, 0, rise, 24, 9, 10, 0), points) == level
    assert difficulty((0, 0, rise, 4, 2, 1.5, 0), (points + 3 * (points > 750)) // 4) == level


def test_a_box_follows_the_articulation_in_the_sensors_frame():
    body = pose((100, 50, 0), np.pi / 2)
    boom = [body @ pose((2, 0, 0), pitch=pitch) for pitch in (0, -np.pi / 2)]
    poses = Poses(
        np.arange(2.0),
        np.array([pose((100, 20, 5), np.pi / 2)] * 2),
        np.array([[body, part] for part in boom]),
        [CUBE * 4, (CUBE + np.array([0.5, 0, 0])) * (10, 1, 1)],
    )
    item = RecordedObject(label="excavator", parts=[0, 1])
    assert poses.box(item, 0) == pytest.approx([35, 0, -5, 14, 4, 4, 0])
    assert poses.box(item, 1) == pytest.approx([30.25, 0, -1, 4.5, 4, 12, 0])


def test_thinning_keeps_frames_that_moved_or_turned():
    parts = [
        pose((x, 0, 0), yaw) for x, yaw in [(0, 0), (0.6, 0), (1.2, 0), (1.2, 0.05), (1.2, 0.11), (1.2, 0.11)]
    ]
    poses = Poses(np.arange(6.0), np.array([np.eye(4)] * 6), np.array(parts)[:, None], [CUBE])
    assert list(distinct_frames(poses, LabelSettings())) == [0, 2, 4]


def test_labels_agree_with_the_points(varied):
    for sample in varied:
        frame, points = sample.frame, sample.points()
        covered = np.zeros(len(points), int)
        for item, crop in zip(frame.objects, sample.files.crops(frame), strict=True):
            assert np.array_equal(crop, points[inside(points, np.array(item.box))])
            assert (item.points, item.difficulty) == (len(crop), difficulty(item.box, len(crop)))
            with_noise = np.add(item.box, (0, 0, 0, 0.8, 0.8, 0.8, 0))
            covered[inside(points, with_noise)] |= 2 << [
                "excavator",
                "haul_truck",
                "light_vehicle",
                "person",
            ].index(item.label)
        classes = sample.files.point_classes(frame)
        assert (covered >> classes & 1)[classes > 0].all()
        assert np.count_nonzero(classes) == sum(item.hits for item in frame.objects)


def test_no_site_is_in_two_splits(varied):
    pairs = {(sample.frame.group, sample.frame.split) for sample in varied}
    assert len(pairs) == len(dict(pairs)) == len({split for _, split in pairs}) == 3


def test_paper_boxes_have_the_papers_size(mine, frames_of):
    sizes = np.concatenate([sample.frame.boxes()[:, 3:6] for sample in frames_of(mine, "paper")])
    assert np.allclose(sizes, (23.9, 8.65, 10.02), atol=1e-4)


def test_one_frame_annotates_and_outlives_its_recording(workspace, frames_of):
    workspace.simulate("mine", "one", frames=1)
    assert workspace.annotate("one").splits["train"].frames == 1
    workspace.delete(workspace.catalog.get(Recording, "one"))
    assert len(frames_of(workspace, "one")[0].points()) > 10_000
