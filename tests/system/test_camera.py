"""Pictures through the real services and Triton."""

import json

import numpy as np
import pytest

import pitsight
from pitsight import CameraClient, NoAnswerError
from pitsight.camera.images import load_image, resized
from pitsight.errors import InputError
from pitsight.items import Model
from tests.support.running import eventually

pytestmark = pytest.mark.system

MODEL = {"model": "harbour-camera", "max_age_s": 10}


def test_triton_gives_the_local_boxes(system, cli, boat_picture, tmp_path, monkeypatch):
    (path := tmp_path / "a.jpg").write_bytes(boat_picture.image_bytes())
    local = pitsight.detect(path, "harbour-camera")
    monkeypatch.setenv("PITSIGHT_SERVER", system.address)
    before = system.metric("inference", "pitsight_detect_seconds_count", model="harbour-camera:1")
    served = json.loads(cli("detect", path, "--model", "harbour-camera", "--json")[1])
    assert system.metric("inference", "pitsight_detect_seconds_count", model="harbour-camera:1") == before + 1
    assert local.detections
    assert np.array([one["box"] for one in served["detections"]]) == pytest.approx(
        np.array([one.box for one in local.detections]), abs=0.02
    )
    assert json.loads(cli("detect", path, "--json")[1])["searched"][0]["model"] == "mine-camera:1"


def test_a_shrunk_picture_gives_boxes_in_the_full_one(system, boat_picture):
    full = resized(load_image(boat_picture.image_bytes()), 1920, 1080)
    with CameraClient(system.address, longest_px=640, **MODEL) as client:
        answer, sent = client.detect(full), client.encode(full)
    assert len(sent.data) < 100_000
    assert answer.detections[0].box == pytest.approx(
        pitsight.detect(full, "harbour-camera").detections[0].box, abs=25
    )
    assert (answer.width, answer.on_board) == (1920, False)


def test_bad_frames_get_no_empty_answer(system, boat_picture, busy_cloud):
    with CameraClient(system.address, **MODEL) as client:
        with pytest.raises(InputError, match="truncated, damaged"):
            client.detect(boat_picture.image_bytes()[:2000])
        with pytest.raises(NoAnswerError, match="all one colour"):
            client.detect(np.zeros((90, 160, 3), np.uint8))
    with (
        CameraClient(system.address, model="mine-lidar", max_age_s=10) as client,
        pytest.raises(InputError, match="cannot search a picture"),
    ):
        client.detect(boat_picture.image_bytes())
    with (
        pitsight.Client(system.address, **MODEL) as client,
        pytest.raises(InputError, match="cannot search a point cloud"),
    ):
        client.detect(busy_cloud)


def test_a_stream_carries_on_on_board_when_the_link_drops(link, boat_picture, tmp_path):
    with (
        CameraClient(
            link.address, model="harbour-camera", max_age_s=2, on_board=tmp_path / "models"
        ) as client,
        client.stream() as stream,
    ):
        assert client.pull() == ["harbour-camera:1"]

        def answered(on_board):
            stream.send(boat_picture.image_bytes())
            return (answer := stream.wait(0.3)).on_board == on_board and answer

        served = eventually(lambda: answered(False), tolerating=[NoAnswerError])
        link.close()
        own = eventually(lambda: answered(True), tolerating=[NoAnswerError])
    assert own.detections[0].box == pytest.approx(served.detections[0].box, abs=0.02)


def test_the_whole_loop_runs_on_a_server(server, boat_picture):
    config = {"camera": {"width": 256, "height": 144}, "train": {"input_px": 128, "batch": 4}}
    evaluation = server.pipeline("harbour", "quay", frames=12, steps=3, config=config)
    assert (evaluation.model, evaluation.iou, evaluation.frames) == ("quay:1", 0.5, 4)
    server.promote("quay:1")
    assert server.get(Model, "quay").task == "camera"
    assert server.picture_detector(["quay"], 0)(load_image(boat_picture.image_bytes())).models == ["quay:1"]
