import json

import pytest
import torch

from pitsight.camera.images import load_image, to_png
from pitsight.errors import InputError
from pitsight.items import Model
from pitsight_training.model_files import read_weights

pytestmark = pytest.mark.system


def test_the_default_recipe_adapts_to_a_camera_that_the_starters_do_not_know(workspace, ways, page, tmp_path):
    """It is mounted upside down."""
    for index, (data, is_blocked) in enumerate(ways["warehouse"]):
        folder = (
            tmp_path / "own" / ("test" if index >= 110 else "train") / ("blocked" if is_blocked else "free")
        )
        folder.mkdir(parents=True, exist_ok=True)
        (folder / f"<b>{index}.png").write_bytes(to_png(load_image(data)[::-1]))
    workspace.import_data(tmp_path / "own", "own")
    model = workspace.train("own", name="own")
    before, after = (workspace.evaluate(name, "own") for name in ("warehouse-traverse", "own"))
    assert after.score > before.score + 10
    assert (model.lineage.recipe, model.metrics["false_go"], model.predictor["reach_m"]) == (
        "patches",
        0,
        None,
    )
    page.goto(f"file://{after.report}")
    page.wait_for_selector("#chart-1 .main-svg")
    assert "false-GO rate" in page.inner_text("body")
    assert page.locator("figure img").count() > 0


def test_a_study_trains_each_gan_once_and_a_head_for_each_variant(farm, tmp_path):
    design = {
        "models": {"gan": {"train": "warehouse", "recipe": "gonet", "steps": 6, "channels": 4}},
        "test": ["warehouse"],
        "each_test": {"warehouse": {"train": "warehouse", "base": "gan", "steps": 0}},
        "seeds": [0],
        "variants": {"R": {"features": "r"}, "D + F": {"features": "F + D"}},
    }
    (tmp_path / "table.yaml").write_text(json.dumps(design))
    study = farm.study(tmp_path / "table.yaml", tmp_path / "out")
    assert study.table()[0][3:] == ["accuracy", "recall", "precision", "F1", "false GO"]
    gan, first, second = (
        read_weights(farm.store, farm.get(Model, name))
        for name in ("gan", *(run.evaluation.model for run in study.runs))
    )
    assert all(torch.equal(gan[key], first[key]) for key in gan if key.startswith(("gan.", "inverse.")))
    assert [(one["verdict.weight"][0] != 0).tolist() for one in (first, second)] == [
        [True, False, False],
        [False, True, True],
    ]


def test_positives_alone_are_refused_as_no_threshold_can_be_chosen(workspace):
    workspace.simulate("warehouse", "easy", frames=9, preset="positive")
    workspace.annotate("easy")
    with pytest.raises(InputError, match="0 NO GO pictures"):
        workspace.train("easy", name="reckless")
    assert "all GO" in workspace.evaluate("warehouse-traverse", "easy").notes[0]
