"""The step that imports a recording. It runs where the files are, never on a server."""

import signal
import threading
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from urllib.parse import urlsplit

from pitsight.catalog import Catalog
from pitsight.errors import InputError
from pitsight.formats.clouds import cloud_files, read_cloud
from pitsight.items import Recording
from pitsight.jobs import JobContext, Plan, Step
from pitsight.jobs.requests import ImportRecording
from pitsight.lidar.recording import RecordingFiles
from pitsight.ros.bags import Bag, is_bag, open_bag
from pitsight.ros.messages import Scan, cloud_topic, topic_listing
from pitsight.settings import parse
from pitsight_capture.ingest.objects import ImportSettings
from pitsight_capture.ingest.placing import Placing, place
from pitsight_capture.ingest.pose_tree import POSE_KINDS, PoseTree
from pitsight_capture.ingest.recorder import Recorder
from pitsight_capture.ingest.rosbridge import MALFORMED, Bridge, open_bridge

TRIAL_S = 10.0
"""A live recording's poses are checked after this long, so that a mistake does not cost a whole shift."""


class ImportPlan(Plan):
    request: ImportRecording
    settings: ImportSettings

    @property
    def task(self) -> str:
        return "lidar"


def _plan(catalog: Catalog, request: ImportRecording) -> ImportPlan:
    catalog.require_free(Recording, request.name)
    settings, path = parse(ImportSettings, request.settings), Path(request.source)
    if not request.is_live and is_bag(path):
        with open_bag(path) as bag:
            _topics(bag, settings, path.name)
    elif not request.is_live:
        cloud_files(path)
        if settings.objects:
            raise InputError("Cloud files hold no poses for --objects; import a bag, or leave that out.")
    return ImportPlan(request=request, settings=settings)


def _import(plan: ImportPlan, job: JobContext) -> Recording:
    request, settings, path = plan.request, plan.settings, Path(plan.request.source)
    source = urlsplit(request.source).hostname or "" if request.is_live else path.name
    with job.from_scratch(), ThreadPoolExecutor(1) as pool:
        recorder = Recorder(RecordingFiles(job.store, job.job.data), pool)
        if request.is_live:
            with open_bridge(request.source, settings.topic) as bridge, _ended_by_ctrl_c() as ended:
                job.log("Recording. Ctrl-C ends it, and keeps what has come.")
                placing = _record(bridge, source, settings, recorder, job, ended)
        elif is_bag(path):
            with open_bag(path) as bag:
                placing = _record(bag, source, settings, recorder, job, threading.Event())
        else:
            files = cloud_files(path)[: settings.frames]
            for index, file in enumerate(files):
                recorder.add(Scan(read_cloud(file), index * 10**9, ""))
                job.report((index + 1) / len(files), file.name)
            placing = _placing(PoseTree(), settings, recorder, source)
        return job.catalog.add(recorder.finish(request.name, source, settings, placing))


def _topics(source: Bag | Bridge, settings: ImportSettings, name: str) -> list[str]:
    """The clouds' first."""
    poses = [topic for topic, kind in source.topics.items() if kind in POSE_KINDS and settings.objects]
    clouds = cloud_topic(source.topics, settings.topic, name)
    if settings.objects and not poses:
        raise InputError(
            f"{name} has no tf, odometry or model states; its topics are {topic_listing(source.topics)}."
        )
    return [clouds, *poses]


def _record(
    source: Bag | Bridge,
    name: str,
    settings: ImportSettings,
    recorder: Recorder,
    job: JobContext,
    ended: threading.Event,
) -> Placing:
    topics, tree, notes = _topics(source, settings, name), PoseTree(), []
    total = settings.frames or (source.count(topics[0]) if isinstance(source, Bag) else 0)
    is_on_trial, first_ns = isinstance(source, Bridge), None
    for message in source.messages(topics):
        first_ns = message.arrived_ns if first_ns is None else first_ns
        elapsed_s = (message.arrived_ns - first_ns) / 1e9
        # The next scan ends it, and not the last one wanted, which still needs a pose from after it.
        is_enough = message.topic == topics[0] and len(recorder) == settings.frames
        if is_enough or ended.is_set() or elapsed_s >= (settings.seconds or float("inf")):
            break
        try:
            if message.topic == topics[0]:
                recorder.add(Scan.of(message), in_order=bool(settings.objects))
            else:
                tree.add(message)
        except (InputError, *MALFORMED) as error:
            if isinstance(source, Bag) or not len(recorder):
                raise
            notes.append(
                f"The recording ended at a message on {message.topic} that could not be used: {error}"
            )
            break
        job.report(min(len(recorder) / total, 1) if total else 0, f"{len(recorder)} scans")
        if is_on_trial and elapsed_s > TRIAL_S:
            is_on_trial = False
            _placing(tree, settings, recorder, name)
    try:
        placing = _placing(tree, settings, recorder, name)
    except InputError as error:
        raise InputError(f"{error} The topics are {topic_listing(source.topics)}.") from None
    return replace(placing, notes=[*placing.notes, *notes])


def _placing(tree: PoseTree, settings: ImportSettings, recorder: Recorder, source: str) -> Placing:
    if not len(recorder):
        raise InputError(f"{source} gave no scan with a point in it.")
    return (
        place(tree, settings, recorder.frame_id, recorder.times_s)
        if settings.objects
        else Placing.unknown(len(recorder))
    )


@contextmanager
def _ended_by_ctrl_c() -> Iterator[threading.Event]:
    """At the next message, and not in the middle of a scan."""
    ended = threading.Event()
    if threading.current_thread() is not threading.main_thread():
        yield ended
        return
    before = signal.signal(signal.SIGINT, lambda *_: ended.set())
    try:
        yield ended
    finally:
        signal.signal(signal.SIGINT, before)


IMPORT_RECORDING = Step(ImportRecording, ImportPlan, _plan, _import)
