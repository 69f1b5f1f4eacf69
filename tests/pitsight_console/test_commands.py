"""The contract of the commands, on a folder and on a server."""

import numpy as np
import pytest

from pitsight.catalog import Catalog
from pitsight.errors import ConflictError, InputError, NotFoundError, TakenError
from pitsight.items import Dataset, Model, Recording
from pitsight.lidar.cloud import Cloud
from tests.support import ros
from tests.support.models import add_starter_copy
from tests.support.site_files import write_digger, write_terrain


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
    commands.simulate("mine", "gate", frames=6, seed=904, config={"people": 0, "light_vehicles": 0})
    dataset = commands.annotate("gate", config={"splits": {"val": 0, "test": 1}})
    good = add_starter_copy(catalog, "gated", datasets=["gate"])
    shrunk = [{**scale, "unit_m": 0.5} for scale in good.predictor["scales"]]
    bad = add_starter_copy(catalog, "gated", predictor={**good.predictor, "scales": shrunk})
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


def test_a_users_own_files_reach_the_store(commands, tmp_path):
    objects = {"objects": [{"frames": "truck*", "label": "truck", "size_m": ros.SIZE_M}]}
    recording = commands.import_data(
        ros.write_bag(tmp_path / "run.bag", ros.run()), "bagged", objects=objects
    )
    assert (recording, commands.annotate("bagged").splits["train"].objects) == (
        commands.get(Recording, "bagged"),
        {"truck": 4},
    )
    assert commands.export("bagged", tmp_path / "mcap", format="mcap").frames == 4
    commands.export("bagged", tmp_path / "labels")
    assert commands.import_data(tmp_path / "labels", "relabelled") == commands.get(Dataset, "relabelled")
    site = {
        "terrain": write_terrain(tmp_path / "pit.tif"),
        "machines": [{"label": "digger", "file": write_digger(tmp_path)}],
    }
    commands.simulate("mine", "surveyed", frames=3, config=site)
    assert commands.annotate("surveyed").classes == ["digger"]
    assert not list(tmp_path.glob("home/outbox/*"))
