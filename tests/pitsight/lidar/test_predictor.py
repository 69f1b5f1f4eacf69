"""The shipped model, through the predictor."""

import subprocess
import sys

import numpy as np
import pytest

import pitsight
from pitsight.errors import InputError
from pitsight.geometry.boxes import iou_matrix
from pitsight.geometry.transforms import transform, wrap_angle


@pytest.fixture(scope="module")
def model():
    return pitsight.load_model("mine-lidar")


def _boxes(answer):
    return np.array([item.box() for item in answer.detections]).reshape(-1, 7)


def test_it_finds_the_machines_in_plain_view_and_little_else(model, varied):
    clear = found = reported = wrong = 0
    for sample in varied:
        answer = model.detect(sample.points())
        iou = iou_matrix(_boxes(answer), sample.frame.boxes())[0]
        for item, overlaps in zip(sample.frame.objects, iou.T, strict=True):
            if item.hits > 400 and item.label in model.model.classes:
                clear += 1
                found += any(
                    d.label == item.label and o > 0.5
                    for d, o in zip(answer.detections, overlaps, strict=True)
                )
        reported, wrong = reported + len(iou), wrong + (iou.max(axis=1, initial=0) < 0.1).sum()
    assert found >= 0.9 * clear > 40
    assert wrong <= 0.05 * reported


@pytest.mark.parametrize("shift", [(0, 0, 40), (0, 0, -40), (712_345.678, 7_481_234.567, 540.25)])
def test_boxes_move_with_the_cloud(model, busy_cloud, shift):
    here, there = model.detect(busy_cloud), model.detect(busy_cloud + np.array(shift))
    assert len(here.detections) == len(there.detections) >= 3
    assert abs(_boxes(there) - _boxes(here) - (*shift, 0, 0, 0, 0)).max() < 1e-3


def test_the_order_of_points_and_unusable_ones_change_nothing(model, busy_cloud):
    rows = np.concatenate([busy_cloud, np.zeros((5, 3)), np.full((4, 3), np.nan)])
    answer = model.detect(np.random.default_rng(0).permutation(rows))
    assert answer.detections == model.detect(busy_cloud).detections
    assert (answer.points, answer.dropped) == (len(busy_cloud), 9)


def test_a_wide_cloud_is_tiled_and_each_machine_reported_once(model, busy_cloud):
    # The copies fall differently on the tiles, but alike on the grid and on the 2 cm lattice.
    step = 8 * model.model.predictor["scales"][0]["unit_m"]
    shifts = [
        np.array([i * step, j * step, z])
        for i, j, z in [(0, 0, 0), (70, 5, 9), (150, 95, -30), (9000, 400, 0)]
    ]
    alone = _boxes(model.detect(busy_cloud))
    together = _boxes(model.detect(np.concatenate([busy_cloud + shift for shift in shifts])))
    assert len(together) == len(shifts) * len(alone)
    for shift in shifts:
        errors = abs(together[:, None, :3] - alone[:, :3] - shift).max(axis=2)
        assert errors.min(axis=0).max() < 0.05


def test_headings_point_along_the_boom(model, varied):
    errors = []
    for sample in varied:
        boxes = _boxes(model.detect(sample.points()))
        for item, overlaps in zip(
            sample.frame.objects, iou_matrix(sample.frame.boxes(), boxes)[0], strict=True
        ):
            if item.label == "excavator" and item.hits > 400 and overlaps.max(initial=0) > 0.5:
                errors.append(abs(wrap_angle(boxes[overlaps.argmax(), 6] - item.box[6])))
    assert np.percentile(errors, 90) < np.radians(10)


@pytest.mark.parametrize("points", [[], np.zeros((50, 4)), [[1, 2, 3]], np.ones((500, 3), int)])
def test_an_empty_answer_still_says_what_was_looked_for(model, points):
    answer = model.detect(points)
    assert (answer.detections, answer.classes) == ([], ["excavator", "haul_truck"])
    assert answer.searched[0].range_m > 100


def test_min_score(model, busy_cloud):
    scores = [item.score for item in model.detect(busy_cloud, 0.0).detections]
    assert [item.score for item in model.detect(busy_cloud, scores[1]).detections] == scores[:2]
    with pytest.raises(InputError, match="between 0 and 1"):
        model.detect(busy_cloud, 50)


