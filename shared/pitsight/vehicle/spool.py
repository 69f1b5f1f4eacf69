"""Frames kept on a vehicle's disk until they have been uploaded.

frames/NUMBER_NANOSECONDS    a serialised PointCloud, named by its order and capture time
batch.json                   the frames of the upload that is under way
writer                       which Spool object used the folder last
"""

import os
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from pitsight.errors import InputError
from pitsight.items import Versioned
from pitsight.lidar import wire
from pitsight.lidar.predictor import CloudSource, load_cloud
from pitsight.lidar.recording import MAX_UPLOADED_FRAMES
from pitsight.store import FolderStore
from pitsight.v1.cloud_pb2 import PointCloud
from pitsight.vehicle.frames import capture_time

STEP_M = 0.005
"""Finer than for prediction, as a recording may serve other ends."""
BATCH = "batch.json"


class Batch(Versioned):
    request_id: str
    name: str
    frames: list[str]

    def capture_times_ns(self) -> list[int]:
        return [int(frame.partition("_")[2]) for frame in self.frames]


class Spool:
    """One thread or process may add frames while another uploads.

    When it is full it refuses new frames; with `keep_newest` it drops the oldest instead.
    """

    def __init__(
        self, folder: str | os.PathLike[str], max_bytes: int = 1 << 30, *, keep_newest: bool = False
    ) -> None:
        if max_bytes <= 0:
            raise InputError(f"max_bytes must be above 0, not {max_bytes}.")
        self._store = FolderStore(Path(folder).expanduser())
        self._frames = self._store.path("frames")
        self._frames.mkdir(parents=True, exist_ok=True)
        self._max_bytes, self._keep_newest = max_bytes, keep_newest
        self._sizes: dict[str, int] = {}
        self._writer = uuid.uuid4().hex
        self.lost = 0
        """Frames refused or dropped for want of room, since this object was made."""
        wire.warm_up()

    def __len__(self) -> int:
        with self._current():
            return len(self._sizes)

    def add(self, points: CloudSource, captured_at: float | None = None) -> bool:
        """True once the frame is safely on disk, and False if there is no room for it."""
        time_ns, cloud = int(capture_time(captured_at) * 1e9), load_cloud(points)
        wire.require_few(len(cloud.points))
        data = wire.cloud_message(cloud, step_m=STEP_M).SerializeToString()
        with self._current():
            number = int(next(reversed(self._sizes), "0").partition("_")[0]) + 1
            if not self._make_room(len(data)):
                self.lost += 1
                return False
            frame = f"{number:012d}_{time_ns}"
            self._store.put(f"frames/{frame}", data)
            self._sizes[frame] = len(data)
        return True

    def batch(self) -> Batch | None:
        return Batch.from_bytes(self._store.get(BATCH), BATCH) if self._store.exists(BATCH) else None

    def seal(self, name: str) -> Batch:
        """The frames for the next recording: those of an upload that was broken off, or else all."""
        with self._current(afresh=True):
            batch = self.batch()
            if batch and self._sizes.keys() >= set(batch.frames):
                batch = batch.model_copy(update={"name": name})
            elif self._sizes:
                batch = Batch(
                    request_id=uuid.uuid4().hex, name=name, frames=list(self._sizes)[:MAX_UPLOADED_FRAMES]
                )
            else:
                raise InputError("The spool is empty, so there is nothing to upload.")
            self._store.put(BATCH, batch.to_bytes())
            return batch

    def unseal(self) -> None:
        """Let a full spool drop the batch's frames again."""
        self._store.delete(BATCH)

    def path(self, frame: str) -> Path:
        return self._frames / frame

    def read(self, frame: str) -> PointCloud:
        return PointCloud.FromString(self._store.get(f"frames/{frame}"))

    def release(self, batch: Batch) -> None:
        """Delete frames that the server has made into a recording."""
        for frame in batch.frames:
            with self._current():
                self._store.delete(f"frames/{frame}")
                self._sizes.pop(frame, None)
        self.unseal()

    def _make_room(self, needed: int) -> bool:
        excess = sum(self._sizes.values()) + needed - self._max_bytes
        if excess <= 0 or not self._keep_newest:
            return excess <= 0
        batch, doomed = self.batch(), []
        sealed = set(batch.frames if batch else ())
        for frame, size in self._sizes.items():
            if excess > 0 and frame not in sealed:
                doomed.append(frame)
                excess -= size
        for frame in doomed if excess <= 0 else ():
            self._store.delete(f"frames/{frame}")
            del self._sizes[frame]
            self.lost += 1
        return excess <= 0

    @contextmanager
    def _current(self, afresh: bool = False) -> Iterator[None]:
        """Hold the folder, and list it again if anyone else has written there since."""
        with self._store.lock("spool"):
            mark = self._store.path("writer")
            if afresh or not mark.exists() or mark.read_text() != self._writer:
                frames = sorted(self._frames.glob("[0-9]*_[0-9]*"))
                self._sizes = {path.name: path.stat().st_size for path in frames}
                for partial in self._frames.glob(".*"):
                    partial.unlink()
                mark.write_text(self._writer)
            yield
