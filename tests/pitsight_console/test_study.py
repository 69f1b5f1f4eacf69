import csv

import pytest
import yaml

from pitsight.errors import InputError
from pitsight.evaluation import Evaluation
from pitsight_console.study.results import Run, Study

DESIGN = {
    "simulate": {"little": {"preset": "paper", "frames": 6, "seed": 905}},
    "train": "little",
    "test": ["little"],
    "seeds": [1, 2],
    "iou": 0.25,
    "settings": {
        "recipe": "pointpillars",
        "steps": 2,
        "widths": {"pillar": [4], "layers": [0, 0, 0], "filters": [4] * 3, "upsampled": [4] * 3},
    },
    "variants": {"plain": None},
}


def _run(variant, seed, test, score):
    rows = [
        {"label": "a", "difficulty": level, "bev_ap": score + 1, "ap_3d": score - 1}
        for level in ("easy", "all")
    ]
    fields = {"split": "test", "frames": 1, "seen_frames": 0, "iou": 0.7, "threshold": 0.5, "report": ""}
    return Run(
        variant=variant,
        seed=seed,
        evaluation=Evaluation(model="m:1", dataset=test, score=score, rows=rows, **fields),
    )


def test_the_table_has_spreads_and_rank_correlations_and_names_stay_text(tmp_path):
    means = {"=a|b": (10, 50), "$b": (20, 70), "c": (30, 60), "d": (40, 80)}
    runs = [
        _run(variant, seed, test, mean + seed)
        for variant, own in means.items()
        for test, mean in zip(("sim", "real"), own, strict=True)
        for seed in (-1, 1)
    ]
    study = Study(name="s", runs=runs, published={"$b": 3, "c": 2, "d": 1}, folder=tmp_path)
    assert study.table()[:2] == [
        ["variant", "test set", "score", "BEV easy", "3D easy"],
        ["=a|b", "sim", "10.0 ± 1.4", "11.0 ± 1.4", "9.0 ± 1.4"],
    ]
    assert [one.spearman for one in study.correlations()] == [0.8, -1, -0.5]
    study.write()
    assert "| =a\\|b | sim |" in (tmp_path / "table.md").read_text()
    assert list(csv.reader((tmp_path / "runs.csv").read_text().splitlines()))[1][0] == "'=a|b"
    assert (tmp_path / "plot.png").stat().st_size > 5000


@pytest.mark.system
def test_a_study_runs_as_jobs_and_a_second_call_does_only_what_is_new(workspace, cli, tmp_path):
    file = tmp_path / "tiny.yaml"
    file.write_text(yaml.safe_dump({**DESIGN, "seeds": [1]}))
    first = workspace.study(file, tmp_path / "out")
    file.write_text(yaml.safe_dump(DESIGN))
    status, out, _ = cli("study", file, "--out", tmp_path / "out")
    assert (status, "±" in out.splitlines()[1]) == (0, True)
    assert [job.step for job in workspace.jobs.all()] == ["simulate", "annotate", *["train", "evaluate"] * 2]
    assert workspace.study(file, tmp_path / "out").runs[0] == first.runs[0]


def test_a_mistake_in_the_last_variant_starts_no_training(workspace, tmp_path):
    (tmp_path / "s.yaml").write_text(
        yaml.safe_dump({**DESIGN, "variants": {"a": {}, "b": {"augment": {"flips": True}}}})
    )
    with pytest.raises(InputError, match="did you mean 'flip'"):
        workspace.study(tmp_path / "s.yaml", tmp_path / "out")
    assert "train" not in [job.step for job in workspace.jobs.all()]
