"""The contract of every place where a model runs, and promotion under load."""

import threading
from concurrent.futures import ThreadPoolExecutor

import grpc
import numpy as np
import pytest
from grpc_health.v1 import health_pb2, health_pb2_grpc

import pitsight
from pitsight import Client, Mounting, Volume
from pitsight.errors import ConflictError
from pitsight.v1 import cloud_pb2, inference_pb2, inference_pb2_grpc
from tests.support.models import add_starter_copy
from tests.support.running import System

pytestmark = pytest.mark.system


@pytest.fixture(scope="module", params=["triton", "gateway"])
def address(request, tmp_path_factory):
    if request.param == "triton":
        yield request.getfixturevalue("system").address
    else:
        with System(tmp_path_factory.mktemp("plain"), "--no-triton") as plain:
            assert "triton" not in plain.state["pids"]
            yield plain.address


def _assert_same(served, local):
    assert [(d.label, d.model) for d in served.detections] == [(d.label, d.model) for d in local.detections]
    for there, here in zip(served.detections, local.detections, strict=True):
        assert [*there.box(), there.score] == pytest.approx([*here.box(), here.score], abs=1e-3)
    assert (served.points, served.ignored, served.searched) == (local.points, local.ignored, local.searched)


def _plain(points):
    cloud = cloud_pb2.PointCloud(data=points.astype("<f4").tobytes(), values_per_point=points.shape[1])
    return inference_pb2.DetectRequest(cloud=cloud)


@pytest.mark.parametrize("compact", [False, True])
def test_a_server_gives_the_boxes_of_local_prediction(address, varied, busy_cloud, compact):
    model = pitsight.load_model("mine-lidar")
    surveyed = busy_cloud + np.array([712_345.678, 7_481_234.567, 540.25])
    with Client(address, model="mine-lidar", compact=compact, max_age_s=10) as client:
        for points in [surveyed, *(sample.points() for sample in varied[::3])]:
            _assert_same(client.detect(points), model.detect(points))


def test_mounting_and_ignored_volumes_reach_the_model(address, busy_cloud):
    view = {
        "mounting": Mounting((1, 2, 9), 0.02, -0.03, 1.0),
        "ignore": [Volume((5, 0, 5), (60, 40, 40), 0.3)],
    }
    with Client(address, model="mine-lidar", max_age_s=10, min_score=0.3, **view) as client:
        _assert_same(
            client.detect(busy_cloud), pitsight.load_model("mine-lidar").detect(busy_cloud, 0.3, **view)
        )


def test_any_grpc_client_can_send_float32_with_intensity(address, busy_cloud):
    with grpc.insecure_channel(address) as channel:
        request = _plain(np.c_[busy_cloud, np.ones(len(busy_cloud))])
        answer = inference_pb2_grpc.InferenceServiceStub(channel).Detect(request, timeout=10).answer
    assert len(answer.detections) == len(pitsight.detect(busy_cloud).detections) > 0
    assert [search.model for search in answer.searched] == ["mine-lidar:1", "near-lidar:1"]


def test_a_flooded_stream_skips_frames_and_answers_the_last(address, busy_cloud):
    frames = [inference_pb2.DetectStreamRequest(frame=_plain(busy_cloud), sequence=n) for n in range(60)]
    with grpc.insecure_channel(address) as channel:
        responses = list(
            inference_pb2_grpc.InferenceServiceStub(channel).DetectStream(iter(frames), timeout=60)
        )
    assert responses[-1].sequence == 59
    assert all(response.HasField("answer") for response in responses)
    assert 0 < sum(response.skipped_frames for response in responses) == 60 - len(responses)


def test_too_many_calls_are_refused_and_health_still_answers(address, busy_cloud):
    with Client(address) as client, grpc.insecure_channel(address) as channel:
        request = inference_pb2.DetectRequest(cloud=client.encode(busy_cloud))
        detect = inference_pb2_grpc.InferenceServiceStub(channel).Detect
        calls = [detect.future(request, timeout=60) for _ in range(100)]
        assert (
            health_pb2_grpc.HealthStub(channel).Check(health_pb2.HealthCheckRequest(), timeout=10).status == 1
        )
        assert {call.code().name for call in calls} == {"OK", "RESOURCE_EXHAUSTED"}
        assert detect(request, timeout=10).answer.detections


def test_promotions_and_rollbacks_fail_no_request(system, server, stored, busy_cloud):
    for _ in range(2):
        add_starter_copy(stored, "fleet")
    server.promote("fleet:1")
    done = threading.Event()

    def drive(client):
        versions = set()
        while not done.is_set():
            versions.update(client.detect(busy_cloud).models)
        return versions

    with Client(system.address, model="fleet", max_age_s=20) as client, ThreadPoolExecutor() as pool:
        driving = pool.submit(drive, client)
        try:
            for _ in range(10):
                server.promote("fleet:2", force=True)
                assert client.detect(busy_cloud).models == ["fleet:2"]
                server.rollback("fleet")
                assert client.detect(busy_cloud).models == ["fleet:1"]
        finally:
            done.set()
        assert driving.result() == {"fleet:1", "fleet:2"}


def test_a_version_that_will_not_load_is_not_promoted(system, server, stored, busy_cloud):
    add_starter_copy(stored, "sturdy")
    stored.store.put(add_starter_copy(stored, "sturdy").key("onnx/refine.onnx"), b"not a graph")
    server.promote("sturdy:1")
    with pytest.raises(ConflictError, match="cannot load sturdy:2"):
        server.promote("sturdy:2", force=True)
    with Client(system.address, model="sturdy", max_age_s=10) as client:
        assert client.detect(busy_cloud).models == ["sturdy:1"]


def test_the_model_on_board_follows_a_promotion(system, server, stored, tmp_path):
    for _ in range(2):
        add_starter_copy(stored, "carried")
    with Client(system.address, model="carried", on_board=tmp_path) as client:
        for version in ("carried:1", "carried:2"):
            server.promote(version, force=True)
            assert client.pull() == [version]
