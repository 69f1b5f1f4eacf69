"""A recording of frames that a vehicle sends one by one."""

from dataclasses import asdict
from pathlib import PurePosixPath

import numpy as np

from pitsight.errors import ConflictError, InputError, NotFoundError
from pitsight.geometry.transforms import pose
from pitsight.items import Recording
from pitsight.lidar import wire
from pitsight.lidar.recording import MAX_UPLOADED_FRAMES, Poses, RecordingFiles, Run, Site
from pitsight.uploads import Upload
from pitsight.v1.capture_pb2 import FinishUploadRequest
from pitsight.v1.cloud_pb2 import PointCloud


class VehicleUpload:
    def __init__(self, upload: Upload) -> None:
        self._upload, self._catalog = upload, upload.catalog
        self._files = RecordingFiles(upload.catalog.store, upload.data)

    def finished(self, name: str) -> Recording | None:
        try:
            recording = self._catalog.get(Recording, name)
        except NotFoundError:
            return None
        return recording if recording.data == self._upload.data else None

    def begin(self, name: str) -> list[int]:
        """The frames that have arrived."""
        self._catalog.require_free(Recording, name)
        return _indices(self._upload.begin())

    def put(self, index: int, message: PointCloud) -> None:
        if index >= MAX_UPLOADED_FRAMES:
            raise InputError(
                f"A recording holds at most {MAX_UPLOADED_FRAMES:,} uploaded frames; start another."
            )
        rows = wire.cloud_of(message).rows()
        self._upload.require_open()
        self._files.put_points(_frame(index), rows)

    def finish(self, request: FinishUploadRequest, sender: str) -> Recording:
        count, mounting = len(request.capture_times), wire.mounting_of(request.mounting)
        self._upload.require_open()
        arrived = _indices(self._upload.files())
        if not count or arrived != list(range(count)):
            raise ConflictError(
                f"{len(arrived)} frames have arrived for {count} capture times; "
                "upload each from index 0, then finish."
            )
        run = Run(id="0", frames=[_frame(index) for index in arrived], objects=[], has_instances=False)
        times_s = np.array([time.seconds + time.nanos / 1e9 for time in request.capture_times])
        # The vehicle's path is unknown, so its own frame stands in for the world's.
        world_from_sensor = np.broadcast_to(mounting.vehicle_from_sensor, (count, 4, 4))
        tilt = pose(pitch=mounting.pitch, roll=mounting.roll)
        self._files.put_poses(run, Poses(times_s, world_from_sensor, np.empty((count, 0, 4, 4)), [], tilt))
        self._files.put_site(0, Site(name=self._upload.id, runs=[run]))
        recording = Recording(
            name=request.name,
            task="lidar",
            classes=[],
            data=self._upload.data,
            settings={"mounting": asdict(mounting)},
            source=f"uploaded by {sender}",
            frames=count,
            sites=[self._upload.id],
            knows_objects=False,
        )
        return self._upload.finish(recording)


def _frame(index: int) -> str:
    return f"{index:06d}"


def _indices(files: list[str]) -> list[int]:
    return [int(PurePosixPath(file).stem) for file in files if file.startswith("points/")]
