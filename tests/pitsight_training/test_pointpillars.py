import json
import os
import pickle

import numpy as np
import pytest
import torch
import yaml
from hypothesis import given
from hypothesis import strategies as st

from pitsight.errors import InputError
from pitsight.formats.openpcdet_config import read_model_config, training_config
from pitsight.geometry.transforms import wrap_angle
from pitsight.items import Model
from pitsight.lidar import pointpillars
from pitsight.lidar.pointpillars_spec import Anchor, PointPillarsSpec, Widths
from pitsight_training.lidar.pointpillars_network import PointPillars

SPEC = PointPillarsSpec(
    range_m=175,
    low_m=(-175.2, -175.2, -12),
    high_m=(175.2, 175.2, 4),
    pillar_m=(2.19, 2.19),
    points_per_pillar=32,
    anchors=[Anchor(label=0, box=(-0.99, 23.9, 8.65, 10.02, yaw)) for yaw in (0, 1.57)],
)
ANCHORS = pointpillars.anchor_boxes(SPEC)

UNUSUAL = PointPillarsSpec(
    range_m=32,
    low_m=(0, -8, -3),
    high_m=(32, 8, 1),
    pillar_m=(0.5, 0.5),
    points_per_pillar=8,
    anchors=[
        Anchor(label=n, box=(-1, length, 1, 2, yaw)) for n, length in enumerate((4, 1)) for yaw in (0, 1.57)
    ],
    head_stride=2,
    anchors_centred=True,
    uses_intensity=True,
    uses_distance=True,
    other_class_iou=0.01,
    is_tiled=False,
)
UNUSUAL_WIDTHS = Widths(
    pillar=(8, 8), layers=(1, 1), strides=(1, 2), filters=(8, 8), upsample_strides=(0.5, 1), upsampled=(4, 6)
)


@given(st.floats(-9, 9), st.floats(5, 30), st.floats(-7, 7), st.integers(0, len(ANCHORS) - 1))
def test_box_coding_round_trip(offset, size, yaw, index):
    box, anchor = np.array([[offset, -offset, 3, size, size / 2, 9, yaw]]), ANCHORS[[index]]
    code = pointpillars.encode_residuals(box, anchor, SPEC)
    decoded = pointpillars.decode_residuals(
        np.column_stack([code[:, :7], 1 - code[:, 7], code[:, 7]]), anchor, SPEC
    )
    assert np.allclose(decoded[:, :6], box[:, :6])
    assert abs(wrap_angle(decoded[0, 6] - yaw)) < 1e-6


def test_a_pillar_keeps_its_first_32_points_within_the_heights():
    column = np.column_stack([np.full((60, 2), (1.0, 3.0)), np.linspace(-20, 3, 60)])
    features, cells = pointpillars.pillars(column, SPEC)
    assert cells.tolist() == [81 * 160 + 80]
    assert np.allclose(features[0, :, :3], column[column[:, 2] >= -12][:32])


@pytest.fixture
def saved(tmp_path):
    """A checkpoint as OpenPCDet saves it, and a config that builds on a base."""
    config = training_config(UNUSUAL, UNUSUAL_WIDTHS, ["Car", "Pedestrian"], "anywhere", threshold=0.05)
    (tmp_path / "cfgs" / "models").mkdir(parents=True)
    (tmp_path / "cfgs" / "base.yaml").write_text(yaml.safe_dump(config["DATA_CONFIG"]))
    (tmp_path / "cfgs" / "models" / "m.yaml").write_text(
        yaml.safe_dump({**config, "DATA_CONFIG": {"_BASE_CONFIG_": "cfgs/base.yaml"}})
    )
    torch.manual_seed(0)
    state = PointPillars(UNUSUAL, UNUSUAL_WIDTHS).state_dict()
    state["dense_head.conv_cls.bias"] += 2
    content = {
        "model_state": {**state, "global_step": torch.zeros(1)},
        "optimizer_state": {"lr": np.float64(0.003)},
    }
    torch.save(content, tmp_path / "m.pth", _use_new_zipfile_serialization=False)
    return tmp_path / "m.pth", tmp_path / "cfgs" / "models" / "m.yaml"


