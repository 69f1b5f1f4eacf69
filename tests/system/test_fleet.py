"""Gateways' reports through the real Redis, and the list of jobs."""

import asyncio
import time

import pytest
from redis import Redis

from pitsight.catalog import Catalog
from pitsight.errors import UnavailableError
from pitsight.items import Spread
from pitsight.jobs import Job, JobRecords
from pitsight.jobs.requests import Evaluate
from pitsight.service.fleet import FleetState
from pitsight.tokens import Token
from pitsight.v1.inference_pb2 import DetectRequest, DetectStreamResponse
from pitsight_inference.fleet_log import FleetLog
from tests.support.running import free_port

pytestmark = pytest.mark.system

SHOVEL, FRAME = Token(name="shovel", role="vehicle"), DetectRequest(cloud={"data": b"points"})


@pytest.fixture
def state(system):
    with Redis.from_url(system.redis_url.replace("/0", "/7")) as own:
        yield FleetState(own)
        own.flushdb()


@pytest.fixture
def model(workspace):
    baseline = {"points": Spread(1000, 5000, 9000), "score": Spread(0.85, 0.9, 0.95)}
    return Catalog(workspace.store).model("mine-lidar").model_copy(update={"baseline": baseline})


def _hear(log, model, points=5000, scores=(0.9,), latency_s=0.0, caller=SHOVEL):
    answer = {
        "points": points,
        "detections": [{"score": score, "model": model.reference} for score in scores],
    }
    log.ended(caller, FRAME, 100, DetectStreamResponse(answer=answer), [model], time.monotonic() - latency_s)


def _feed(state, *logs):
    for log in logs:
        asyncio.run(log.write())
    return state.feeds()["shovel/lidar"]


def test_two_gateways_add_up_and_an_operators_file_is_no_vehicle(state, model):
    first, second = FleetLog(state), FleetLog(state)
    for _ in range(3):
        _hear(first, model, latency_s=1)
    _hear(second, model, latency_s=5)
    _hear(second, model, caller=Token(name="desk", role="operator"))
    second.skipped(SHOVEL, FRAME, 100)
    feed = _feed(state, first, second)
    assert (feed.answered_frames, feed.skipped_frames, list(state.feeds())) == (4, 1, ["shovel/lidar"])
    assert (feed.mean_latency_s, feed.worst_latency_s) == pytest.approx((2, 5), abs=0.2)


@pytest.mark.parametrize(
    ("frame", "findings"),
    [
        ({}, []),
        ({"scores": (0.9, 0.1)}, []),
        ({"scores": ()}, []),
        ({"scores": (0.8,)}, ["Lower scores than in training"]),
        ({"points": 500}, ["Fewer points than in training"]),
        ({"points": 13000}, ["More points than in training"]),
    ],
)
def test_drift_from_the_training(state, model, frame, findings):
    _hear(log := FleetLog(state), model, **frame)
    assert [drift.finding for drift in _feed(state, log).drifts if drift.finding] == findings


def test_a_sensor_that_loses_half_its_points_drifts_though_training_knew_sparser_ones(
    state, model, monkeypatch
):
    log, start = FleetLog(state), time.monotonic()
    with monkeypatch.context() as patch:
        for second in range(9000):
            patch.setattr(time, "monotonic", lambda second=second: start - 9000 + second)
            _hear(log, model, points=8000 if second < 600 else 4000)
    assert _feed(state, log).drifts[0].finding == "Far fewer points than it usually sends"
    _hear(other := FleetLog(state), model, points=4000)
    assert _feed(state, other).drifts[0].finding == "Far fewer points than it usually sends"
    state.forget("shovel")
    time.sleep(0.05)
    _hear(other, model, points=4000)
    assert _feed(state, log, other).drifts[0].finding == ""


def test_frames_are_kept_only_for_a_watcher_and_when_a_vehicle_falls_silent(state, model):
    log = FleetLog(state)

    def kept_points():
        return state.watch("shovel/lidar").outcome.answer.points

    for points in (1, 2):
        _hear(log, model, points)
        _feed(state, log)
    assert kept_points() == 1
    assert (_feed(state, log).answered_frames, kept_points()) == (2, 2)
    state._redis.delete("pitsight:watched")
    _hear(log, model, 3)
    assert (_feed(state, *[log] * 12).frames_per_s, kept_points()) == (0, 3)


def test_a_forgotten_vehicle_stays_so_until_it_is_heard_again(state, model):
    _hear(log := FleetLog(state), model)
    _feed(state, log)
    state.forget("shovel")
    asyncio.run(log.write())
    assert state.feeds() == {}
    time.sleep(0.05)
    _hear(log, model)
    assert _feed(state, log).answered_frames == 2


def test_without_redis_the_state_is_unknown_and_not_empty():
    with pytest.raises(UnavailableError):
        FleetState(Redis.from_url(f"redis://127.0.0.1:{free_port()}")).feeds()


def test_jobs_are_listed_newest_first_and_follow_every_change(system, server):
    records = JobRecords(system.store())
    jobs = [
        records.save(Job.new(Evaluate(model=f"listed:{n}"), "lidar", None), state="failed") for n in range(5)
    ]
    first = server.jobs.newest(3, name="listed")
    rest = server.jobs.newest(3, name="listed", after=first.following)
    assert [job.id for job in first.jobs + rest.jobs] == [job.id for job in reversed(jobs)]
    records.save(jobs[1], state="cancelled")
    records.delete(jobs[0])
    page = server.jobs.newest(9, name="listed", state="cancelled")
    assert ([job.id for job in page.jobs], page.state_counts) == ([jobs[1].id], {"failed": 3, "cancelled": 1})
