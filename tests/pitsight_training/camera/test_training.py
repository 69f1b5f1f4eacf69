import io
import socket

import numpy as np
import pytest
import torch
import yaml
from PIL import Image

from pitsight.camera.dataset import DatasetFiles, Frame, LabelledObject, Sample
from pitsight.errors import InputError, PitsightError
from pitsight.items import Dataset, Model
from pitsight_training.camera import export, networks
from pitsight_training.camera.crops import Crops, Source
from pitsight_training.camera.settings import AugmentSettings
from pitsight_training.model_files import read_weights

TINY = {"input_px": 128, "batch": 4}


def _square(store, name, label):
    pixels, data = np.zeros((300, 500, 3), np.uint8), io.BytesIO()
    pixels[100:180, 60:200] = 255
    Image.fromarray(pixels).save(data, "PNG")
    objects = [LabelledObject(label=label, box=(60, 100, 200, 180))]
    frame = Frame(id=name, file=name, group=name, split="train", width=500, height=300, objects=objects)
    files = DatasetFiles(store, "data/squares")
    store.put(files.image_key(frame), data.getvalue())
    return Sample(frame, files)


def test_boxes_follow_their_crops_and_datasets_are_drawn_by_weight(workspace):
    sources = [
        Source([_square(workspace.store, "a", "vessel")], 12, np.array([True, False])),
        Source([_square(workspace.store, "b", "obstacle")] * 4, 1, np.array([True, True])),
    ]
    crops = Crops(sources, ["vessel", "obstacle"], 640, AugmentSettings(colour=0, degrade=0))
    drawn = [
        crop
        for seed in range(300)
        if len((crop := crops.draw((320, 256), np.random.default_rng(seed))).boxes)
    ]
    for crop in drawn:
        assert crop.boxes[0, 1:] == pytest.approx(Image.fromarray(crop.image[..., 0] > 127).getbbox(), abs=1)
    assert np.mean([crop.boxes[0, 0] == 0 for crop in drawn]) == pytest.approx(0.75, abs=0.07)


@pytest.mark.parametrize(
    ("options", "reason"),
    [
        ({"recipe": "relief"}, "no camera recipe 'relief'"),
        ({"mix": {"other": 2}}, "not among the datasets"),
        ({"weights": "yolov5nu.pt"}, "does not exist"),
        ({"base": "mine-lidar"}, "is a lidar model"),
        ({"base": "harbour-camera", "recipe": "yolov5s"}, "keeps the recipe"),
    ],
)
def test_a_wrong_request_is_refused_before_any_work(harbour, options, reason):
    with pytest.raises(InputError, match=reason):
        harbour.train("port", name="wrong", **options)


def test_a_checkpoint_that_holds_code_is_refused_unrun(tmp_path):
    class Trap:
        def __reduce__(self):
            return open, (str(tmp_path / "ran"), "w")

    torch.save({"model": Trap()}, data := io.BytesIO())
    with pytest.raises(InputError, match="not a YOLOv5 checkpoint"):
        networks.read_checkpoint(data.getvalue(), "trap.pt")
    assert not (tmp_path / "ran").exists()


def test_a_class_keeps_its_weights_when_it_changes_place():
    before, after = networks.build("yolov5n", 2).state_dict(), networks.build("yolov5n", 2)
    moved = networks.for_classes(before, ["vessel", "obstacle"], after, ["obstacle", "swimmer"])
    name = "model.24.cv3.0.2.weight"
    assert torch.equal(moved[name], torch.stack([before[name][1], after.state_dict()[name][1]]))


@pytest.mark.system
def test_the_default_recipe_learns_offline(harbour, monkeypatch):
    attempts = []
    for name in ("getaddrinfo", "create_connection"):
        monkeypatch.setattr(socket, name, lambda *arguments, **_: attempts.append(arguments))
    config = {
        "input_px": 192,
        "batch": 8,
        "augment": {"colour": 0, "degrade": 0, "zoom": 1, "stretch": 0, "flip": False},
    }
    model = harbour.train("port", name="scratch", steps=320, config=config)
    assert (model.lineage.recipe, model.classes, attempts) == ("yolov5n", ["vessel", "obstacle"], [])
    assert harbour.evaluate("scratch", "port", split="train").rows[1]["ap50"] > 30
    assert harbour.evaluate("scratch", "port", split="all").seen_frames == 32


@pytest.mark.system
def test_a_users_checkpoint_decides_the_size_and_the_start(harbour, tmp_path):
    given = networks.build("yolov5s", 80)
    torch.save({"model": given}, tmp_path / "mine.pt")
    config = {**TINY, "learning_rate": 1e-9}
    model = harbour.train("port", name="from-file", weights=tmp_path / "mine.pt", steps=2, config=config)
    assert (model.lineage.recipe, model.lineage.base) == ("yolov5s", "mine.pt")
    stem = read_weights(harbour.store, model)["model.0.conv.weight"].float()
    assert torch.allclose(stem, given.state_dict()["model.0.conv.weight"], atol=1e-3)


@pytest.mark.system
def test_an_export_that_gives_other_boxes_is_not_registered(harbour, monkeypatch):
    other = harbour.catalog.graphs(harbour.get(Model, "harbour-camera"))["detect"]
    monkeypatch.setattr(export, "to_onnx", lambda _: other)
    with pytest.raises(PitsightError, match="disagrees with the trained one"):
        harbour.train("port", name="swapped", steps=1, config={"batch": 2})
    assert harbour.catalog.versions("swapped") == []


@pytest.mark.system
def test_a_study_scores_every_group_once_by_a_model_that_never_saw_it(harbour, tmp_path):
    design = {
        "train": "port",
        "test": "port",
        "folds": {"dataset": "port", "count": 2},
        "settings": {"base": "harbour-camera", "steps": 1, "batch": 2, "learning_rate": 1e-9},
        "variants": {"tuned": None},
        "published": {"tuned": 0},
    }
    (tmp_path / "folds.yaml").write_text(yaml.safe_dump(design))
    study = harbour.study(tmp_path / "folds.yaml", tmp_path / "out")
    scored = [list(run.evaluation.tallies) for run in study.runs]
    assert sorted([*scored[0], *scored[1]]) == harbour.get(Dataset, "port").sites
    for run, groups in zip(study.runs, scored, strict=True):
        assert not set(groups) & set(harbour.get(Model, run.evaluation.model).lineage.groups)
    right, _, objects = np.sum(
        [tally for run in study.runs for tally in run.evaluation.tallies.values()], axis=0
    )
    assert f"recall {100 * right / objects:.1f} (" in (tmp_path / "out" / "table.md").read_text()
    assert right > objects / 2
