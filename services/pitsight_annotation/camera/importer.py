"""The step that imports labelled pictures. It runs where the files are, and only reads them."""

import hashlib
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from pitsight.arrays import Array
from pitsight.camera.dataset import DatasetFiles, Frame
from pitsight.camera.images import decode_reduced, orientation_of, read_bytes
from pitsight.catalog import Catalog
from pitsight.errors import InputError
from pitsight.items import Dataset, Split, checked_label
from pitsight.jobs import JobContext, Plan, Step
from pitsight.jobs.context import in_threads
from pitsight.jobs.requests import ImportPictures
from pitsight.parts import put_frames
from pitsight.settings import parse
from pitsight.store import Store
from pitsight_annotation import grouping
from pitsight_annotation.camera import coco, mask_folders, yolo
from pitsight_annotation.camera.archives import unpacked
from pitsight_annotation.camera.colours import read_palette
from pitsight_annotation.camera.folders import Entry, Listing, Shape, distinct_names, files_in, pictures
from pitsight_annotation.camera.likeness import SAME_VIEW, signature
from pitsight_annotation.importing import FRAMES_PER_FILE, FolderSettings
from pitsight_annotation.splits import SplitSettings, split_sizes


class ImportSettings(FolderSettings):
    colours: str | None = None


class ImportPlan(Plan):
    request: ImportPictures
    settings: ImportSettings

    @property
    def task(self) -> str:
        return "camera"


@dataclass(frozen=True)
class _Stored:
    frame: Frame
    """Its group is still its content's digest."""
    signature: Array
    empty_boxes: int


def _plan(catalog: Catalog, request: ImportPictures) -> ImportPlan:
    catalog.require_free(Dataset, request.name)
    return ImportPlan(request=request, settings=parse(ImportSettings, request.settings))


def _import(plan: ImportPlan, job: JobContext) -> Dataset:
    source, settings, target = Path(plan.request.source), plan.settings, DatasetFiles(job.store, job.job.data)
    with job.from_scratch(), unpacked(source) as path:
        listing = _listing(path, settings)
        settings.require_renamable(listing.classes)
        classes = list(
            dict.fromkeys(checked_label(settings.rename.get(label, label)) for label in listing.classes)
        )
        ids, stored = distinct_names([entry.image.stem for entry in listing.entries]), []
        with in_threads(
            lambda at: _store(listing.entries[at], at, ids[at], settings, target), range(len(ids))
        ) as done:
            for one in done:
                stored.append(one)
                job.report(len(stored) / len(ids), f"picture {len(stored)} of {len(ids)}")
        if not any(one.frame.objects for one in stored):
            reason = (
                f"No mask has a colour of {settings.colours}"
                if settings.colours
                else f"The labels in {source} hold no box"
            )
            raise InputError(f"{reason}, so there is nothing to import.")
        frames = _split(listing.entries, stored, settings.splits, target)
        starts = range(0, len(frames), FRAMES_PER_FILE)
        for index, start in enumerate(starts):
            put_frames(job.store, job.job.data, index, frames[start : start + FRAMES_PER_FILE])
        dataset = Dataset(
            name=plan.request.name,
            task="camera",
            classes=classes,
            data=job.job.data,
            settings={
                **settings.model_dump(mode="json"),
                "colours": settings.colours and Path(settings.colours).name,
            },
            recording=f"imported from {source.name}",
            sites=[frames[start].group for start in starts],
            splits=split_sizes(frames),
            notes=[*listing.notes, *_notes(stored, frames)],
        )
        return job.catalog.add(dataset)


def _listing(path: Path, settings: ImportSettings) -> Listing:
    root = path if path.is_dir() else path.parents[path.parent.name.lower() in ("annotations", "labels")]
    files = files_in(root)
    if not pictures(files):
        raise InputError(f"{root} holds no pictures; in CVAT, export with 'Save images'.")
    if settings.colours:
        return mask_folders.read(root, files, read_palette(Path(settings.colours)))
    sources = coco.label_files(files) if path.is_dir() else [path] * (path.suffix.lower() == ".json")
    return (
        coco.read(root, files, sources)
        if sources
        else yolo.read(root, files, None if path.is_dir() else path)
    )


def _store(
    entry: Entry, index: int, name: str, settings: ImportSettings, target: DatasetFiles[Store]
) -> _Stored:
    data = read_bytes(entry.image)
    image, (width, height) = decode_reduced(data, str(entry.image), 64)
    given, objects = entry.objects(Shape(width, height, orientation_of(data))), []
    for item in given:
        box = np.clip(item.box, 0, (width, height) * 2).round(3)
        if (box[2:] > box[:2]).all():
            objects.append(
                item.model_copy(
                    update={"box": tuple(box.tolist()), "label": settings.rename.get(item.label, item.label)}
                )
            )
    frame = Frame(
        id=name,
        file=f"{index:06d}{entry.image.suffix.lower()}",
        group=hashlib.sha256(data).hexdigest()[:12],
        split="train",
        width=width,
        height=height,
        weather=entry.weather[:40],
        time=entry.time[:40],
        objects=objects,
    )
    target.store.put(target.image_key(frame), data)
    return _Stored(frame, signature(image), len(given) - len(objects))


def _split(
    entries: list[Entry], stored: list[_Stored], shares: SplitSettings, target: DatasetFiles[Store]
) -> list[Frame]:
    """A group is named after its first picture's content, so that it is known again in another import."""
    firsts: dict[str, int] = {}
    # Roboflow names the altered copies of one original NAME.rf.HASH.
    originals = [
        firsts.setdefault(
            entry.image.name.partition(".rf.")[0] if ".rf." in entry.image.name else one.frame.group, index
        )
        for index, (entry, one) in enumerate(zip(entries, stored, strict=True))
    ]
    dealt: list[tuple[int, Split | None]]
    if len({entry.split for entry in entries} - {None}) > 1 or any(
        entry.split in ("val", "test") for entry in entries
    ):
        dealt = [(first, entry.split or "train") for first, entry in zip(originals, entries, strict=True)]
    else:
        distinct = list(firsts.values())
        by_original = dict(
            zip(
                distinct,
                grouping.deal([stored[index].signature for index in distinct], SAME_VIEW, shares),
                strict=True,
            )
        )
        dealt = [(distinct[by_original[first][0]], by_original[first][1]) for first in originals]
    frames = []
    for one, (first, split) in zip(stored, dealt, strict=True):
        if split:
            frames.append(one.frame.model_copy(update={"group": stored[first].frame.group, "split": split}))
        else:
            target.store.delete(target.image_key(one.frame))
    return frames


def _notes(stored: list[_Stored], frames: list[Frame]) -> list[str]:
    empty, gaps = sum(one.empty_boxes for one in stored), len(stored) - len(frames)
    trained = {frame.group for frame in frames if frame.split == "train"}
    leaked = sum(frame.split != "train" and frame.group in trained for frame in frames)
    facts = [
        (empty, f"Left out {empty} boxes that have no area inside their pictures."),
        (
            leaked,
            f"{leaked} pictures outside the training split are copies of ones in it, and will not be scored.",
        ),
        (
            gaps,
            f"Left out {gaps} pictures, as gaps between the splits of one long run.",
        ),
    ]
    return [sentence for applies, sentence in facts if applies]


IMPORT_PICTURES = Step(ImportPictures, ImportPlan, _plan, _import)
