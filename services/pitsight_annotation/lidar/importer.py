"""The step that imports a labelled folder. It runs where the files are, never on a server."""

from dataclasses import dataclass, replace
from itertools import groupby
from pathlib import Path

import numpy as np

from pitsight.arrays import Floats, Ints, to_npy
from pitsight.catalog import Catalog
from pitsight.errors import InputError
from pitsight.formats.clouds import read_cloud
from pitsight.geometry.transforms import wrap_angle
from pitsight.items import Dataset, Split
from pitsight.jobs import JobContext, Plan, Step
from pitsight.jobs.context import in_threads
from pitsight.jobs.requests import ImportDataset
from pitsight.lidar.dataset import DatasetFiles, Frame
from pitsight.parts import put_frames
from pitsight.settings import choose, parse
from pitsight.store import Store, digest
from pitsight_annotation import grouping
from pitsight_annotation.importing import FRAMES_PER_FILE, FolderSettings
from pitsight_annotation.lidar import conventions, places
from pitsight_annotation.lidar.frames import Box, labelled
from pitsight_annotation.lidar.label_files import Calibration, read_boxes
from pitsight_annotation.lidar.layouts import FrameFiles, Layout, find_layout
from pitsight_annotation.splits import SplitSettings, split_sizes

MOST_CLASSES = 200
CHECKED_FRAMES, CHECKED_BOXES_PER_FRAME = 100, 20


class ImportSettings(FolderSettings):
    conventions: list[str] = []


class ImportPlan(Plan):
    request: ImportDataset
    settings: ImportSettings

    @property
    def task(self) -> str:
        return "lidar"


@dataclass(frozen=True)
class _Stored:
    frame: Frame
    signature: Ints
    checked: list[tuple[Floats, Floats]]
    """Boxes, each with how it fits its points."""


def _plan(catalog: Catalog, request: ImportDataset) -> ImportPlan:
    catalog.require_free(Dataset, request.name)
    settings = parse(ImportSettings, request.settings)
    for name in settings.conventions:
        choose("convention", name, conventions.CONVENTIONS)
    return ImportPlan(request=request, settings=settings)


def _import(plan: ImportPlan, job: JobContext) -> Dataset:
    root, settings, target = Path(plan.request.source), plan.settings, DatasetFiles(job.store, job.job.data)
    with job.from_scratch():
        layout = find_layout(root)
        boxes = _boxes(layout, settings)
        classes = sorted({box.label for own in boxes for box in own})
        if not 0 < len(classes) <= MOST_CLASSES:
            raise InputError(
                f"The labels in {root} name {len(classes)} classes; a dataset has 1 to {MOST_CLASSES}."
            )

        def store(index: int) -> _Stored:
            is_checked = index % (len(boxes) // CHECKED_FRAMES + 1) == 0
            return _store_frame(layout.frames[index], boxes[index], classes, target, is_checked)

        stored = []
        with in_threads(store, range(len(boxes))) as done:
            for one in done:
                stored.append(one)
                job.report(len(stored) / len(boxes), f"frame {len(stored)} of {len(boxes)}")
        frames = _split(layout, stored, settings.splits, target)
        sites = [
            list(own) for _, own in groupby(enumerate(frames), lambda entry: entry[0] // FRAMES_PER_FILE)
        ]
        for index, site in enumerate(sites):
            put_frames(job.store, job.job.data, index, [frame for _, frame in site])
        dataset = Dataset(
            name=plan.request.name,
            task="lidar",
            classes=classes,
            data=job.job.data,
            settings=settings.model_dump(mode="json"),
            recording=f"imported from {root.name}",
            sites=[site[0][1].group for site in sites],
            splits=split_sizes(frames),
            notes=_notes(layout, stored, len(frames)),
        )
        return job.catalog.add(dataset)


def _boxes(layout: Layout, settings: ImportSettings) -> list[list[Box]]:
    given = [read_boxes(files) for files in layout.frames]
    settings.require_renamable(sorted({box.label for own in given for box in own}))

    def ours(box: Box) -> Box:
        values = conventions.mended(box.values, [name.lower() for name in settings.conventions])
        return replace(box, label=settings.rename.get(box.label, box.label), values=values)

    return [list(map(ours, own)) for own in given]


def _store_frame(
    files: FrameFiles, boxes: list[Box], classes: list[str], target: DatasetFiles[Store], is_checked: bool
) -> _Stored:
    rows = read_cloud(files.cloud).rows()
    if files.calibration:
        rows = rows[Calibration.read(files.calibration).sees(rows[:, :3])]
    points = np.ascontiguousarray(rows[:, :3])
    checked = [
        (box.values, conventions.fits(points, box.values))
        for box in boxes[: is_checked * CHECKED_BOXES_PER_FRAME]
    ]
    boxes = [replace(box, values=np.append(box.values[:6], wrap_angle(box.values[6]))) for box in boxes]
    objects, point_classes, crops = labelled(points, boxes, classes, None)
    frame = Frame(id=files.id, group="", split="train", objects=objects)
    target.store.put(target.points_key(frame.id), to_npy(rows))
    target.put_labels(frame, point_classes, crops)
    return _Stored(frame, places.signature(points), checked)


def _split(
    layout: Layout, stored: list[_Stored], shares: SplitSettings, target: DatasetFiles[Store]
) -> list[Frame]:
    """A group is named after its first frame's content, so that it is known again in another import."""
    dealt: list[tuple[int, Split | None]]
    if any(files.split for files in layout.frames):
        firsts = {files.split: index for index, files in reversed(list(enumerate(layout.frames)))}
        dealt = [(firsts[files.split], files.split or "train") for files in layout.frames]
    else:
        dealt = grouping.deal([one.signature for one in stored], places.SAME_PLACE, shares)
    frames = []
    for one, (first, split) in zip(stored, dealt, strict=True):
        if split:
            group = digest(str(stored[first].signature.tolist()), stored[first].frame.id)[:10]
            frames.append(one.frame.model_copy(update={"group": group, "split": split}))
        else:
            target.delete(one.frame)
    return frames


def _notes(layout: Layout, stored: list[_Stored], kept: int) -> list[str]:
    checked = [entry for one in stored for entry in one.checked]
    notes = conventions.doubts(
        np.array([box for box, _ in checked]), np.array([counts for _, counts in checked])
    )
    unlisted = sum(not files.split for files in layout.frames)
    facts = [
        (
            any(files.calibration for files in layout.frames),
            "KITTI labels only what its camera sees, so only those points are kept.",
        ),
        (layout.unlabelled, f"Left out {layout.unlabelled} clouds that have no label file."),
        (0 < unlisted < len(stored), f"{unlisted} frames are in no list of ImageSets, and go to training."),
        (
            len(stored) - kept,
            f"Left out {len(stored) - kept} frames, as gaps between the splits of one long run.",
        ),
    ]
    return notes + [sentence for applies, sentence in facts if applies]


IMPORT_DATASET = Step(ImportDataset, ImportPlan, _plan, _import)
