"""The commands that make something."""

import json
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, cast

import typer
from typer import Argument, Option

from pitsight_console.cli.output import (
    AsJson,
    pairs,
    print_dataset,
    print_export,
    print_table,
    watched_workspace,
)

if TYPE_CHECKING:
    from pitsight.evaluation import Evaluation

app = typer.Typer()

ConfigFile = Annotated[Path | None, Option("--config", help="A YAML file of settings; options win over it.")]
Seed = Annotated[int | None, Option(help="One seed gives one result.  [default: 0]")]
World = Annotated[str, Argument(help="The world: mine, harbour, ore, vineyard, warehouse or haul-road.")]
Frames = Annotated[
    int | None, Option(help="How many frames.  [default: 1000; 10000 for ore; 17200 for a robot]")
]
Preset = Annotated[
    str | None,
    Option(
        help="The mine: varied, near, paper or camera. The harbour: deck, bank or above. "
        "A robot's worlds: mixed, positive or negative.  "
        "[default: the first]"
    ),
]
Recipe = Annotated[
    str | None,
    Option(
        help="LiDAR: relief or pointpillars. Camera: yolov5n, s, m, l or x, or yolov5-mobilenet, "
        "which downloads a backbone. Shape: compact or zero123. Traverse: patches, gonet, or "
        "patches-imagenet, which downloads one.  [default: the first]"
    ),
]
Minutes = Annotated[float | None, Option(help="Optimise for this long.")]
Steps = Annotated[int | None, Option(help="Optimise for this many steps.  [default: the recipe's]")]
Iou = Annotated[
    float | None, Option(help="The overlap at which a box is right.  [default: 0.7, or 0.5 for a camera]")
]

COLUMNS = {
    "label": "class",
    "difficulty": "level",
    "objects": "objects",
    "bev_ap": "BEV AP",
    "ap_3d": "3D AP",
    "precision": "precision",
    "recall": "recall",
    "noticed": "noticed",
    "heading_error_deg": "heading deg",
    "ap50": "mAP@.5",
    "ap50_95": "mAP@.5:.95",
    "ap50_low": "mAP@.5 from",
    "ap50_high": "to",
    "wrong_percent": "wrong %",
    "view_change": "change of view",
    **{
        f"{key}{name}": f"{title}{name.upper()}"
        for key, title in (("", ""), ("rock_", "rock's "))
        for name in ("psnr", "ssim", "lpips")
    },
}
FINE = ("ssim", "lpips")


@app.command()
def demo() -> None:
    """Run the whole loop small, in under three minutes."""
    from pitsight_console.demo import run_demo

    with watched_workspace() as workspace:
        evaluation = run_demo(workspace)
    _print_evaluation(evaluation)


@app.command()
def simulate(
    world: World,
    name: Annotated[str, Option(help="The new recording's name.")],
    frames: Frames = None,
    seed: Seed = None,
    preset: Preset = None,
    config: ConfigFile = None,
    as_json: AsJson = False,
) -> None:
    """Record a simulated world."""
    with watched_workspace() as workspace:
        made = workspace.simulate(world, name, frames=frames, seed=seed, preset=preset, config=config)
    print(
        made.model_dump_json()
        if as_json
        else f"Recording {made.name}: {made.frames} frames of {len(made.sites)} sites."
    )


@app.command()
def annotate(
    recording: str,
    name: Annotated[str | None, Option(help="The new dataset's name.  [default: the recording's]")] = None,
    task: Annotated[
        str | None, Option(help="camera or lidar, for a recording with both.  [default: camera]")
    ] = None,
    config: ConfigFile = None,
    as_json: AsJson = False,
) -> None:
    """Label a recording from its poses, masks or odometry, making a dataset."""
    with watched_workspace() as workspace:
        made = workspace.annotate(recording, name=name, task=task, config=config)
    if as_json:
        print(made.model_dump_json())
    else:
        print_dataset(made)


@app.command()
def export(
    name: Annotated[
        str, Argument(help="A dataset; or a model for openpcdet, or a recording for mcap or images.")
    ],
    out: Annotated[Path, Option(help="A new or empty folder.")],
    layout: Annotated[
        str | None,
        Option(
            "--format",
            help="LiDAR: openpcdet or mcap. Camera: yolo, coco or images. Shape: blender. "
            "Traverse: folders.  "
            "[default: the first]",
        ),
    ] = None,
) -> None:
    """Write a dataset, recording or model in another tool's layout."""
    from pitsight_console.workspace import open_workspace

    print_export(open_workspace().export(name, out, format=layout))


