import json
import shutil
import subprocess
import sys
import zipfile
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

import pitsight
from pitsight_console.demo import run_demo


@pytest.fixture
def scan(tmp_path, busy_cloud):
    np.save(tmp_path / "scan $1$.npy", busy_cloud)
    return tmp_path / "scan $1$.npy"


def _python(code, **options):
    return subprocess.run(
        [sys.executable, "-c", code], capture_output=True, text=True, check=True, **options
    ).stdout


def test_detect_json_has_the_fixed_keys_and_equals_python(cli, scan):
    status, out, err = cli("detect", scan, scan, "--json")
    first, second = map(json.loads, out.splitlines())
    assert (status, err) == (0, "")
    assert first == second == pitsight.detect(scan).model_dump(mode="json")
    assert {"source", "classes", "points", "detections"} <= first.keys()
    assert {"label", "score", "center", "size", "yaw"} <= first["detections"][0].keys()


def test_a_bad_file_fails_the_command_but_not_the_other_files(cli, scan, tmp_path):
    (tmp_path / "bad.pcd").write_text("nonsense")
    status, out, err = cli("detect", tmp_path / "bad.pcd", scan)
    assert (status, err.count("\n")) == (1, 1)
    assert "bad.pcd is truncated, damaged or not a .pcd file" in err
    assert "looked only for excavator, haul_truck" in out


def test_plot_draws_the_boxes(cli, scan, tmp_path):
    (tmp_path / "empty.xyz").touch()
    orange = []
    for score in (0.5, 1):
        assert (
            cli("detect", scan, tmp_path / "empty.xyz", "--min-score", score, "--plot", tmp_path / "a.png")[0]
            == 0
        )
        pixels = np.array(Image.open(tmp_path / "a.png").convert("RGB"))
        orange.append((pixels == (230, 159, 0)).all(axis=2).sum())
    assert orange[0] > orange[1] + 30


def test_from_simulation_to_export_and_deletion(cli, tmp_path):
    assert cli("simulate", "mine", "--name", "a", "--frames", 3, "--preset", "paper")[:2] == (
        0,
        "Recording a: 3 frames of 3 sites.\n",
    )
    assert json.loads(cli("annotate", "a", "--json")[1])["splits"]["test"]["frames"] == 1
    said = cli("export", "a", "--format", "openpcdet", "--out", tmp_path / "out")[1]
    assert f"Wrote {len(list((tmp_path / 'out' / 'labels').iterdir()))} frames" in said
    assert "3 frames, 3 sites" in cli("datasets", "list")[1]
    assert "preset: paper" in cli("recordings", "show", "a")[1]
    assert "mine-lidar:1" in cli("models", "list")[1]
    jobs = [json.loads(line) for line in cli("jobs", "list", "--json")[1].splitlines()]
    assert "state: succeeded" in cli("jobs", "show", jobs[0]["id"])[1]
    assert cli("recordings", "delete", "a")[0] == cli("datasets", "delete", "a")[0] == 0
    assert list((tmp_path / "home" / "data").iterdir()) == []


@pytest.mark.parametrize(
    ("arguments", "sentence"),
    [
        (["simulate", "moon", "--name", "a"], "no world 'moon'; choose from mine"),
        (["simulate", "mine", "--name", "a", "--frames", "-1"], "Setting 'frames'"),
        (["simulate", "mine", "--name", "a", "--config", "absent.yaml"], "Cannot read absent.yaml"),
        (["annotate", "absent"], "No recording is named 'absent'"),
        (["pipeline", "mine", "--name", "m", "--minutes", "1", "--steps", "5"], "not both"),
        (["detect", "a.pcd", "--model", "absent"], "mine-lidar:1, near-lidar:1"),
        (["detect", "a.pcd", "--plot", "a.doc"], "end its name in .png"),
        (["models", "delete", "mine-lidar"], "Name the version"),
        (["jobs", "cancel", "absent"], "no job 'absent'"),
    ],
)
def test_a_mistake_gets_one_sentence(cli, arguments, sentence):
    status, out, err = cli(*arguments)
    assert (status, out, err.count("\n")) == (1, "", 1)
    assert sentence in err


def test_help_and_detection_import_only_what_they_need(scan):
    loaded = "import sys; print(sorted({'numpy', 'pydantic', 'torch', 'matplotlib'} & set(sys.modules)))"
    assert _python(f"import pitsight_console.cli; {loaded}") == "[]\n"
    assert _python(f"import pitsight; pitsight.detect({str(scan)!r}); {loaded}") == "['numpy', 'pydantic']\n"


@pytest.mark.system
def test_the_demo_takes_a_free_name_resumes_and_ends_with_a_report(workspace, monkeypatch):
    def interrupt(*_):
        raise KeyboardInterrupt

    workspace.simulate("mine", "demo", frames=1)
    with monkeypatch.context() as patch:
        patch.setattr("pitsight_training.loop.fit", interrupt)
        with pytest.raises(KeyboardInterrupt):
            run_demo(workspace, frames=12, steps=3)
    evaluation = run_demo(workspace, frames=12, steps=3)
    assert (evaluation.model, evaluation.split) == ("demo-2:1", "test")
    assert Path(evaluation.report).stat().st_size > 1e6


@pytest.mark.system
def test_a_wheel_holds_the_starter_and_the_report_template(tmp_path, scan):
    source = tmp_path / "source"
    shutil.copytree(
        Path(__file__).parents[2],
        source,
        ignore=shutil.ignore_patterns(".*", "*.egg-info", "__pycache__", "build"),
    )
    subprocess.run([sys.executable, "-m", "build", "--wheel", source], check=True, capture_output=True)
    with zipfile.ZipFile(next((source / "dist").iterdir())) as wheel:
        wheel.extractall(tmp_path / "site")
    assert (tmp_path / "site" / "pitsight_training" / "lidar" / "report.html").is_file()
    code = f"import pitsight; print(pitsight.__file__, len(pitsight.detect({str(scan)!r}).detections))"
    assert _python(code, cwd=tmp_path / "site").split() == [
        str(tmp_path / "site" / "pitsight" / "__init__.py"),
        str(len(pitsight.detect(scan).detections)),
    ]
