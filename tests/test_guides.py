"""The guides to adding a task and a world, against the code."""

import pkgutil
import re
from pathlib import Path

import pytest

from pitsight_capture.simulate import WORLDS

DOCS = Path(__file__).parents[1] / "docs"


@pytest.mark.parametrize("page", ["add-a-task.md", "add-a-world.md"])
def test_every_name_in_it_exists(page):
    names = re.findall(r"`(pitsight[a-z_]*(?:\.\w+)+)`", (DOCS / page).read_text())
    assert [pkgutil.resolve_name(name) for name in names if ".TASK." not in name]


def test_the_example_world_is_driven_and_labelled(workspace, tmp_path, monkeypatch):
    (tmp_path / "quarry.py").write_text(
        (DOCS / "add-a-world.md").read_text().split("```")[1].removeprefix("python")
    )
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setitem(WORLDS, "quarry", "quarry:WORLD")
    workspace.simulate("quarry", "own", frames=60, config={"blocked_runs": 0.5})
    assert {label for size in workspace.annotate("own").splits.values() for label in size.objects} == {
        "go",
        "no_go",
    }