@app.command()
def study(
    file: Annotated[Path, Argument(help="YAML with the variants, seeds and test sets.")],
    out: Annotated[Path | None, Option(help="For the table and plot.  [default: NAME-results]")] = None,
    iou: Annotated[float | None, Option(help="Score at this overlap instead of the file's.")] = None,
    as_json: AsJson = False,
) -> None:
    """Train and score variants × seeds × test sets. Run it again to resume."""
    with watched_workspace() as workspace:
        done = workspace.study(file, out, iou=iou)
    if as_json:
        correlations = [one.model_dump() for one in done.correlations()]
        print(json.dumps({**done.model_dump(mode="json"), "correlations": correlations}))
        return
    header, *rows = done.table()
    print_table(header, rows)
    print("\n".join([*done.summary(), f"The table and plot are in {done.folder}."]))


@app.command()
def train(
    datasets: list[str],
    name: Annotated[str, Option(help="The model's name; it gets the next version.")],
    base: Annotated[str | None, Option("--from", help="Fine-tune this model.")] = None,
    weights: Annotated[
        str | None, Option(help="Start from an Ultralytics .pt file, or from Zero123's folder or hub name.")
    ] = None,
    mix: Annotated[
        list[str] | None, Option(help="For a camera: NAME=3 draws that dataset's frames 3 times as often.")
    ] = None,
    recipe: Recipe = None,
    minutes: Minutes = None,
    steps: Steps = None,
    seed: Seed = None,
    config: ConfigFile = None,
    as_json: AsJson = False,
) -> None:
    """Train a model. Run it again to resume after an interruption."""
    with watched_workspace() as workspace:
        made = workspace.train(
            *datasets,
            name=name,
            base=base,
            weights=weights,
            mix=cast("dict[str, float]", pairs("--mix", "NAME=3", mix)) or None,
            recipe=recipe,
            minutes=minutes,
            steps=steps,
            seed=seed,
            config=config,
        )
    summary = f"Model {made.reference}: {made.lineage.steps} steps in {made.lineage.minutes} minutes"
    print(
        made.model_dump_json()
        if as_json
        else f"{summary}{f', threshold {made.threshold}' * (made.task != 'shape')}."
    )


@app.command()
def evaluate(
    model: str,
    dataset: str,
    split: Annotated[
        str | None, Option(help="train, val, test or all.  [default: test, or all without one]")
    ] = None,
    iou: Iou = None,
    lpips: Annotated[
        bool, Option("--lpips", help="For shapes: measure LPIPS, which downloads VGG-16.")
    ] = False,
    posing: Annotated[
        bool, Option("--posing", help="For shapes: count the views that features can pose.")
    ] = False,
    as_json: AsJson = False,
) -> None:
    """Score a model on a dataset, and write an HTML report."""
    with watched_workspace() as workspace:
        asked = {name: True for name, is_set in (("lpips", lpips), ("posing", posing)) if is_set}
        evaluation = workspace.evaluate(model, dataset, split=split, iou=iou, **asked)
    _print_evaluation(evaluation, as_json)


@app.command()
def pipeline(
    world: World,
    name: Annotated[str, Option(help="For the recording, the dataset and the model.")],
    frames: Frames = None,
    seed: Seed = None,
    preset: Preset = None,
    recipe: Recipe = None,
    minutes: Minutes = None,
    steps: Steps = None,
    iou: Iou = None,
    config: Annotated[
        Path | None, Option(help="The world's YAML, perhaps with the sections annotate and train.")
    ] = None,
    as_json: AsJson = False,
) -> None:
    """Simulate, annotate, train and evaluate in one request. Run it again to resume."""
    with watched_workspace() as workspace:
        evaluation = workspace.pipeline(
            world,
            name,
            frames=frames,
            seed=seed,
            preset=preset,
            recipe=recipe,
            minutes=minutes,
            steps=steps,
            iou=iou,
            config=config,
        )
    _print_evaluation(evaluation, as_json)


def _print_evaluation(evaluation: "Evaluation", as_json: bool = False) -> None:
    if as_json:
        print(evaluation.model_dump_json())
        return
    print(
        f"{evaluation.model} on {evaluation.dataset} ({evaluation.split}, {evaluation.frames} frames)"
        + f", IoU {evaluation.iou}" * bool(evaluation.iou)
        + f", threshold {evaluation.threshold}" * bool(evaluation.threshold)
    )
    if evaluation.seen_frames:
        print(f"Left out {evaluation.seen_frames} frames from sites that the model was trained or tuned on.")
    if evaluation.not_looked_for:
        print(f"The model does not look for {', '.join(evaluation.not_looked_for)}, which therefore score 0.")
    rows = (
        [
            round(value, 3 if key.endswith(FINE) else 1) if isinstance(value, float) else value
            for key, value in row.items()
        ]
        for row in evaluation.rows
    )
    print_table([COLUMNS.get(key, key) for key in evaluation.rows[0]], rows)
    print("\n".join([*evaluation.notes, f"Report: {evaluation.report}"]))
