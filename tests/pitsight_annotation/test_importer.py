import json
import shutil

import numpy as np
import pytest
from PIL import Image
from plyfile import PlyData, PlyElement

from pitsight.errors import InputError
from pitsight.geometry.transforms import transform, wrap_angle
from pitsight.items import Dataset
from pitsight_annotation.grouping import deal
from pitsight_annotation.splits import SplitSettings


def _write(folder, frames, line=lambda box, label: " ".join([*map(str, box), label])):
    for name in ("points", "labels"):
        (folder / name).mkdir(parents=True)
    for sample in frames:
        np.save(folder / "points" / f"{sample.frame.id}.npy", sample.points())
        lines = [line(item.box, item.label) for item in sample.frame.objects if item.hits > 100]
        (folder / "labels" / f"{sample.frame.id}.txt").write_text("\n".join(lines), newline="")
    return folder


def _boxes(sample):
    return np.array([item.box for item in sample.frame.objects if item.hits > 100]).reshape(-1, 7)


def test_an_export_imports_as_it_was(mine, workspace, varied, frames_of, tmp_path):
    mine.export("varied", tmp_path / "out")
    assert workspace.import_data(tmp_path / "out", "back").notes == []
    originals = {sample.frame.id: sample for sample in varied}
    for sample in frames_of(workspace, "back"):
        original = originals[sample.frame.id]
        scored = [item for item in original.frame.objects if item.difficulty]
        assert (sample.frame.split, sample.points().tolist()) == (
            original.frame.split,
            original.points().tolist(),
        )
        assert [(o.label, o.difficulty) for o in sample.frame.objects] == [
            (o.label, o.difficulty) for o in scored
        ]
        assert sample.frame.boxes() == pytest.approx(np.array([item.box for item in scored]), abs=1e-5)


@pytest.mark.parametrize(
    ("convention", "spoil"),
    [
        ("z-bottom", lambda x, y, z, a, b, c, yaw: (x, y, z - c / 2, a, b, c, yaw)),
        ("swapped-size", lambda x, y, z, a, b, c, yaw: (x, y, z, b, a, c, yaw)),
        ("yaw-clockwise", lambda x, y, z, a, b, c, yaw: (x, y, z, a, b, c, -yaw)),
        ("yaw-quarter", lambda x, y, z, a, b, c, yaw: (x, y, z, a, b, c, yaw - np.pi / 2)),
        ("yaw-degrees", lambda x, y, z, a, b, c, yaw: (x, y, z, a, b, c, np.degrees(yaw))),
        ("length-along-y", lambda x, y, z, a, b, c, yaw: (x, y, z, b, a, c, yaw - np.pi / 2)),
    ],
)
def test_another_convention_is_named_and_can_be_undone(
    workspace, varied, frames_of, tmp_path, convention, spoil
):
    folder = _write(
        tmp_path / "data", varied[::3], lambda box, label: " ".join([*map(str, spoil(*box)), label])
    )
    assert workspace.import_data(folder, "wrong").notes[0].endswith(f"--convention {convention}.")
    assert workspace.import_data(folder, "right", conventions=[convention]).notes == []
    for sample, original in zip(frames_of(workspace, "right"), varied[::3], strict=True):
        assert abs(wrap_angle(sample.frame.boxes() - _boxes(original))).max(initial=0) < 1e-6


@pytest.mark.parametrize(
    ("text", "label", "level"),
    [
        ("10.5 2 1 8 3 4 0.5 Haul Truck", "Haul Truck", None),
        ("\ufeffx,y,z,dx,dy,dz,yaw,class\r\n\r\n10.5,2,1,8,3,4,0.5,LKW\r\n", "LKW", None),
        ("Shift 3\n10,5;2;1;8;3;4;0,5;挖掘机\n", "挖掘机", None),
        ("10.5\t2\t1\t8\t3\t4\t0.5\t2\tExcavator\n", "Excavator", "hard"),
        ("10.5  2 1 8 3 4 0.5 =1+1 1\n", "=1+1", "moderate"),
        ("10.5 2 1 8 3 4 0.5 3\n", "3", None),
    ],
)
def test_labels_as_people_save_them_beside_ply_frames(workspace, frames_of, tmp_path, text, label, level):
    for name in ("PLY", "Labels"):
        (tmp_path / "data" / name).mkdir(parents=True)
    points = np.rec.fromarrays(np.random.default_rng(0).normal(size=(3, 50)), names="x,y,z")
    PlyData([PlyElement.describe(points, "vertex")]).write(tmp_path / "data" / "PLY" / "a frame.PLY")
    (tmp_path / "data" / "Labels" / "a frame.TXT").write_text(text, newline="")
    workspace.import_data(tmp_path / "data", "one")
    (item,) = frames_of(workspace, "one")[0].frame.objects
    assert (item.label, item.difficulty, item.box) == (
        label,
        level,
        pytest.approx((10.5, 2, 1, 8, 3, 4, 0.5)),
    )


