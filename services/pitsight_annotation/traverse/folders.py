"""Pictures sorted into folders named go and no_go, out and in."""

import hashlib
import io
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from PIL import Image

from pitsight.arrays import Array
from pitsight.camera.images import decode_reduced, read_bytes
from pitsight.catalog import Catalog
from pitsight.errors import InputError
from pitsight.items import Dataset, Split
from pitsight.jobs import JobContext, Plan, Step
from pitsight.jobs.requests import ImportSorted
from pitsight.parts import put_frames
from pitsight.settings import parse
from pitsight.store import Readable
from pitsight.traverse.dataset import CLASSES, GO, Frame, Label, picture_files, samples
from pitsight.traverse.packs import in_packs, put_pack
from pitsight_annotation import grouping
from pitsight_annotation.camera.archives import unpacked
from pitsight_annotation.camera.folders import distinct_names, files_in, pictures, split_of_folder
from pitsight_annotation.camera.likeness import SAME_VIEW, signature
from pitsight_annotation.importing import FolderSettings
from pitsight_annotation.splits import SplitSettings, split_sizes
from pitsight_annotation.traverse.folder_names import hints_at_no_go, label_named

TASK = "traverse"


def write(store: Readable, item: Dataset, folder: Path, final: Path) -> int:
    frames = samples(store, item)
    names = distinct_names([sample.frame.id for sample in frames])
    for sample, name, data in zip(frames, names, picture_files(store, frames), strict=True):
        kind = str(Image.open(io.BytesIO(data)).format).lower()
        (own := folder / sample.frame.split / sample.frame.label).mkdir(parents=True, exist_ok=True)
        (own / f"{name}.{'jpg' if kind in ('jpeg', 'mpo') else kind}").write_bytes(data)
    return len(frames)


class ImportPlan(Plan):
    request: ImportSorted
    settings: FolderSettings

    @property
    def task(self) -> str:
        return TASK


@dataclass(frozen=True)
class _Entry:
    path: Path
    label: Label
    split: Split | None


@dataclass(frozen=True)
class _Stored:
    site: int
    picture: int
    digest: str
    signature: Array


def _plan(catalog: Catalog, request: ImportSorted) -> ImportPlan:
    catalog.require_free(Dataset, request.name)
    return ImportPlan(request=request, settings=parse(FolderSettings, request.settings))


def _import(plan: ImportPlan, job: JobContext) -> Dataset:
    with unpacked(Path(plan.request.source)) as root, job.from_scratch():
        entries, strays = _entries(root, plan.settings.rename)
        stored = list(_stored(entries, job))
        dealt = _dealt(entries, stored, plan.settings.splits)
        sites: list[list[Frame]] = [[] for _ in range(stored[-1].site + 1)]
        names = distinct_names([entry.path.stem for entry in entries])
        for entry, one, name, (first, split) in zip(entries, stored, names, dealt, strict=True):
            if split:
                frame = Frame(
                    id=name, picture=one.picture, group=stored[first].digest, split=split, label=entry.label
                )
                sites[one.site].append(frame)
        for index, frames in enumerate(sites):
            put_frames(job.store, job.job.data, index, frames)
        frames = [frame for site in sites for frame in site]
        notes = []
        if strays:
            notes.append(f"Left out {len(strays)} pictures in no class's folder, such as {strays[0]}.")
        if gaps := len(entries) - len(frames):
            notes.append(f"Left out {gaps} pictures, as gaps between the splits of one long run.")
        dataset = Dataset(
            name=plan.request.name,
            task=TASK,
            classes=CLASSES,
            data=job.job.data,
            settings=plan.settings.model_dump(),
            recording=f"imported from {Path(plan.request.source).name}",
            sites=[f"part-{index}" for index in range(len(sites))],
            splits=split_sizes(frames),
            notes=notes,
        )
        return job.catalog.add(dataset)


def _entries(root: Path, rename: dict[str, str]) -> tuple[list[_Entry], list[Path]]:
    """The pictures that have a class, and those that have none."""
    entries, strays, folders = [], [], set()
    for path in pictures(files_in(root)):
        inside = path.relative_to(root)
        folders |= set(inside.parts[:-1])
        labels = {label for part in inside.parts[:-1] if (label := label_named(rename.get(part, part)))}
        if len(labels) > 1 or (labels == {GO} and any(map(hints_at_no_go, inside.parts[:-1]))):
            raise InputError(f"{inside} is in folders of both classes; move it into one.")
        if labels:
            entries.append(_Entry(path, labels.pop(), split_of_folder(path, root)))
        else:
            strays.append(inside)
    if unknown := sorted(rename.keys() - folders):
        raise InputError(f"There is no folder '{unknown[0]}' with pictures to rename.")
    if not entries:
        raise InputError(f"{root} has no pictures in folders named go and no_go, or free and blocked.")
    return entries, strays


def _stored(entries: list[_Entry], job: JobContext) -> Iterator[_Stored]:
    firsts: dict[str, _Entry] = {}
    read = ((number, entry, read_bytes(entry.path)) for number, entry in enumerate(entries, 1))
    for site, pack in enumerate(in_packs(read, lambda one: one[2])):
        put_pack(job.store, job.job.data, site, [data for _, _, data in pack])
        for place, (number, entry, data) in enumerate(pack):
            digest, image = (
                hashlib.sha256(data).hexdigest()[:12],
                decode_reduced(data, str(entry.path), 64)[0],
            )
            if (first := firsts.setdefault(digest, entry)).label != entry.label:
                raise InputError(
                    f"{first.path} and {entry.path} are one picture with two labels; remove one."
                )
            yield _Stored(site, place, digest, signature(image))
            job.report(number / len(entries), f"picture {number} of {len(entries)}")


def _dealt(
    entries: list[_Entry], stored: list[_Stored], shares: SplitSettings
) -> list[tuple[int, Split | None]]:
    """For each picture, the first of its group of near copies, and its split.

    Each class is dealt by itself, so that a handful of NO GO pictures reaches every split.
    """
    dealt: dict[int, tuple[int, Split | None]] = {}
    is_listed = any(entry.split in ("val", "test") for entry in entries)
    parts: dict[tuple[Label, Split | None], list[int]] = {}
    for index, entry in enumerate(entries):
        parts.setdefault((entry.label, (entry.split or "train") if is_listed else None), []).append(index)
    for (_, listed), own in parts.items():
        places = grouping.deal([stored[index].signature for index in own], SAME_VIEW, shares)
        dealt |= {
            index: (own[first], listed or split) for index, (first, split) in zip(own, places, strict=True)
        }
    return [dealt[index] for index in range(len(entries))]


IMPORT_SORTED = Step(ImportSorted, ImportPlan, _plan, _import)
