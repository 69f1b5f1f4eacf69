"""The `shape` command."""

import re
from collections.abc import Callable, Iterator
from functools import cache, partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer
from typer import Argument, Option

from pitsight.errors import InputError
from pitsight_console.cli.failures import Failures
from pitsight_console.cli.output import AsJson, print_table, watched_workspace

if TYPE_CHECKING:
    from pitsight.shape.answers import RockAnswer
    from pitsight_console.workspace import Commands

app = typer.Typer()


@app.command()
def shape(
    images: Annotated[
        list[str] | None, Argument(help="Each a rock of its own; or a transforms.json, or its folder.")
    ] = None,
    metres_per_pixel: Annotated[float | None, Option(help="The scale, at the rock's middle.")] = None,
    range_m: Annotated[
        float | None, Option("--range-m", "--range", help="Instead: the distance to its surface,")
    ] = None,
    focal_px: Annotated[float | None, Option(help="with the focal length in pixels.")] = None,
    metres_per_unit: Annotated[
        float | None, Option(help="Instead, with poses: the length of their unit.")
    ] = None,
    scale_error: Annotated[
        float | None, Option(help="How far the scale may be off, such as 0.03.  [default: 0]")
    ] = None,
    density: Annotated[float | None, Option(help="In kg/m³, for the mass.")] = None,
    limit: Annotated[
        list[str] | None,
        Option(
            "--limit",
            "--oversize",
            help="The longest that fits, in m; or breadth=, thickness=, volume=, mass=. May be repeated.",
        ),
    ] = None,
    mask: Annotated[
        Path | None, Option(help="White where the rock is; or a folder of masks, named as the pictures.")
    ] = None,
    box: Annotated[str | None, Option(help="Round the rock: LEFT,TOP,RIGHT,BOTTOM in pixels.")] = None,
    poses: Annotated[
        Path | None, Option(help="A transforms.json that ties the pictures together as one rock.")
    ] = None,
    elevation_deg: Annotated[
        float | None, Option(help="How steeply the camera looks down.  [default: 30]")
    ] = None,
    model: Annotated[str, Option(help="NAME or NAME:3.")] = "ore-shape",
    out: Annotated[Path | None, Option(help="Make the mesh, in this new or empty folder.")] = None,
    as_json: AsJson = False,
) -> None:
    """Measure rocks, and with --out make meshes. A bad file sets the exit status, and stops no other."""
    from pitsight.settings import parse, read_config
    from pitsight.shape.questions import Question

    question = read_config(
        None,
        metres_per_pixel=metres_per_pixel,
        range_m=range_m,
        focal_px=focal_px,
        metres_per_unit=metres_per_unit,
        scale_error=scale_error,
        density_kg_m3=density,
        limits=_limits(limit or []),
        elevation_deg=elevation_deg,
    )
    parse(Question, question)
    if not (images or poses):
        raise InputError("Name a picture of a rock, or a transforms.json.")
    failures = Failures()
    with watched_workspace() as workspace:
        for name, work in _rocks(workspace, images or [], poses, mask, model, out):
            with failures.of(name):
                answer = work(box=_box(box), **question)
                print(answer.model_dump_json(), flush=True) if as_json else _print_answer(answer)
    failures.exit()


def _rocks(
    workspace: "Commands",
    images: list[str],
    poses: Path | None,
    mask: Path | None,
    model: str,
    out: Path | None,
) -> Iterator[tuple[str, Callable[..., "RockAnswer"]]]:
    from pitsight.shape.blender import FILE_NAME
    from pitsight_console.folders import require_empty

    if out:
        require_empty(out)
    if poses:
        yield str(poses), partial(workspace.reconstruct, images, out, poses=poses, mask=mask, model=model)
        return
    if mask and not mask.is_dir() and len(images) > 1:
        raise InputError(
            "One mask is for one picture; for several, give a folder of masks named as they are."
        )
    reader = cache(lambda: workspace.rock_reader(model))

    def work(name: str, folder: Path | None, **asked: Any) -> "RockAnswer":
        if Path(name, FILE_NAME).is_file():
            name = str(Path(name, FILE_NAME))
        if name.lower().endswith(".json"):
            return workspace.reconstruct((), folder, poses=name, mask=mask, model=model, **asked)
        if folder:
            return workspace.reconstruct(name, folder, mask=_mask_of(name, mask), model=model, **asked)
        return reader().measure(name, mask=_mask_of(name, mask), **asked)

    stems = [Path(name).stem for name in images]
    are_distinct = len({stem.lower() for stem in stems if stem.strip(".")}) == len(stems)
    for number, (name, stem) in enumerate(zip(images, stems, strict=True), 1):
        own = stem if are_distinct else f"{number}-{stem}"
        yield name, partial(work, name, out and (out / own if len(images) > 1 else out))


def _mask_of(image: str, mask: Path | None) -> Path | None:
    if not (mask and mask.is_dir()):
        return mask
    found = [file for file in mask.iterdir() if Path(image).stem.lower() == file.stem.lower()]
    if len(found) != 1:
        raise InputError(f"{mask} has {len(found) or 'no'} masks named as {Path(image).name}.")
    return found[0]


def _limits(given: list[str]) -> dict[str, str]:
    parts = [one.rpartition("=") for one in given]
    limits = {name.strip().lower() or "length": value.strip() for name, _, value in parts}
    if len(limits) < len(given):
        raise InputError("Give each measure one limit, as in --limit 1.2 --limit breadth=0.9.")
    return limits


def _box(text: str | None) -> tuple[float, ...] | None:
    if text is None:
        return None
    try:
        left, top, right, bottom = map(float, re.split(r"[\s,;]+", text.strip(" []()")))
    except ValueError:
        raise InputError(f"Give --box as LEFT,TOP,RIGHT,BOTTOM, not '{text[:80]}'.") from None
    return left, top, right, bottom


def _print_answer(answer: "RockAnswer") -> None:
    seen = (
        f"{answer.pictures} pictures"
        if answer.pictures > 1
        else f"at {', '.join(f'{side:.0f}' for side in answer.box)}"
    )
    print(f"{answer.source}: one rock, {seen} (outline: {answer.outline}), by {answer.model}")
    print_table(["measure", "estimate", "90 % from", "to"], answer.table())
    for line in (
        *(one.sentence() for one in answer.limits),
        *answer.notes,
        *(f"Wrote {file}" for file in answer.files),
    ):
        print(line)