@pytest.mark.parametrize(
    ("text", "sentence"),
    [
        ("1 2 3 4 5 6 0 a\n1 2 3 4 5 a\n", r"000000\.txt, line 2, is not `x y z"),
        ("1 2 3 4 0 6 0 a\n", "line 1, has a size that is not above 0"),
        ("1 2 3 4 5 6 0 0.9 a\n", "more than seven numbers"),
        ("x y z h w depth yaw class\n1 2 3 4 5 6 0 a\n", "in another order"),
        ("Car 0 0 0 1 2 3 4 1.5 1.6 4 1 2 20 0\n", "KITTI's camera frame"),
    ],
)
def test_a_bad_label_names_its_file_and_line(workspace, varied, tmp_path, text, sentence):
    (_write(tmp_path / "data", varied[:1]) / "labels" / "000000.txt").write_text(text)
    with pytest.raises(InputError, match=sentence):
        workspace.import_data(tmp_path / "data", "bad")
    assert workspace.all(Dataset) == []


def test_near_copies_share_a_split_and_a_cloud_without_labels_is_not_empty_ground(
    mine, workspace, frames_of, tmp_path
):
    paper = frames_of(mine, "paper")
    (_write(tmp_path / "data", paper) / "labels" / f"{paper[-1].frame.id}.txt").unlink()
    assert workspace.import_data(tmp_path / "data", "flat").notes == [
        "Left out 1 clouds that have no label file."
    ]
    splits = [sample.frame.split for sample in frames_of(workspace, "flat")]
    assert splits[0:-1:2] == splits[1::2]
    assert set(splits) == {"train", "val", "test"}


def test_splits_come_from_folders_or_from_lists_of_file_names(workspace, varied, tmp_path):
    _write(tmp_path / "a" / "Train", varied[:2])
    _write(tmp_path / "a" / "test", varied[2:5])
    (_write(tmp_path / "b", varied[:5]) / "ImageSets").mkdir()
    (tmp_path / "b" / "ImageSets" / "test.txt").write_text(
        "".join(f"{one.frame.id}.npy\n" for one in varied[2:5])
    )
    for name in "ab":
        assert [size.frames for size in workspace.import_data(tmp_path / name, name).splits.values()] == [
            2,
            0,
            3,
        ]


def test_one_long_run_among_short_ones_mostly_trains():
    signatures = [np.full(48, place) for place, frames in enumerate((5, 110, 5)) for _ in range(frames)]
    splits = [split for _, split in deal(signatures, 0.35, SplitSettings())]
    assert splits.count("train") > 70
    assert min(splits.count("val"), splits.count("test"), splits.count(None)) > 0


def test_kitti_boxes_come_back_into_the_lidars_frame(workspace, frames_of, tmp_path):
    camera_from_lidar = np.array([[0, -1, 0, 0.1], [0, 0, -1, -0.2], [1, 0, 0, -0.3], [0, 0, 0, 1.0]])
    base = transform(camera_from_lidar, np.array([20, 3, -1.7]))
    files = {
        "calib/7.txt": "P2: 700 0 600 0 0 700 180 0 0 0 1 0\nR0_rect: 1 0 0 0 1 0 0 0 1\nTr_velo_to_cam: "
        + " ".join(map(str, camera_from_lidar[:3].ravel())),
        "label_2/7.txt": f"Car 0 0 0 1 2 3 4 1.5 1.8 4.2 {base[0]} {base[1]} {base[2]} {-0.4 - np.pi / 2}\n"
        "DontCare -1 -1 -10 1 2 3 4 -1 -1 -1 -1000 -1000 -1000 -10\n",
        "velodyne/7.bin": "",
    }
    for name, text in files.items():
        (tmp_path / "kitti" / "training" / name).parent.mkdir(parents=True)
        (tmp_path / "kitti" / "training" / name).write_text(text)
    np.array([[20, 3, -1, 0.25], [-20, 3, -1, 0.5]], "<f4").tofile(
        tmp_path / "kitti" / "training" / "velodyne" / "7.bin"
    )
    workspace.import_data(tmp_path / "kitti", "kitti", rename={"Car": "light_vehicle"})
    (sample,) = frames_of(workspace, "kitti")
    (item,) = sample.frame.objects
    assert (item.label, item.box) == ("light_vehicle", pytest.approx((20, 3, -0.95, 4.2, 1.8, 1.5, 0.4)))
    assert sample.rows().tolist() == [[20, 3, -1, 0.25]]


def test_real_kitti_labels_fit_their_points(workspace, frames_of, outside_samples):
    assert len(workspace.import_data(outside_samples / "kitti", "kitti").notes) == 1
    assert frames_of(workspace, "kitti")[0].frame.objects[0].points > 350


def test_show_gives_counts_histograms_and_a_picture(cli, varied, tmp_path):
    assert cli("import", _write(tmp_path / "data", varied[:4]), "--name", "few")[0] == 0
    shutil.rmtree(tmp_path / "data")
    status, out, _ = cli("datasets", "show", "few")
    assert (status, "distance (m)" in out, "█" in out) == (0, True, True)
    assert np.array(Image.open(out.rpartition("Picture: ")[2].strip())).std() > 10
    assert json.loads(cli("datasets", "show", "few", "--json")[1])["name"] == "few"
