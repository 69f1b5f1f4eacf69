import json
import subprocess
import sys

import cv2
import numpy as np
import pytest
from PIL import Image

import pitsight
from pitsight.camera.images import load_image
from pitsight.errors import BlindError, InputError
from pitsight_training.camera.metrics import overlaps


@pytest.fixture(scope="module")
def model():
    return pitsight.load_model("harbour-camera")


def _boxes(answer):
    return np.array([one.box for one in answer.detections]).reshape(-1, 4)


def _best_overlap(boxes, box):
    return overlaps(boxes, np.array([box]), np.zeros(1, bool)).max(initial=0)


def test_the_starter_finds_a_plain_vessel(model, boat_picture):
    answer = model.detect(boat_picture.image_bytes())
    largest = max(
        (one.box for one in boat_picture.frame.objects if one.visible > 0.9), key=lambda box: box[2] - box[0]
    )
    assert _best_overlap(_boxes(answer), largest) > 0.6
    assert (answer.classes, answer.width, answer.height) == (["vessel", "obstacle"], 480, 270)


def test_boxes_are_in_the_upright_pictures_own_pixels(model, boat_picture, tmp_path):
    image, tags = load_image(boat_picture.image_bytes()), Image.Exif()
    tags[0x0112] = 6
    Image.fromarray(image).resize((3840, 2160)).transpose(Image.Transpose.ROTATE_90).save(
        tmp_path / "a.jpg", exif=tags, quality=95
    )
    small, large = model.detect(image), model.detect(tmp_path / "a.jpg")
    assert _best_overlap(_boxes(large) / 8, small.detections[0].box) > 0.85
    assert (large.width, large.searched[0].smallest_px) == (3840, 48)


@pytest.mark.parametrize("shape", [(1, 2), (3000, 20), (20, 3000), (333, 777)])
def test_any_shape_keeps_its_boxes_inside(model, shape):
    boxes = _boxes(model.detect(np.random.default_rng(0).integers(0, 255, shape, np.uint8), 0))
    assert (boxes >= 0).all()
    assert (boxes[:, 2:] <= shape[::-1]).all()


def test_a_blank_picture_gets_no_answer(model):
    with pytest.raises(BlindError, match="all one colour"):
        model.detect(np.zeros((100, 100, 3), np.uint8))


def test_each_kind_of_input_has_its_own_models(boat_picture, tmp_path):
    (path := tmp_path / "a.jpg").write_bytes(boat_picture.image_bytes())
    assert pitsight.detect(path).models == pitsight.detect(load_image(path)).models == ["mine-camera:1"]
    with pytest.raises(InputError, match="lidar model, and cannot search a picture"):
        pitsight.detect(load_image(path), "mine-lidar")
    with pytest.raises(InputError, match="looks like points"):
        pitsight.detect(np.random.default_rng(0).random((500, 3)), "harbour-camera")


def test_the_command_takes_pictures_videos_and_clouds_together(
    cli, model, boat_picture, busy_cloud, tmp_path
):
    (picture := tmp_path / "a.JPG").write_bytes(boat_picture.image_bytes())
    writer = cv2.VideoWriter(str(video := tmp_path / "b.mp4"), cv2.VideoWriter.fourcc(*"mp4v"), 5, (480, 270))
    for _ in range(3):
        writer.write(cv2.imread(str(picture)))
    writer.release()
    np.save(cloud := tmp_path / "c.npy", busy_cloud)
    (broken := tmp_path / "d.png").write_text("no picture")
    options = "--model", "harbour-camera", "--model", "mine-lidar", "--json", "--plot", tmp_path / "all.png"
    status, out, errors = cli("detect", broken, picture, video, cloud, *options)
    first, *frames, last = map(json.loads, out.splitlines())
    assert (status, errors.count("Error"), "d.png is truncated" in errors) == (1, 1, True)
    assert first == model.detect(picture).model_dump(mode="json")
    assert [(one["source"], one["frame"], one["time_s"]) for one in frames] == [
        (str(video), n, n / 5) for n in range(3)
    ]
    assert last["points"] == len(busy_cloud)
    assert Image.open(tmp_path / "all.png").width > 1000


def test_a_plot_never_replaces_its_own_picture(cli, boat_picture, tmp_path):
    (picture := tmp_path / "a.jpg").write_bytes(boat_picture.image_bytes())
    assert "one of the files to search" in cli("detect", picture, "--plot", picture)[2]
    assert picture.read_bytes() == boat_picture.image_bytes()


def test_detection_needs_neither_torch_nor_ultralytics(boat_picture, tmp_path):
    (picture := tmp_path / "a.jpg").write_bytes(boat_picture.image_bytes())
    script = (
        "import sys, pitsight; pitsight.detect(sys.argv[1]); print({'torch', 'ultralytics', 'numba'} "
        "& set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", script, picture], text=True) == "set()\n"
