"""A dataset's frames with their labels. A page reads one part of it, however many there are."""

from collections import Counter
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import partial

import numpy as np

from pitsight.camera import dataset as pictures
from pitsight.camera.images import shown
from pitsight.items import Dataset
from pitsight.lidar import dataset as clouds
from pitsight.shape import rocks
from pitsight.shape.shots import SIZE
from pitsight.store import Readable
from pitsight.traverse import dataset as ways
from pitsight_console.dashboard.scenes import BOX_HEADER, PIXEL_HEADER, Mark, Picture, Scene, cloud_view

VIEW_ROWS, VIEW_COLUMNS = 3, 6


@dataclass(frozen=True)
class Labelled:
    id: str
    split: str
    summary: str
    scene: Callable[[], Scene]


def frames_of_part(store: Readable, dataset: Dataset, part: int) -> list[Labelled]:
    return {"lidar": _clouds, "camera": _pictures, "shape": _rocks, "traverse": _ways}[dataset.task](
        store, dataset, part
    )


def _counted(labels: Iterable[str]) -> str:
    return ", ".join(f"{count} {label}" for label, count in Counter(labels).most_common()) or "no objects"


def _clouds(store: Readable, dataset: Dataset, part: int) -> list[Labelled]:
    files = clouds.DatasetFiles(store, dataset.data)

    def scene(frame: clouds.Frame) -> Scene:
        marks = [Mark.of(one.box, one.label, dataset.classes) for one in frame.objects]
        rows = [
            [one.label, one.difficulty or "not scored", one.points, *(f"{value:.2f}" for value in one.box)]
            for one in frame.objects
        ]
        return Scene(
            cloud_view(files.rows(frame), marks),
            header=("class", "difficulty", "points", *BOX_HEADER),
            rows=rows,
        )

    return [
        Labelled(frame.id, frame.split, _counted(one.label for one in frame.objects), partial(scene, frame))
        for frame in files.site(part)
    ]


def _pictures(store: Readable, dataset: Dataset, part: int) -> list[Labelled]:
    files = pictures.DatasetFiles(store, dataset.data)

    def scene(frame: pictures.Frame) -> Scene:
        marks = [Mark.of(one.box, one.label, dataset.classes) for one in frame.objects]
        return Scene(
            picture=Picture.of(*shown(store.get(files.image_key(frame))), marks),
            notes=[", ".join(filter(None, [frame.weather, frame.time, f"{frame.width} × {frame.height}"]))],
            header=("class", "visible", *PIXEL_HEADER),
            rows=[[one.label, one.visible, *map(round, one.box)] for one in frame.objects],
        )

    return [
        Labelled(frame.id, frame.split, _counted(one.label for one in frame.objects), partial(scene, frame))
        for frame in files.site(part)
    ]


def _rocks(store: Readable, dataset: Dataset, part: int) -> list[Labelled]:
    files = rocks.RockFiles(store, dataset.data)
    rock = files.rock(part)

    def scene() -> Scene:
        views = rocks.Sample(rock, files, part).views()
        chosen = np.linspace(0, len(views) - 1, VIEW_ROWS * VIEW_COLUMNS).astype(int).reshape(VIEW_ROWS, -1)
        sheet = np.vstack(
            [np.hstack([views[at].shot().resized(SIZE).on_white() for at in row]) for row in chosen]
        )
        return Scene(
            picture=Picture.of((255 * sheet.clip(0, 1)).astype(np.uint8)),
            header=("measure", "in metres"),
            rows=list(rock.measures.model_dump().items()) if rock.measures else [],
        )

    return [Labelled(rock.group, rock.split, f"{rock.kind}, {len(rock.poses)} views", scene)]


def _ways(store: Readable, dataset: Dataset, part: int) -> list[Labelled]:
    def verdict(sample: ways.Sample) -> str:
        return "NO GO" if sample.is_blocked else "GO"

    def scene(sample: ways.Sample) -> Scene:
        stop_m = sample.frame.stop_m
        return Scene(
            picture=Picture.of(shown(next(ways.picture_files(store, [sample])))[0]),
            headline=verdict(sample),
            tone="bad" if sample.is_blocked else "good",
            notes=[] if stop_m is None else [f"The robot was stopped after {stop_m:.2f} m."],
        )

    return [
        Labelled(sample.frame.id, sample.frame.split, verdict(sample), partial(scene, sample))
        for sample in ways.site_samples(store, dataset, part)
    ]
