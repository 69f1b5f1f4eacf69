import json
import signal
import time

import numpy as np
import pytest
import safetensors.numpy

from pitsight.errors import ConflictError, InputError, PitsightError
from pitsight.items import Dataset, Model
from pitsight.jobs import JobContext
from pitsight_training import loop

SMALL_PILLARS = {"widths": {"pillar": [8], "layers": [1, 1, 1], "filters": [8, 8, 8], "upsampled": [8, 8, 8]}}


def _weights(workspace, model):
    return safetensors.numpy.load(workspace.store.get(model.key("weights.safetensors")))


def _history(workspace, model):
    return json.loads(workspace.store.get(model.key("history.json")))


@pytest.mark.system
def test_the_default_recipe_learns(mine):
    model = mine.train("paper", name="learner", steps=200, config={"frames_per_step": 4, "threshold": 0.33})
    assert model.threshold == 0.33
    assert (model.lineage.recipe, model.lineage.steps, model.lineage.groups) == (
        "relief",
        200,
        ["pit-902-0", "pit-902-2"],
    )
    evaluation = mine.evaluate("learner", "paper")
    assert (evaluation.split, evaluation.rows[-1]["difficulty"]) == ("test", "all")
    assert evaluation.rows[-1]["bev_ap"] > 60
    assert mine.evaluate("learner", "paper", split="all").seen_frames == 24


@pytest.mark.system
def test_pointpillars_learns_and_says_what_it_cannot_see(mine, busy_cloud):
    model = mine.train("varied", name="pillars", recipe="pointpillars", steps=80, config=SMALL_PILLARS)
    losses = [row["class"] + row["box"] for row in _history(mine, model)]
    assert np.mean(losses[-15:]) < 0.8 * np.mean(losses[:15])
    predictor = mine.load_model("pillars")
    search = predictor.detect(busy_cloud).searched[0]
    assert search.z_range_m == (-12, 4)
    assert search.points_outside == ((busy_cloud[:, 2] < -12) | (busy_cloud[:, 2] >= 4)).sum() > 0
    with pytest.raises(InputError, match="No point lies in the heights"):
        predictor.detect(busy_cloud + np.array([0, 0, 540]))


@pytest.mark.system
def test_a_model_claims_no_class_that_it_never_saw(workspace):
    workspace.simulate(
        "mine",
        "diggers",
        frames=2,
        config={
            "haul_trucks": [0, 0],
            "loading_share": 0,
            "people": 0,
            "light_vehicles": 0,
            "excavators": [20, 20],
        },
    )
    workspace.annotate("diggers")
    model = workspace.train("diggers", name="m", steps=2)
    assert (model.classes, model.threshold, model.metrics) == (["excavator"], 0.5, {})


@pytest.mark.system
def test_a_resumed_run_ends_with_the_weights_of_an_unbroken_one(mine, monkeypatch):
    def interrupt(self, progress, note):
        if note.startswith("step 3,"):
            raise KeyboardInterrupt

    unbroken = mine.train("varied", name="unbroken", steps=6)
    monkeypatch.setattr(loop, "CHECKPOINT_EVERY_S", 0)
    with monkeypatch.context() as patch:
        patch.setattr(JobContext, "report", interrupt)
        with pytest.raises(KeyboardInterrupt):
            mine.train("varied", name="resumed", steps=6)
    with pytest.raises(ConflictError, match="needs dataset 'varied'"):
        mine.delete(mine.catalog.get(Dataset, "varied"))
    resumed = mine.train("varied", name="resumed", steps=6)
    assert "Resuming from step 3." in mine.jobs.log(mine.jobs.all()[-1].id)
    np.testing.assert_equal(_weights(mine, resumed), _weights(mine, unbroken))


