"""The step that imports a robot's pictures and odometry from a bag. It runs where the files are."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from itertools import groupby, islice
from pathlib import Path

import numpy as np
from pydantic import Field

from pitsight.arrays import Floats
from pitsight.camera.images import decode_reduced, resized, to_jpeg
from pitsight.catalog import Catalog
from pitsight.errors import InputError
from pitsight.items import Recording
from pitsight.jobs import JobContext, Plan, Step
from pitsight.jobs.requests import ImportDrive
from pitsight.ros.bags import Bag, open_bag
from pitsight.ros.images import camera_topics, pixels_of
from pitsight.ros.messages import IMAGES, Message, frame_name, listing, nanoseconds, topic_listing
from pitsight.settings import Settings, parse
from pitsight.store import digest
from pitsight.traverse.dataset import CLASSES
from pitsight.traverse.packs import in_packs, put_pack
from pitsight.traverse.recording import DriveFiles, DrivenSite, Run
from pitsight_capture.ingest.odometry import Motion
from pitsight_capture.ingest.standstill import GLIMPSE_PX, glimpse, with_standstills

LEAST_INTERVAL_S, LONGEST_PX = 0.09, 640
BLOCKS, SHORTEST_BLOCK_S = 10, 8.0
"""A drive is cut into so many groups, if each is that long."""
CLOCKS_AGREE_S = 0.4
CONTEXT_S = 60.0
"""Each site keeps so much odometry before and after its pictures."""
TWISTS = ("Twist", "TwistStamped")


class DriveSettings(Settings):
    topic: str | None = None
    odometry: str | None = None
    commands: str | None = None
    seconds: float | None = Field(None, gt=0)
    frames: int | None = Field(None, gt=0)


class DrivePlan(Plan):
    request: ImportDrive
    settings: DriveSettings
    """With every topic filled in."""

    @property
    def task(self) -> str:
        return "traverse"


@dataclass(frozen=True)
class _Picture:
    arrived_s: float
    stamp_s: float
    file: bytes
    glimpse: Floats


def _plan(catalog: Catalog, request: ImportDrive) -> DrivePlan:
    catalog.require_free(Recording, request.name)
    given, path = parse(DriveSettings, request.settings), Path(request.source)
    with open_bag(path) as bag:
        topics = bag.topics

    def of_kind(*kinds: str) -> list[str]:
        return [topic for topic, kind in topics.items() if kind in kinds]

    odometries = of_kind("Odometry")
    likely_commands = [topic for topic in of_kind(*TWISTS) if "cmd" in topic or "command" in topic]
    chosen = {
        "topic": _chosen("pictures", "--topic", given.topic, of_kind(*IMAGES), camera_topics(topics), topics),
        "odometry": _chosen("odometry", "--odometry", given.odometry, odometries, odometries, topics),
    }
    if str(given.commands).lower() == "none" and given.commands:
        given = given.model_copy(update={"commands": None})
    elif given.commands or likely_commands:
        chosen["commands"] = _chosen(
            "commands", "--commands", given.commands, of_kind(*TWISTS), likely_commands, topics
        )
    return DrivePlan(request=request, settings=given.model_copy(update=chosen))


def _chosen(
    what: str,
    option: str,
    wanted: str | None,
    possible: list[str],
    likely: list[str],
    topics: Mapping[str, str],
) -> str:
    likely = likely or possible
    matching = [topic for topic in possible if frame_name(topic) == frame_name(wanted)] if wanted else likely
    if len(matching) > 1:
        raise InputError(f"The bag has {what} on {listing(matching)}; choose one with {option}.")
    if not matching:
        on_topic = f" on '{wanted}'" if wanted else ""
        raise InputError(f"The bag has no {what}{on_topic}; its topics are {topic_listing(topics)}.")
    return matching[0]


def _import(plan: DrivePlan, job: JobContext) -> Recording:
    settings, path = plan.settings, Path(plan.request.source)
    with job.from_scratch(), open_bag(path) as bag:
        topics = [topic for topic in (settings.odometry, settings.commands) if topic]
        motion = Motion.of(bag.messages(topics), bool(settings.commands))
        cruise, start_s = motion.cruise_mps(), motion.arrivals_s[0]
        block_s = min(motion.arrivals_s[-1] - start_s, settings.seconds or np.inf) / BLOCKS

        def block_of(picture: _Picture) -> int:
            is_cut = block_s >= SHORTEST_BLOCK_S
            return int(np.clip((picture.arrived_s - start_s) / block_s, 0, BLOCKS - 1)) if is_cut else 0

        blocks, clocks, glimpses, damaged = list[int](), [], [], list[str]()
        for block, pictures in groupby(
            islice(_pictures(bag, settings, damaged, job), settings.frames), block_of
        ):
            for pack in in_packs(pictures, lambda picture: picture.file):
                put_pack(job.store, job.job.data, len(blocks), [picture.file for picture in pack])
                blocks.append(block)
                glimpses += [picture.glimpse for picture in pack]
                clocks.append(np.array([(picture.arrived_s, picture.stamp_s) for picture in pack]))
        if len(damaged) >= sum(map(len, clocks)):
            raise InputError(f"Most pictures on {settings.topic} cannot be read. {damaged[0]}")
        times, notes = _on_odometry_clock(np.concatenate(clocks), motion)
        name, groups = f"drive-{digest(str(motion.times_s[0]), str(motion.speeds_mps.sum()))[:8]}", []
        motion = with_standstills(motion, times, np.array(glimpses))
        for index, own in enumerate(np.split(times, np.cumsum([len(one) for one in clocks])[:-1])):
            odometry = motion.between(float(own.min()) - CONTEXT_S, float(own.max()) + CONTEXT_S)
            run = Run(name=name, cruise_mps=cruise, odometry=odometry, picture_times_s=own.round(3).tolist())
            groups.append(f"{name}-{blocks[index]}")
            site = DrivenSite(
                group=groups[-1],
                group_number=blocks[index] - blocks[0],
                follows_on=index > 0 and blocks[index] != blocks[index - 1],
                runs=[run],
            )
            DriveFiles(job.store, job.job.data).put_site(index, site)
        notes += [f"Left out {len(damaged)} damaged pictures. {first}" for first in damaged[:1]]
        notes += [*motion.notes, f"The robot cruises at {cruise:.2f} m/s."]
        if not settings.commands:
            notes.append(
                "The bag has no speed commands, so every stop will count as NO GO, a chosen one too."
            )
        return job.catalog.add(
            Recording(
                name=plan.request.name,
                task=plan.task,
                classes=CLASSES,
                data=job.job.data,
                settings=settings.model_dump(),
                source=path.name,
                frames=len(times),
                sites=groups,
                notes=notes,
            )
        )


def _pictures(bag: Bag, settings: DriveSettings, damaged: list[str], job: JobContext) -> Iterator[_Picture]:
    topic, first_s, latest_s = str(settings.topic), None, -np.inf
    for number, message in enumerate(bag.messages([topic]), 1):
        arrived_s = message.arrived_ns / 1e9
        first_s = arrived_s if first_s is None else first_s
        if arrived_s - first_s >= (settings.seconds or np.inf):
            return
        if arrived_s - latest_s >= LEAST_INTERVAL_S:
            latest_s = arrived_s
            try:
                yield _Picture(
                    arrived_s, nanoseconds(message.body.header.stamp) / 1e9, *_file(message, number)
                )
            except InputError as error:
                damaged.append(str(error))
            job.report(number / bag.count(topic), f"picture {number}")


def _file(message: Message, number: int) -> tuple[bytes, Floats]:
    """And its glimpse."""
    if message.kind == "CompressedImage":
        data, name = bytes(message.body.data), f"Picture {number} on {message.topic}"
        return data, glimpse(decode_reduced(data, name, max(GLIMPSE_PX))[0])
    pixels = pixels_of(message.body)
    share = min(LONGEST_PX / max(pixels.shape[:2]), 1)
    smaller = resized(pixels, *(max(round(share * side), 1) for side in pixels.shape[1::-1]))
    return to_jpeg(smaller), glimpse(smaller)


def _on_odometry_clock(clocks: Floats, motion: Motion) -> tuple[Floats, list[str]]:
    """Counted from the first odometry. Stamps are exact, but only of use if one clock made both topics'."""
    arrivals, stamps = clocks.T
    by_arrival = arrivals + np.interp(arrivals, motion.arrivals_s, motion.times_s - motion.arrivals_s)
    is_astray = abs(stamps - by_arrival) > CLOCKS_AGREE_S
    note = (
        f"The stamps of {is_astray.sum()} pictures are off the odometry's clock, so their arrivals are used."
    )
    return np.where(is_astray, by_arrival, stamps) - motion.times_s[0], [note] * bool(is_astray.any())


IMPORT_DRIVE = Step(ImportDrive, DrivePlan, _plan, _import)
