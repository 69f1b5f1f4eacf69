import csv
import pickle

import numpy as np
import pytest
import yaml

from pitsight.errors import ConflictError, InputError
from pitsight.formats.openpcdet_config import read_model_config
from pitsight.items import Dataset
from pitsight.lidar.dataset import DIFFICULTIES


def test_the_export_holds_the_dataset(mine, varied, tmp_path):
    out = tmp_path / "out"
    result = mine.export("varied", out)
    listed = {
        frame: path.stem for path in (out / "ImageSets").iterdir() for frame in path.read_text().split()
    }
    assert (result.frames, result.frames + result.left_out) == (len(listed), len(varied))
    assert all(path.stat().st_size for path in (out / "labels").iterdir())
    for sample in varied:
        frame, scored = sample.frame, [item for item in sample.frame.objects if item.difficulty]
        assert listed.get(frame.id) == (frame.split if scored else None)
        if not scored:
            continue
        assert np.array_equal(np.load(out / "points" / f"{frame.id}.npy"), sample.points())
        lines = [line.split(" ") for line in (out / "labels" / f"{frame.id}.txt").read_text().splitlines()]
        levels = (out / "difficulty" / f"{frame.id}.txt").read_text().split()
        for index, (item, line, level) in enumerate(zip(scored, lines, levels, strict=True)):
            assert list(map(float, line[:-1])) == pytest.approx(item.box, abs=1e-6)
            assert (line[-1], DIFFICULTIES[int(level)]) == (item.label, item.difficulty)
            crop = np.fromfile(
                out / "gt_database" / f"{frame.id}_{item.label}_{index}.bin", np.float32
            ).reshape(-1, 3)
            assert len(crop) == item.points
            assert abs(crop[:, 2]).max() <= item.box[5] / 2 + 1e-4
        rows = list(csv.DictReader((out / "semantic" / f"{frame.id}.csv").read_text().splitlines()))
        assert sum(row["class"] == "excavator" for row in rows) == sum(
            item.hits for item in frame.objects if item.label == "excavator"
        )


def test_nothing_is_overwritten_or_left_behind(mine, tmp_path):
    (tmp_path / "mine.txt").write_text("kept")
    with pytest.raises(ConflictError, match="not an empty folder"):
        mine.export("varied", tmp_path)
    with pytest.raises(InputError, match="choose from openpcdet, mcap"):
        mine.export("varied", tmp_path / "new", format="voc")
    with pytest.raises(InputError, match="That format is for camera"):
        mine.export("varied", tmp_path / "new", format="yolo")
    assert [path.name for path in tmp_path.iterdir()] == ["mine.txt"]


def test_the_config_and_indexes_agree_with_the_files(mine, tmp_path):
    mine.export("varied", out := tmp_path / "out")
    data = yaml.safe_load((out / "pointpillar.yaml").read_text())["DATA_CONFIG"]
    described = read_model_config(out / "pointpillar.yaml")
    assert (data["DATA_PATH"], described.classes) == (str(out), mine.get(Dataset, "varied").classes)
    for mode, (file,) in data["INFO_PATH"].items():
        assert b"_core" not in (out / file).read_bytes()
        infos = pickle.loads((out / file).read_bytes())
        listed = (out / "ImageSets" / f"{data['DATA_SPLIT'][mode]}.txt").read_text().split()
        assert [info["point_cloud"]["lidar_idx"] for info in infos] == listed
        boxes = np.loadtxt(out / "labels" / f"{listed[0]}.txt", usecols=range(7), ndmin=2)
        assert infos[0]["annos"]["gt_boxes_lidar"] == pytest.approx(boxes, abs=1e-4)
