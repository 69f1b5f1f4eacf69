"""Jobs on Celery, and what they survive."""

import signal
import uuid
from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta
from pathlib import Path

import grpc
import psutil
import pytest
from celery import Celery
from redis import RedisError

from pitsight.errors import ConflictError, InputError, JobCancelledError, PitsightError
from pitsight.items import Dataset, Model, Recording
from pitsight.jobs.requests import Annotate, Simulate, Train
from pitsight.service.broker import RUN
from pitsight.v1 import capture_pb2, capture_pb2_grpc
from pitsight_console import Server
from tests.support.running import eventually

pytestmark = pytest.mark.system


@pytest.fixture(scope="module", autouse=True)
def _datasets(system, mine):
    with Server(system.address) as server:
        server.push(mine, mine.get(Dataset, "paper"))


def _files(store, item):
    return {key.removeprefix(item.data): store.get(key) for key in store.keys(item.data)}


def _training(server, stored, name, **length):
    """A job that has written its first checkpoint."""
    (job,) = server.jobs.start([Train(datasets=["paper"], name=name, **length)])
    eventually(lambda: stored.store.exists(f"{job.scratch}/checkpoint.pt"), 180)
    return job


def _worker_of(system, job):
    workers = (name for name in system.state["pids"] if name.startswith(f"{job.asked.service}-worker"))
    return next(name for name in workers if system.child(name).children())


def test_shards_on_two_workers_give_the_dataset_of_one_process(system, server, stored, workspace):
    settings = {"frames": 120, "seed": 903, "settings": {"frames_per_site": 5}}
    jobs = server.jobs.start([Simulate(world="mine", name="sharded", **settings), Annotate()])
    server.jobs.wait(jobs[-1].id)
    workspace.simulate("mine", "sharded", frames=120, seed=903, config=settings["settings"])
    workspace.annotate("sharded")
    for kind in (Recording, Dataset):
        here, there = workspace.get(kind, "sharded"), server.get(kind, "sharded")
        assert _files(workspace.store, here) == _files(stored.store, there)
    said = [line for n in (1, 2) for line in system.log(f"capture-worker-{n}")]
    assert {"job started", "helping"} <= {
        line["message"] for line in said if line["request_id"] == jobs[0].id
    }


def test_one_command_chains_four_steps_and_streams_progress(system, cli, monkeypatch):
    monkeypatch.setenv("PITSIGHT_SERVER", system.address)
    status, out, err = cli("pipeline", "mine", "--name=chain", "--frames=12", "--preset=paper", "--steps=3")
    assert (status, out.splitlines()[0][:22]) == (0, "chain:1 on chain (test")
    assert "Training relief on" in err
    assert "<html" in Path(out.rpartition("Report: ")[2].strip()).read_text()[:200]


def test_a_mistake_in_the_last_step_starts_no_job(server):
    before = len(server.jobs.all())
    with pytest.raises(InputError, match="did you mean 'flip'"):
        server.pipeline("mine", "never", frames=1, config={"train": {"augment": {"flips": True}}})
    assert len(server.jobs.all()) == before


def test_a_repeated_request_and_a_task_delivered_twice_make_one_item(system, server):
    request = capture_pb2.SimulateRequest(request_id=uuid.uuid4().hex, world="mine", name="once", frames=20)
    with grpc.insecure_channel(system.address) as channel, Celery(broker=system.redis_url) as celery:
        simulate = capture_pb2_grpc.CaptureServiceStub(channel).Simulate
        job_id = simulate(request).job.id
        for _ in range(3):
            celery.send_task(RUN, [job_id], queue="capture")
        server.jobs.wait(job_id)
        celery.send_task(RUN, [job_id], queue="capture")
        eventually(lambda: not system.redis().llen("capture"))
        assert simulate(request).job.id == job_id
        request.frames = 21
        with pytest.raises(grpc.RpcError, match="used for another request"):
            simulate(request)
    assert [job.starts for job in server.jobs.all() if job.asked.subject == "once"] == [1]


def test_two_trainings_of_one_name_get_a_version_each(server):
    with ThreadPoolExecutor() as pool:
        models = list(pool.map(lambda seed: server.train("paper", name="twins", steps=2, seed=seed), [1, 2]))
    assert sorted(model.version for model in models) == [1, 2]
    assert [server.get(Model, model.reference).lineage.seed for model in models] == [1, 2]


def test_a_training_outlives_its_worker_and_redis(system, server, stored):
    job = _training(server, stored, "survivor", minutes=0.3)
    system.kill(_worker_of(system, job))
    eventually(lambda: server.jobs.get(job.id).starts == 2)
    system.kill("redis")
    eventually(lambda: system.redis().flushall(), tolerating=[RedisError])
    assert server.jobs.wait(job.id).starts == 2
    assert "Resuming from step" in server.jobs.log(job.id)
    assert stored.versions("survivor") == [1]


def test_queued_jobs_outlive_an_emptied_redis(system, server):
    workers = [system.child(f"capture-worker-{number}") for number in (1, 2)]
    for worker in workers:
        worker.suspend()
    try:
        jobs = [
            server.jobs.start([Simulate(world="mine", name=f"queued-{n}", frames=1)])[0] for n in range(4)
        ]
        eventually(lambda: system.redis().llen("capture"))
        system.redis().flushall()
        system.kill("redis")
    finally:
        for worker in workers:
            worker.resume()
    eventually(lambda: all(server.jobs.get(job.id).state == "succeeded" for job in jobs))
    assert [server.jobs.get(job.id).starts for job in jobs] == [1] * 4


def test_a_stopped_worker_hands_its_job_back_and_cancel_ends_it(system, server, stored):
    job = _training(server, stored, "cancelled", minutes=10)
    with pytest.raises(ConflictError, match="needs dataset 'paper'"):
        server.delete(server.get(Dataset, "paper"))
    system.kill(_worker_of(system, job), signal.SIGTERM)
    eventually(lambda: server.jobs.get(job.id).starts == 2)
    assert server.jobs.get(job.id).failures == 0
    server.jobs.cancel(job.id)
    with pytest.raises(JobCancelledError):
        server.jobs.wait(job.id)
    eventually(lambda: not stored.store.keys(job.scratch))
    assert stored.versions("cancelled") == []


def test_a_job_that_keeps_failing_ends_with_its_cause_and_so_does_the_next(system, server, stored):
    first, second = server.jobs.start([Simulate(world="mine", name="doomed", frames=9000), Annotate()])
    eventually(lambda: stored.store.keys(first.data))

    def kill_its_processes():
        for number in (1, 2):
            for process in system.child(f"capture-worker-{number}").children():
                process.kill()
        return server.jobs.get(second.id).has_ended

    eventually(kill_its_processes, tolerating=[psutil.NoSuchProcess])
    with pytest.raises(PitsightError, match=r"failed 4 times.*out of memory"):
        server.jobs.wait(first.id)
    assert first.id in server.jobs.get(second.id).note
    assert first.id not in server.collect_leftovers()
    assert first.id in server.collect_leftovers(timedelta(0))
    assert stored.store.keys(first.data) == []


def test_a_failure_that_would_only_recur_is_not_retried(server):
    with pytest.raises(PitsightError, match="NaN or infinite"):
        server.train("paper", name="diverges", config={"learning_rate": 1e30})
    assert server.jobs.all()[-1].starts == 1