@pytest.mark.system
@pytest.mark.parametrize("stop", [signal.SIGKILL, signal.SIGINT])
def test_a_killed_process_leaves_no_model_and_the_same_command_resumes(mine, start, stop):
    command = ("train", "paper", "--name", stop.name, "--minutes", 0.25)
    process = start(*command, home=mine.store.root)
    deadline = time.monotonic() + 180
    while not any(
        mine.store.exists(f"{job.scratch}/checkpoint.pt")
        for job in mine.jobs.all()
        if job.plan.get("name") == stop.name
    ):
        assert process.poll() is None
        assert time.monotonic() < deadline
        time.sleep(0.1)
    process.send_signal(stop)
    assert "Traceback" not in process.communicate()[1]
    assert mine.jobs.all()[-1].state == "interrupted"
    assert stop.name not in [model.name for model in mine.catalog.all(Model)]
    out, err = start(*command, home=mine.store.root).communicate()
    assert "Resuming from step" in err
    assert out.startswith(f"Model {stop.name}:1")


@pytest.mark.parametrize("recipe", ["relief", "pointpillars"])
def test_a_nan_loss_stops_the_job_at_once(mine, recipe):
    config = {"learning_rate": 1e30, **(SMALL_PILLARS if recipe == "pointpillars" else {})}
    with pytest.raises(PitsightError, match=r"NaN or infinite at step [23];"):
        mine.train("paper", name="diverges", recipe=recipe, config=config)
    assert mine.jobs.all()[-1].state == "failed"
    assert "diverges" not in [model.name for model in mine.catalog.all(Model)]


def test_bad_requests_are_refused_before_a_job_exists(workspace):
    workspace.simulate(
        "mine",
        "bare",
        frames=1,
        config={"excavators": [0, 0], "haul_trucks": 0, "people": 0, "light_vehicles": 0},
    )
    workspace.annotate("bare")
    with pytest.raises(InputError, match="'bare' has no objects"):
        workspace.train("bare", name="m")
    with pytest.raises(InputError, match="'bare' has no objects"):
        workspace.evaluate("mine-lidar", "bare")
    with pytest.raises(InputError, match="'bare' has no objects"):
        workspace.export("bare", workspace.store.root / "out")
    assert [job.step for job in workspace.jobs.all()] == ["simulate", "annotate"]


@pytest.mark.parametrize(
    ("config", "sentence"),
    [
        ({"augment": {"flips": True}}, "'augment.flips'; did you mean 'flip'"),
        ({"z_range_m": [-5, 5]}, "Unknown setting 'z_range_m'"),
        ({"recipe": "pointpillars", "pillar_m": 2.0}, "'pillar_m'"),
        ({"recipe": "pointpillars", "widths": {"pillar": [0]}}, "'widths.pillar'"),
        ({"recipe": "voxelnet"}, "choose from relief, pointpillars"),
        ({"minutes": 0}, "'minutes'"),
    ],
)
def test_wrong_settings(mine, config, sentence):
    with pytest.raises(InputError, match=sentence):
        mine.train("paper", name="m", config=config)


@pytest.mark.system
def test_people_and_machines_each_get_a_grid_of_their_own_size(mine, busy_cloud):
    model = mine.train("varied", name="everything", steps=4, config={"frames_per_step": 2})
    large, small = mine.load_model(model.reference).detect(busy_cloud).searched
    assert (large.classes, large.reach_m) == (["excavator", "haul_truck"], None)
    assert (small.classes, small.reach_m < 60) == (["light_vehicle", "person"], True)


@pytest.mark.system
def test_a_tuned_starter_keeps_what_it_knew(mine):
    model = mine.train("varied", name="adapted", base="mine-lidar", steps=3)
    assert (model.classes, model.lineage.base) == (["excavator", "haul_truck"], "mine-lidar:1")
    assert mine.evaluate("adapted", "varied").rows[3]["bev_ap"] > 50
    with pytest.raises(InputError, match="keeps the 'recipe' of mine-lidar:1"):
        mine.train("varied", name="adapted", base="mine-lidar", recipe="pointpillars")