def test_real_streets_hold_no_mining_machine(model, outside_samples):
    scans = [*(outside_samples / "clouds").iterdir(), *(outside_samples / "kitti").rglob("*.bin")]
    assert len(scans) == 12
    assert [scan.name for scan in scans if model.detect(scan).detections] == []


def test_it_finds_excavators_that_another_simulator_drew(model, outside_samples):
    answer = model.detect(outside_samples / "openpcdet" / "scan.npy")
    assert sum(item.label == "excavator" for item in answer.detections) >= 4


def test_a_tilted_sensors_boxes_are_level_in_the_vehicles_frame(model, busy_cloud):
    mounting = pitsight.Mounting((3, -1, 9), roll=0.1, pitch=0.35, yaw=2.0)
    in_vehicle = busy_cloud + np.array(mounting.position)
    seen = transform(np.linalg.inv(mounting.vehicle_from_sensor), in_vehicle)
    level, tilted = _boxes(model.detect(in_vehicle, 0.9)), _boxes(model.detect(seen, mounting=mounting))
    assert len(level) >= 3
    assert iou_matrix(level, tilted)[1].max(axis=1).min() > 0.85


def test_a_machine_does_not_report_itself(model, busy_cloud):
    own, *others = model.detect(busy_cloud).detections
    answer = model.detect(busy_cloud, ignore=[pitsight.Volume(own.center, np.add(own.size, 1), own.yaw)])
    assert answer.ignored > 100
    assert iou_matrix(own.box()[None], _boxes(answer))[0].max() < 0.2
    assert len(answer.detections) == len(others)


@pytest.mark.system
def test_no_loop_is_left_to_compile_after_the_warm_up(busy_cloud, tmp_path):
    np.save(tmp_path / "scan.npy", busy_cloud)
    code = """
import gc, numba, numpy, pitsight
from pitsight.lidar import wire
from pitsight.lidar.cloud import Cloud
from pitsight.lidar.predictor import detect_in
def loaded():
    return sum(len(o.signatures) for o in gc.get_objects() if type(o) is numba.core.registry.CPUDispatcher)
model = pitsight.load_model("mine-lidar")
model.warm_up(), wire.warm_up()
before = loaded()
for compact in (True, False):
    cloud = wire.cloud_of(wire.cloud_message(Cloud.of(numpy.load("scan.npy")), compact))
    for view in ((), (pitsight.Mounting(pitch=0.01), [pitsight.Volume((0, 0, 0), (9, 9, 9))])):
        assert detect_in(cloud, [model], None, None, *view).detections
print(loaded() - before)
"""
    assert subprocess.check_output([sys.executable, "-c", code], cwd=tmp_path, text=True) == "0\n"


def test_near_lidar_finds_people_and_light_vehicles_in_plain_view(workspace, frames_of):
    workspace.simulate("mine", "near", frames=36, seed=906, preset="near", config={"frames_per_run": 1})
    workspace.annotate("near")
    near, found = pitsight.load_model("near-lidar"), {"person": [], "light_vehicle": []}
    for sample in frames_of(workspace, "near"):
        detections = near.detect(sample.points()).detections
        assert all(np.hypot(*item.center[:2]) <= 50 for item in detections)
        for item in (item for item in sample.frame.objects if item.label in found and item.difficulty):
            if item.hits > 80 and np.hypot(*item.box[:2]) < 48:
                gaps = [
                    np.hypot(*np.subtract(d.center, item.box[:3])[:2])
                    for d in detections
                    if d.label == item.label
                ]
                found[item.label].append(min(gaps, default=9) < 0.7)
    assert all(len(own) > 15 and np.mean(own) > 0.8 for own in found.values())


def test_people_are_not_claimed_where_the_sensor_is_not_at_the_origin(busy_cloud):
    surveyed = busy_cloud + np.array([712_345.678, 7_481_234.567, 540.25])
    assert pitsight.detect(busy_cloud).classes == ["excavator", "haul_truck", "light_vehicle", "person"]
    assert pitsight.detect(surveyed).classes == ["excavator", "haul_truck"]
    with pytest.raises(InputError, match="50 m around the origin that near-lidar:1 can see"):
        pitsight.detect(surveyed, "near-lidar")
