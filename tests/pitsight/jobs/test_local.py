import pytest

from pitsight.errors import ConflictError, JobCancelledError
from pitsight.items import Record, Recording
from pitsight.jobs import Plan, Step
from pitsight.jobs.requests import Simulate

REQUEST = Simulate(name="r")


class Simple(Plan):
    @property
    def task(self):
        return "lidar"


class Part(Record):
    index: int


def _step(run, shard=None):
    return Step(Simulate, Simple, lambda *_: Simple(), run, shard=shard)


def _register(job):
    fields = {"task": "lidar", "classes": [], "settings": {}, "source": "test", "frames": 0, "sites": []}
    return job.catalog.add(Recording(name="r", data=job.job.data, **fields))


@pytest.mark.parametrize(
    ("fault", "state"), [(KeyboardInterrupt(), "interrupted"), (OSError("disk"), "failed")]
)
def test_a_stopped_job_leaves_no_item_and_resumes_at_its_next_shard(workspace, fault, state):
    faults, done = [fault], []

    def work(plan, index, store, data):
        if index == 2 and faults:
            raise faults.pop()
        done.append(index)
        return Part(index=index)

    def run(plan, job):
        assert [part.index for part in job.shards(5, Part)] == [0, 1, 2, 3, 4]
        return _register(job)

    with pytest.raises(type(fault)):
        workspace.jobs.run(_step(run, work), REQUEST)
    assert ([job.state for job in workspace.jobs.all()], workspace.catalog.all(Recording)) == ([state], [])
    workspace.jobs.run(_step(run, work), REQUEST)
    assert sorted(done) == [0, 1, 2, 3, 4]
    assert [job.state for job in workspace.jobs.all()] == ["succeeded"]
    assert workspace.store.keys("scratch") == []


def test_a_job_that_died_after_registering_makes_nothing_twice(workspace):
    def run(plan, job):
        _register(job)
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        workspace.jobs.run(_step(run), REQUEST)
    assert [Recording(**workspace.jobs.run(_step(run), REQUEST).result)] == workspace.catalog.all(Recording)


def test_a_running_job_is_not_started_twice_and_can_be_cancelled(workspace):
    def run(plan, job):
        job.store.put(f"{job.job.data}/half", b"")
        with pytest.raises(ConflictError, match="is running"):
            workspace.jobs.run(_step(run), REQUEST)
        workspace.jobs.cancel(job.job.id)
        job.report(0.5, "halfway")

    with pytest.raises(JobCancelledError):
        workspace.jobs.run(_step(run), REQUEST)
    assert [job.state for job in workspace.jobs.all()] == ["cancelled"]
    assert workspace.store.keys("data") == []


def test_deleting_a_job_keeps_its_item(workspace):
    def run(plan, job):
        job.store.put(f"{job.job.data}/file", b"kept")
        return _register(job)

    made = Recording(**workspace.jobs.run(_step(run), REQUEST).result)
    workspace.jobs.delete(workspace.jobs.all()[0].id)
    assert (workspace.jobs.all(), workspace.store.get(made.key("file"))) == ([], b"kept")