def test_a_config_reads_as_it_was_written(saved):
    described = read_model_config(saved[1])
    assert (described.spec, described.widths, described.classes) == (
        UNUSUAL,
        UNUSUAL_WIDTHS,
        ["Car", "Pedestrian"],
    )


@pytest.mark.system
def test_an_imported_model_uses_intensity_keeps_to_its_window_and_exports_again(workspace, saved, tmp_path):
    model = workspace.import_model(*saved, "theirs")
    predictor, rows = (
        workspace.load_model("theirs"),
        np.random.default_rng(0).uniform((-9, -7, -2, 0), (30, 7, 0, 1), (900, 4)),
    )
    answer = predictor.detect(rows)
    assert answer.searched[0].points_outside == (rows[:, 0] < 0).sum()
    assert answer.detections != predictor.detect(rows * (1, 1, 1, 255)).detections
    with pytest.raises(InputError, match="needs each point's intensity"):
        predictor.detect(rows[:, :3])
    workspace.export(model.reference, tmp_path / "out")
    again = workspace.import_model(
        tmp_path / "out" / "checkpoint.pth", tmp_path / "out" / "config.yaml", "theirs"
    )
    assert (again.version, again.predictor) == (2, model.predictor)
    assert [d.center for d in workspace.load_model("theirs").detect(rows).detections] == [
        d.center for d in answer.detections
    ]


def test_pickled_code_is_not_run(workspace, saved, tmp_path):
    class MakesFolder:
        def __reduce__(self):
            return os.mkdir, (str(tmp_path / "ran"),)

    torch.save({"model_state": MakesFolder()}, saved[0], pickle_module=pickle)
    with pytest.raises(InputError, match="runs no pickled code"):
        workspace.import_model(*saved, "theirs")
    assert not (tmp_path / "ran").exists()


@pytest.mark.parametrize(
    ("old", "new", "sentence"),
    [
        ("NAME: PointPillar\n", "NAME: SECONDNet\n", "MODEL.NAME 'SECONDNet'; only 'PointPillar'"),
        ("AnchorHeadSingle", "CenterHead", "DENSE_HEAD.NAME 'CenterHead'"),
        ("WITH_DISTANCE: true", "WITH_DISTANCE: false", r"has \(4, 11\) for vfe.*needs \(4, 10\)"),
        ("cfgs/base.yaml", "cfgs/absent.yaml", "builds on cfgs/absent.yaml"),
        ("CLASS_NAMES", "NAMES", "has no CLASS_NAMES"),
    ],
)
def test_a_config_that_does_not_fit(workspace, saved, old, new, sentence):
    saved[1].write_text(saved[1].read_text().replace(old, new))
    with pytest.raises(InputError, match=sentence):
        workspace.import_model(*saved, "theirs")
    assert "theirs" not in [model.name for model in workspace.all(Model)]


@pytest.mark.system
def test_openpcdets_checkpoint_gives_its_boxes_and_can_be_scored_and_tuned(mine, outside_samples):
    folder = outside_samples / "openpcdet"
    imported = mine.import_model(folder / "checkpoint.pth", folder / "config.yaml", "imported")
    found = mine.load_model("imported").detect(folder / "scan.npy").detections
    expected = json.loads((folder / "expected.json").read_text())
    assert [item.score for item in found] == pytest.approx([item["score"] for item in expected], abs=1e-3)
    assert (
        abs(wrap_angle(np.array([item.box() for item in found]) - [item["box"] for item in expected])).max()
        < 0.01
    )
    assert mine.evaluate("imported", "paper", iou=0.25).score > 5
    tuned = mine.train("paper", name="tuned", base="imported", steps=3)
    assert (tuned.predictor, tuned.lineage.base) == (imported.predictor, "imported:1")
    assert mine.evaluate("tuned", "paper", iou=0.25).score > 5
