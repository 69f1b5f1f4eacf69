"""The contract of the commands, on a folder and on a server."""

import numpy as np
import pytest

from pitsight.catalog import Catalog
from pitsight.errors import ConflictError, InputError, NotFoundError, TakenError
from pitsight.items import Dataset, Model, Recording
from pitsight.lidar.cloud import Cloud
from tests.support.models import add_starter_copy


@pytest.fixture(params=["workspace", pytest.param("server", marks=pytest.mark.system)])
def commands(request):
    return request.getfixturevalue(request.param)


@pytest.fixture
def catalog(request, commands):
    return getattr(commands, "catalog", None) or Catalog(request.getfixturevalue("system").store())


def test_items_and_jobs_from_making_to_deletion(commands, tmp_path):
    recording = commands.simulate("mine", "brief", frames=3, preset="paper")
    with pytest.raises(TakenError):
        commands.simulate("mine", "brief")
    dataset = commands.annotate("brief")
    assert (commands.get(Recording, "brief"), dataset in commands.all(Dataset)) == (recording, True)
    job = commands.jobs.all()[-1]
    assert (job.step, job.state, job.progress, job.starts) == ("annotate", "succeeded", 1, 1)
    for act in (commands.jobs.cancel, commands.retry):
        with pytest.raises(ConflictError):
            act(job.id)
    commands.jobs.delete(job.id)
    commands.delete(recording)
    commands.collect_leftovers()
    assert commands.export("brief", tmp_path / "out").frames > 0
    commands.delete(dataset)
    for gone in (lambda: commands.get(Dataset, "brief"), lambda: commands.jobs.get(job.id)):
        with pytest.raises(NotFoundError):
            gone()


def test_a_worse_version_needs_force_and_a_rollback_undoes_it(commands, catalog):
    commands.simulate("mine", "gate", frames=6, seed=904)
    dataset = commands.annotate("gate", config={"splits": {"val": 0, "test": 1}})
    good = add_starter_copy(catalog, "gated", datasets=["gate"])
    bad = add_starter_copy(catalog, "gated", predictor={**good.predictor, "unit_m": 0.5})
    equal = add_starter_copy(catalog, "gated")
    with pytest.raises(InputError, match="Name the version"):
        commands.promote("gated")
    assert commands.promote(good.reference).comparisons == []
    with pytest.raises(ConflictError, match=r"gated:2 scores .* below the .* of gated:1"):
        commands.promote(bad.reference)
    assert commands.get(Model, "gated") == good
    for needed in (good, dataset):
        with pytest.raises(ConflictError):
            commands.delete(needed)
    (comparison,) = commands.promote(equal.reference).comparisons
    assert comparison.score == comparison.current_score > 50
    commands.promote(bad.reference, force=True)
    assert "gated:2" in commands.promoted()
    assert [commands.rollback("gated") for _ in range(2)] == [equal, good]
    with pytest.raises(ConflictError, match="--force"):
        commands.rollback("gated")
    assert commands.rollback("gated", force=True) is None


@pytest.mark.parametrize("copies", [1, 30], ids=["a frame", "a survey"])
def test_detection(commands, busy_cloud, copies):
    cloud = Cloud.of(np.concatenate([busy_cloud + np.array([900.0 * n, 0, 0]) for n in range(copies)]))
    answer = commands.detector(["mine-lidar"], None)(cloud, "scan")
    assert (answer.source, answer.points, answer.models) == ("scan", len(cloud.points), ["mine-lidar:1"])
    assert len(answer.detections) >= 3 * copies
