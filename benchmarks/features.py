"""Each feature as a call, as a command and as its peer, on a usual input and on one ten times the size."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cache, partial
from itertools import count
from pathlib import Path
from typing import Any

import numpy as np

from benchmarks import peers
from pitsight.camera import dataset as pictures
from pitsight.camera.images import load_image, resized, to_jpeg
from pitsight.catalog import DEFAULT_CLOUD_MODELS, DEFAULT_TRAVERSE_MODELS
from pitsight.lidar import dataset as clouds
from pitsight.lidar.predictor import load_cloud
from pitsight.traverse import dataset as ways
from pitsight_console import Workspace
from pitsight_console.workspace import Commands

SIZES = 1, 10
WORLDS = {
    "mine": ("mine-lidar", 20, 4, {"frames_per_site": 6}),
    "harbour": ("harbour-camera", 12, 2, {"frames_per_site": 4, "camera": {"width": 640, "height": 360}}),
    "ore": ("ore-shape", 40, 4, {"views": 4}),
    "warehouse": ("warehouse-traverse", 100, 0, {"frames_per_site": 30, "blocked_runs": 0.8}),
}
"""For each its starter, the usual frames and steps, and its settings."""
SCALE = 0.01

_numbers = count()


def new_name() -> str:
    return f"timed-{next(_numbers)}"


@dataclass(frozen=True)
class Case:
    title: str
    size: str
    prepared: Callable[[Commands], Callable[[], object]]
    """Loads what can be loaded once, and gives the call."""
    words: Callable[[], Sequence[object]] | None
    peer: Callable[[], Callable[[], object]] | None = None
    repeats: int = 1


def predictions(workspace: Workspace, folder: Path, seed: int) -> Iterator[Case]:
    def made(world: str, frames: int, **config: Any) -> Any:
        name = workspace.simulate(world, new_name(), frames=frames, seed=seed, config=config).name
        return workspace.annotate(name)

    def photo(image: Any, width: int, height: int, size: int) -> tuple[Path, str]:
        sides = round(width * size**0.5), round(height * size**0.5)
        (path := folder / f"{new_name()}.jpg").write_bytes(to_jpeg(resized(load_image(image), *sides)))
        return path, "{} × {}".format(*sides)

    pit = made("mine", 30, frames_per_site=3)
    scans = [one.points() for one in clouds.samples(workspace.store, pit)][::3]
    boats = next(iter(pictures.samples(workspace.store, made("harbour", 1)))).image_bytes()
    (way,) = ways.picture_files(workspace.store, ways.samples(workspace.store, made("warehouse", 20))[:1])
    poses = next(
        workspace.export(made("ore", 30, views=10).name, folder / "rock").folder.rglob("trans*.json")
    )
    rocks = sorted(poses.parent.glob("*.png"))
    pillars = cache(partial(peers.eager_pointpillars, workspace, pit.name))

    for size in SIZES:
        shifts = 500.0 * np.array([(index % 4, index // 4, 0) for index in range(size)])
        points = np.concatenate([scan + shift for scan, shift in zip(scans, shifts, strict=False)])
        np.save(folder / f"{size}.npy", points.astype(np.float32))
        np.savetxt(folder / f"{size}.csv", points, "%.3f", ",", header="x,y,z", comments="")
        for ending, read in (("npy", np.load), ("csv", partial(np.loadtxt, delimiter=",", skiprows=1))):
            yield _on_cloud(folder / f"{size}.{ending}", len(points), read, pillars)
        yield _with_both_starters(folder / f"{size}.npy", len(points))
        yield _on_picture(*photo(boats, 1920, 1080, size), workspace)
        yield _on_way(*photo(way, 640, 480, size))
        yield from _on_rock(*photo(rocks[0], 1024, 1024, size))
        yield _on_posed_rock(poses, rocks[:size])


def _searching(path: Path, models: Sequence[str], workspace: Commands) -> Callable[[], object]:
    detector = workspace.detector(models, None)
    return lambda: detector(load_cloud(path), None)


def _with_both_starters(path: Path, points: int) -> Case:
    prepared = partial(_searching, path, DEFAULT_CLOUD_MODELS)
    return Case("detect, both starters", f"{points:,} points", prepared, lambda: ["detect", path], repeats=5)


def _on_cloud(path: Path, points: int, read: Callable[[Path], Any], pillars: Callable[[], Any]) -> Case:
    return Case(
        f"detect, {path.suffix[1:].upper()}",
        f"{points:,} points",
        partial(_searching, path, ["mine-lidar"]),
        lambda: ["detect", path, "--model", "mine-lidar"],
        lambda: lambda: pillars().detect(read(path)),
        repeats=5,
    )


def _on_picture(path: Path, size: str, local: Workspace) -> Case:
    model = "harbour-camera"
    return Case(
        "detect, JPEG",
        size,
        lambda workspace: partial(workspace.picture_detector([model], None), path),
        lambda: ["detect", path, "--model", model],
        lambda: partial(
            peers.ultralytics_of(local, ours := local.load_model(model)), path, ours.model.threshold
        ),
        repeats=15,
    )


def _on_way(path: Path, size: str) -> Case:
    return Case(
        "traverse, both starters",
        size,
        lambda workspace: partial(workspace.traverser(DEFAULT_TRAVERSE_MODELS), path),
        lambda: ["traverse", path],
        lambda: partial(peers.eager_gonet(), path),
        repeats=15,
    )


def _on_rock(path: Path, size: str) -> Iterator[Case]:
    yield Case(
        "shape, a new view",
        size,
        lambda on: partial(on.rock_reader().views, path, [(40, 20)]),
        None,
        repeats=9,
    )
    yield Case(
        "shape",
        size,
        lambda workspace: partial(workspace.rock_reader().measure, path, metres_per_pixel=SCALE),
        lambda: ["shape", path, "--metres-per-pixel", SCALE],
        repeats=9,
    )


def _on_posed_rock(poses: Path, images: list[Path]) -> Case:
    return Case(
        "shape, a mesh",
        f"{len(images)} of 10 views",
        lambda workspace: lambda: workspace.reconstruct(images, poses.parent / new_name(), poses=poses),
        lambda: ["shape", *images, "--poses", poses, "--out", poses.parent / new_name()],
    )


def steps(world: str, size: int, folder: Path, seed: int) -> Iterator[Case]:
    """Each works on what the one before made."""
    starter, frames, usual_steps, settings = WORLDS[world]
    name, frames, length = f"{world}-{size}", frames * size, usual_steps * size or None
    (config := folder / f"{world}.yaml").write_text(str(settings))
    (exported := folder / name).mkdir()

    def case(step: str, call: Callable[[Commands], object], words: Callable[[], list[object]]) -> Case:
        extent = f"{length} steps" if step == "train" and length else f"{frames:,} frames"
        return Case(
            f"{step}, {world}", extent, lambda workspace: partial(call, workspace), lambda: [step, *words()]
        )

    yield case(
        "simulate",
        lambda on: on.simulate(world, name, frames=frames, seed=seed, config=config),
        lambda: [world, "--name", name, "--frames", frames, "--seed", seed, "--config", config],
    )
    yield case("annotate", lambda on: on.annotate(name), lambda: [name])
    yield case(
        "train",
        lambda on: on.train(name, name=new_name(), steps=length),
        lambda: [name, "--name", new_name(), *(["--steps", length] if length else [])],
    )
    yield case(
        "evaluate",
        lambda on: on.evaluate(starter, name, split="all"),
        lambda: [starter, name, "--split", "all"],
    )
    yield case(
        "export",
        lambda on: on.export(name, exported / new_name()),
        lambda: [name, "--out", exported / "kept"],
    )
    yield case(
        "import",
        lambda on: on.import_data(exported / "kept", new_name()),
        lambda: [exported / "kept", "--name", new_name()],
    )
