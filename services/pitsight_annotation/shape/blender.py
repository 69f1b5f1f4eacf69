"""Rocks as folders of pictures with a transforms.json, out and in."""

import hashlib
from collections import defaultdict
from pathlib import Path

from pitsight.catalog import Catalog
from pitsight.errors import InputError
from pitsight.items import Dataset, Split
from pitsight.jobs import JobContext, Plan, Step
from pitsight.jobs.requests import ImportRocks
from pitsight.settings import parse
from pitsight.shape.blender import posed_files, read_transforms
from pitsight.shape.cameras import Camera, centred_lens
from pitsight.shape.cutout import cut_out
from pitsight.shape.rocks import LABEL, Pose, Rock, RockFiles, View, samples
from pitsight.shape.shots import Shot
from pitsight.shape.tying import about, middle_and_size
from pitsight.store import Readable
from pitsight_annotation.annotate import total_sizes
from pitsight_annotation.formats import pose_files
from pitsight_annotation.shape.labeller import RockSplits, summary_of
from pitsight_annotation.splits import split_of_site

TASK = "shape"


def write(store: Readable, item: Dataset, folder: Path, final: Path) -> int:
    rocks = samples(store, item)
    for number, sample in enumerate(rocks):
        rock = sample.frame
        (own := folder / rock.split / f"{number:05d}").mkdir(parents=True)
        facts = rock.model_dump(include={"group", "kind", "split", "measures"}, exclude_none=True)
        shots = [view.shot() for view in sample.views()]
        for name, data in posed_files(shots, 1.0 if rock.measures else None, rock=facts).items():
            (own / name).write_bytes(data)
    return sum(len(sample.frame.poses) for sample in rocks)


class ImportPlan(Plan):
    name: str
    rocks: list[list[Path]]
    """The pose files of each."""

    @property
    def task(self) -> str:
        return TASK


def _plan(catalog: Catalog, request: ImportRocks) -> ImportPlan:
    catalog.require_free(Dataset, request.name)
    rocks = defaultdict(list)
    for file in pose_files(Path(request.source)):
        rocks[file.parent].append(file)
    return ImportPlan(name=request.name, rocks=list(rocks.values()))


def _import(plan: ImportPlan, job: JobContext) -> Dataset:
    files, rocks = RockFiles(job.store, job.job.data), list[Rock]()
    splits: dict[str, Split] = {}
    with job.from_scratch():
        for index, paths in enumerate(plan.rocks):
            rock, shots = _read_rock(paths, split_of_site(index, RockSplits()))
            rocks.append(rock.model_copy(update={"split": splits.setdefault(rock.group, rock.split)}))
            files.put_views(index, [View.of(shot) for shot in shots])
            files.put_rock(index, rocks[-1])
            job.report((index + 1) / len(plan.rocks), f"rock {index + 1} of {len(plan.rocks)}")
        dataset = Dataset(
            name=plan.name,
            task=TASK,
            classes=[LABEL],
            data=job.job.data,
            settings={},
            recording="",
            sites=[rock.group for rock in rocks],
            splits=total_sizes([summary_of(rock) for rock in rocks]),
            notes=["Imported rocks have no true depths, so they can teach new views but not measures."],
        )
        return job.catalog.add(dataset)


def _read_rock(paths: list[Path], split: Split) -> tuple[Rock, list[Shot]]:
    """An export's own facts about it are kept, so that a model still knows the rocks that it saw."""
    shots, sizes, facts = [], [], dict[str, object]()
    for path in paths:
        frames, shared = read_transforms(path)
        facts = shared["rock"] if isinstance(shared.get("rock"), dict) else facts
        for frame in frames:
            try:
                cutout = cut_out(frame.image, None, frame.mask)
                shots.append(frame.pose.shot(cutout))
                sizes.append(cutout.size)
            except InputError as error:
                raise InputError(
                    str(error) if str(frame.image) in str(error) else f"{frame.image}: {error}"
                ) from error
    name = f"rock-{hashlib.sha256(shots[0].pixels.tobytes()).hexdigest()[:12]}"
    if "group" in facts:
        shots = [_in_its_frame(shot, size[0]) for shot, size in zip(shots, sizes, strict=True)]
    else:
        try:
            middle, _ = middle_and_size(framed := [shot.framed() for shot in shots])
        except InputError as error:
            raise InputError(f"{paths[0]}: {error}") from error
        shots = [about(shot, middle) for shot in framed]
    poses = [Pose.of(shot.camera) for shot in shots]
    return parse(Rock, {"group": name, "kind": "imported", "split": split, **facts, "poses": poses}), shots


def _in_its_frame(shot: Shot, size: int) -> Shot:
    """As it was exported: square, and looking at the rock's own origin."""
    return shot.seen_by(
        Camera(shot.camera.world_from_camera, centred_lens(shot.camera.focal_px, size, size)), size
    )


IMPORT_ROCKS = Step(ImportRocks, ImportPlan, _plan, _import)
