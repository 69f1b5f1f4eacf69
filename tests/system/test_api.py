"""What any gRPC client sees: the standard services, pages, and refusals."""

import signal

import grpc
import numpy as np
import pytest
from grpc import StatusCode
from grpc_health.v1 import health_pb2, health_pb2_grpc
from grpc_reflection.v1alpha.proto_reflection_descriptor_database import ProtoReflectionDescriptorDatabase

from pitsight import Client
from pitsight.items import Model
from pitsight.lidar import codec
from pitsight.v1 import catalog_pb2, catalog_pb2_grpc, inference_pb2_grpc, jobs_pb2
from pitsight.v1.capture_pb2 import SimulateRequest, UploadFrameRequest
from pitsight.v1.cloud_pb2 import ENCODING_COMPACT, Box, Mounting, PointCloud
from pitsight.v1.inference_pb2 import DetectRequest, PromoteRequest
from pitsight.v1.resources_pb2 import KIND_MODEL
from pitsight.v1.training_pb2 import TrainRequest
from tests.support.models import add_starter_copy
from tests.support.running import eventually

pytestmark = pytest.mark.system

SOUND = PointCloud(
    data=np.random.default_rng(0).normal(size=3000).astype("<f4").tobytes(), values_per_point=3
)
DETECT, SIMULATE = "InferenceService/Detect", "CaptureService/Simulate"


def _compact(points, body=b""):
    return PointCloud(data=codec.HEADER.pack(1, points, 0, 0, 0, 0, 0.02) + body, encoding=ENCODING_COMPACT)


def _simulate(**fields):
    return SimulateRequest(**{"request_id": "refused", "world": "mine", "name": "refused", **fields})


def _read(file):
    return catalog_pb2.ReadFileRequest(kind=KIND_MODEL, reference="mine-lidar", file=file)


INVALID = [
    (DETECT, b"\xff\xff\xff", "not a valid pitsight.v1.DetectRequest"),
    (DETECT, DetectRequest(), "values_per_point"),
    (DETECT, DetectRequest(cloud=PointCloud(data=b"12345", values_per_point=3)), "whole number of points"),
    (DETECT, DetectRequest(cloud=PointCloud(data=bytes(12 * 2_000_001), values_per_point=3)), "the limit is"),
    (DETECT, DetectRequest(cloud=_compact(10**12)), "the limit is"),
    (DETECT, DetectRequest(cloud=_compact(1000, b"noise")), "damaged"),
    (DETECT, DetectRequest(cloud=SOUND, min_score=float("nan")), "between 0 and 1"),
    (DETECT, DetectRequest(cloud=SOUND, mounting=Mounting(pitch_rad=30)), "in radians"),
    (DETECT, DetectRequest(cloud=SOUND, ignore=[Box()]), "three sizes above 0"),
    (DETECT, DetectRequest(cloud=SOUND, models=["../x"]), "cannot be a name"),
    (SIMULATE, _simulate(request_id=""), "Give a request_id"),
    (SIMULATE, _simulate(name="../x"), "cannot be a name"),
    (SIMULATE, _simulate(frames=-1), "'frames'"),
    (SIMULATE, _simulate(settings_json="[" * 100_000), "not a usable JSON object"),
    (SIMULATE, _simulate(settings_json='"settings.yaml"'), "'settings'"),
    (SIMULATE, _simulate(settings_json=" " * (2 << 20)), "over 1 MiB"),
    ("TrainingService/Train", TrainRequest(request_id="refused", name="m"), "at least one dataset"),
    (
        "InferenceService/Promote",
        PromoteRequest(request_id="refused", model="mine-lidar:1"),
        "always promoted",
    ),
    ("CatalogService/ListItems", catalog_pb2.ListItemsRequest(), "Give the kind"),
    ("CatalogService/ReadFile", _read("../../models/mine-lidar/1.json"), "not a valid key"),
    ("CatalogService/ReadFile", _read("/history.json"), "not a valid key"),
    ("JobService/ListJobs", jobs_pb2.ListJobsRequest(page_token="?"), "page_token"),
]
REFUSALS = [
    *((*case, StatusCode.INVALID_ARGUMENT) for case in INVALID),
    (
        DETECT,
        DetectRequest(cloud=PointCloud(values_per_point=3)),
        "check the sensor",
        StatusCode.OUT_OF_RANGE,
    ),
    (DETECT, DetectRequest(cloud=SOUND, models=["absent"]), "No model is named", StatusCode.NOT_FOUND),
    (DETECT, DetectRequest(cloud=SOUND, max_age={"nanos": 1}), "withheld", StatusCode.DEADLINE_EXCEEDED),
    (DETECT, bytes(65 << 20), "larger than max", StatusCode.RESOURCE_EXHAUSTED),
    (
        "CaptureService/UploadFrame",
        UploadFrameRequest(request_id="x", cloud=SOUND),
        "begun",
        StatusCode.NOT_FOUND,
    ),
    ("JobService/GetJob", jobs_pb2.GetJobRequest(id="absent"), "no job 'absent'", StatusCode.NOT_FOUND),
]


