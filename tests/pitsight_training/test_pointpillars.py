import json

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from pitsight.geometry.transforms import wrap_angle
from pitsight.lidar import pointpillars
from pitsight.lidar.cloud import Cloud
from pitsight.lidar.tiling import Tile
from pitsight_training.lidar.pointpillars_network import PointPillars, Widths

SPEC = pointpillars.PointPillarsSpec(
    range_m=175,
    half_window_m=175.2,
    z_range_m=(-12, 4),
    pillar_m=2.19,
    points_per_pillar=32,
    anchors=[(-0.99, 23.9, 8.65, 10.02)],
)
ANCHORS = pointpillars.anchor_boxes(SPEC)


@given(st.floats(-9, 9), st.floats(5, 30), st.floats(-7, 7), st.integers(0, len(ANCHORS) - 1))
def test_box_coding_round_trip(offset, size, yaw, index):
    box, anchor = np.array([[offset, -offset, 3, size, size / 2, 9, yaw]]), ANCHORS[[index]]
    code = pointpillars.encode_residuals(box, anchor)
    decoded = pointpillars.decode_residuals(
        np.column_stack([code[:, :7], 1 - code[:, 7], code[:, 7]]), anchor
    )
    assert np.allclose(decoded[:, :6], box[:, :6])
    assert abs(wrap_angle(decoded[0, 6] - yaw)) < 1e-6


def test_a_pillar_keeps_its_first_32_points_within_the_heights():
    column = np.column_stack([np.full((60, 2), (1.0, 3.0)), np.linspace(-20, 3, 60)])
    features, cells = pointpillars.pillars(column, SPEC)
    assert cells.tolist() == [81 * 160 + 80]
    assert np.allclose(features[0, :, :3], column[column[:, 2] >= -12][:32])


def test_it_gives_openpcdets_boxes_with_openpcdets_weights(outside_samples):
    folder = outside_samples / "openpcdet"
    network = PointPillars(
        1, 160, Widths(pillar=32, layers=(2, 2, 2), filters=(32, 48, 64), upsampled=32)
    ).eval()
    state = torch.load(folder / "checkpoint.pth", weights_only=True)["model_state"]
    network.load_state_dict({name: value for name, value in state.items() if name != "global_step"})
    networks = {"pointpillars": lambda *inputs: network(*map(torch.from_numpy, inputs)).detach().numpy()}
    detector = pointpillars.PointPillarsDetector(SPEC.model_dump(), networks)
    found = detector.find(Tile(Cloud.of(np.load(folder / "scan.npy")), np.zeros(2)), 0.1).distinct(0.01)
    expected = json.loads((folder / "expected.json").read_text())
    assert found.scores == pytest.approx([item["score"] for item in expected], abs=1e-3)
    assert abs(found.boxes - [item["box"] for item in expected]).max() < 0.01
