"""A vehicle's link for a LiDAR: detection through a server, with a deadline, and on board where it must."""

import os
from collections.abc import Sequence

from pitsight.catalog import DEFAULT_CLOUD_MODELS
from pitsight.items import Recording
from pitsight.lidar import wire
from pitsight.lidar.answers import CloudAnswer
from pitsight.lidar.cloud import Cloud
from pitsight.lidar.mounting import Mounting, Volume
from pitsight.lidar.predictor import CloudSource, load_cloud
from pitsight.rpc.connection import Connection, File
from pitsight.rpc.messages import Outcome
from pitsight.v1 import inference_pb2 as pb
from pitsight.v1.cloud_pb2 import PointCloud
from pitsight.vehicle.frames import Frame, Question, Timing
from pitsight.vehicle.link import Link
from pitsight.vehicle.spool import Spool
from pitsight.vehicle.stream import Stream
from pitsight.vehicle.upload import upload

Points = CloudSource | PointCloud
"""An array, a file, or what `Client.encode` gave."""


class VehicleAnswer(CloudAnswer, Timing):
    pass


class CloudFrame(Frame[VehicleAnswer]):
    def __init__(
        self, client: "Client", points: Points, captured_at: float | None, ignore: Sequence[Volume] | None
    ) -> None:
        super().__init__(client.question, captured_at)
        self._client, self._ignore = client, list(client.ignore if ignore is None else ignore)
        self._points = points if isinstance(points, PointCloud) else load_cloud(points)

    def _content(self) -> pb.DetectRequest:
        points, mounting = self._points, self._client.mounting
        if isinstance(points, Cloud):
            wire.require_servable(points)
        return pb.DetectRequest(
            cloud=self._client.encode(points) if isinstance(points, Cloud) else points,
            mounting=wire.mounting_message(mounting) if mounting else None,
            ignore=map(wire.box_message, self._ignore),
        )

    def answer(self, outcome: Outcome, on_board: bool) -> VehicleAnswer:
        found = wire.answer_of(outcome.answer, self._points if isinstance(self._points, Cloud) else None)
        return VehicleAnswer(**dict(found), **self._timing(on_board))


class CloudStream(Stream[VehicleAnswer]):
    def __init__(self, client: "Client") -> None:
        super().__init__(client.connection, client.question, client.on_board)
        self._client = client

    def send(
        self, points: Points, captured_at: float | None = None, *, ignore: Sequence[Volume] | None = None
    ) -> None:
        """Never waits for the link. The points are copied, and replace any that have not left yet."""
        self._offer(CloudFrame(self._client, points, captured_at, ignore))


class Client(Link):
    """Safe to share between threads. It connects at its first frame, and again whenever the link breaks.

    `server`, `token`, `ca`, `client_cert` and `client_key` default to PITSIGHT_SERVER and so on.
    `on_board` is a folder in which to keep the promoted model, for when the server cannot answer in time.
    """

    def __init__(
        self,
        server: str | None = None,
        token: str | None = None,
        *,
        model: str | Sequence[str] = DEFAULT_CLOUD_MODELS,
        min_score: float | None = None,
        mounting: Mounting | None = None,
        ignore: Sequence[Volume] = (),
        max_age_s: float = 0.5,
        compact: bool = True,
        on_board: str | os.PathLike[str] | None = None,
        ca: File | None = None,
        client_cert: File | None = None,
        client_key: File | None = None,
    ) -> None:
        question = Question.of(model or DEFAULT_CLOUD_MODELS, min_score, max_age_s)
        super().__init__(question, Connection(server, token, ca, client_cert, client_key), on_board)
        self.mounting, self.ignore, self._compact = mounting, list(ignore), compact
        wire.warm_up()

    def detect(
        self, points: Points, captured_at: float | None = None, *, ignore: Sequence[Volume] | None = None
    ) -> VehicleAnswer:
        """The boxes, or NoAnswerError by the time the frame is `max_age_s` old.

        `captured_at` is as `time.time()` gives it, and now by default. `ignore` replaces the client's.
        """
        return self._answer(CloudFrame(self, points, captured_at, ignore))

    def stream(self) -> CloudStream:
        """For a sensor that does not wait: `send` every frame, and read `latest` or `wait`."""
        return self._opened(CloudStream(self))

    def encode(self, points: CloudSource) -> PointCloud:
        """The cloud as it travels. `detect` and `send` take this in place of points."""
        return wire.cloud_message(load_cloud(points), self._compact)

    def upload(self, spool: Spool, name: str) -> Recording:
        """Make a recording of the spool's frames, and only then delete them.

        It waits out a minute's outage. Called again after any failure, it sends only what is missing.
        """
        return upload(self.connection, spool, name, self.mounting)