@pytest.fixture
def channel(system):
    with grpc.insecure_channel(system.address) as channel:
        yield channel


@pytest.fixture(scope="module")
def bystander(system):
    with Client(system.address, max_age_s=10) as client, client.stream() as stream:
        yield stream


@pytest.mark.parametrize(("method", "message", "sentence", "code"), REFUSALS, ids=range(len(REFUSALS)))
def test_a_bad_request_gets_its_code_and_a_sentence(channel, bystander, method, message, sentence, code):
    bystander.send(SOUND)
    with pytest.raises(grpc.RpcError) as refusal:
        channel.unary_unary(f"/pitsight.v1.{method}")(
            message if isinstance(message, bytes) else message.SerializeToString(), timeout=30
        )
    assert (refusal.value.code(), sentence in refusal.value.details()) == (code, True), (
        refusal.value.details()
    )
    assert bystander.wait().points == 1000


@pytest.mark.parametrize("service", ["capture", "annotation", "training", "inference"])
def test_each_service_has_health_reflection_and_metrics(system, channel, service):
    name = f"pitsight.v1.{service.title()}Service"
    with grpc.insecure_channel(system.address_of(service)) as direct:
        for way in (direct, channel):
            check = health_pb2_grpc.HealthStub(way).Check(health_pb2.HealthCheckRequest(service=name))
            assert check.status == health_pb2.HealthCheckResponse.SERVING
            described = ProtoReflectionDescriptorDatabase(way)
            assert name in described.get_services()
            assert described.FindFileContainingSymbol(name).name == f"pitsight/v1/{service}.proto"
    assert system.metric(service, "pitsight_rpc_calls_total", method="Check", code="OK") >= 1


def test_a_request_id_follows_a_call_through_the_logs(system, channel):
    detect = inference_pb2_grpc.InferenceServiceStub(channel).Detect
    detect(DetectRequest(cloud=SOUND), metadata=[("x-request-id", "follow-me")])
    for service in ("console", "inference"):
        (line,) = [line for line in system.log(service) if line["request_id"] == "follow-me"]
        assert (line["service"], line["method"], line["code"]) == (service, "Detect", "OK")


def test_lists_come_in_pages(channel, stored):
    for _ in range(3):
        add_starter_copy(stored, "paged")
    request, seen = catalog_pb2.ListItemsRequest(kind=KIND_MODEL, page_size=2), []
    while not seen or request.page_token:
        page = catalog_pb2_grpc.CatalogServiceStub(channel).ListItems(request)
        assert 0 < len(page.items) <= 2
        seen, request.page_token = [*seen, *(item.reference for item in page.items)], page.next_page_token
    assert sorted(seen) == sorted(model.reference for model in stored.all(Model))


def test_sigterm_lets_the_calls_under_way_finish(system, channel, busy_cloud):
    detect = inference_pb2_grpc.InferenceServiceStub(channel).Detect
    offsets = 300.0 * np.indices((4, 4, 1)).reshape(3, -1).T
    wide = np.concatenate([busy_cloud + offset for offset in offsets]).astype("<f4")
    request = DetectRequest(cloud=PointCloud(data=wide.tobytes(), values_per_point=3))
    call = detect.future(request, timeout=60)
    eventually(lambda: system.metric("inference", "pitsight_frames_in_flight"))
    system.kill("inference", signal.SIGTERM)
    assert call.result().answer.detections
    assert "stopped" in [line["message"] for line in system.log("inference")]
    eventually(lambda: detect(DetectRequest(cloud=SOUND), timeout=5), tolerating=[grpc.RpcError])
