"""A vehicle's one object: detection through a server, with a deadline, and on board where it must."""

import math
import os
import time
import weakref
from collections.abc import Sequence
from pathlib import Path
from typing import Self

from pitsight.catalog import DEFAULT_CLOUD_MODELS
from pitsight.errors import BlindError, InputError, NoAnswerError, PitsightError
from pitsight.items import Recording
from pitsight.lidar import wire
from pitsight.lidar.mounting import Mounting, Volume
from pitsight.lidar.predictor import CloudSource, check_score, load_cloud
from pitsight.rpc.connection import Connection, File
from pitsight.v1.cloud_pb2 import PointCloud
from pitsight.v1.inference_pb2_grpc import InferenceServiceStub
from pitsight.vehicle.frames import Frame, Points, Question, VehicleAnswer
from pitsight.vehicle.on_board import OnBoard
from pitsight.vehicle.spool import Spool
from pitsight.vehicle.stream import SERVER_SHARE, Stream, is_outage
from pitsight.vehicle.upload import upload

REST_S = 2.0
"""After a failure, `detect` stays on board for this long before it tries the server again."""


class Client:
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
        check_score(min_score)
        if not 0 < max_age_s <= 3600:
            raise InputError(f"max_age_s must be above 0 and at most an hour, not {max_age_s}.")
        models = list(dict.fromkeys([model] if isinstance(model, str) else model)) or list(
            DEFAULT_CLOUD_MODELS
        )
        self._question, self._ignore = Question(models, min_score, mounting, max_age_s, compact), list(ignore)
        self._connection = Connection(server, token, ca, client_cert, client_key)
        self._stub = InferenceServiceStub(self._connection.channel)
        self._on_board = OnBoard(Path(on_board).expanduser(), models, self._connection) if on_board else None
        self._streams: weakref.WeakSet[Stream] = weakref.WeakSet()
        self._resting_until = -math.inf
        wire.warm_up()

    def detect(
        self, points: Points, captured_at: float | None = None, *, ignore: Sequence[Volume] | None = None
    ) -> VehicleAnswer:
        """The boxes, or NoAnswerError by the time the frame is `max_age_s` old.

        `captured_at` is as `time.time()` gives it, and now by default. `ignore` replaces the client's.
        """
        frame = Frame(self._question, points, captured_at, self._ignore if ignore is None else ignore)
        try:
            if not (self._on_board and self._on_board.is_ready):
                return self._from_server(frame, share=1.0)
            if time.monotonic() >= self._resting_until:
                try:
                    return self._from_server(frame, SERVER_SHARE)
                except PitsightError as error:
                    if not is_outage(error):
                        raise
                    self._resting_until = time.monotonic() + REST_S
            return self._on_board.answer(frame)
        except PitsightError as error:
            if is_outage(error) or isinstance(error, BlindError):
                raise NoAnswerError(f"There is no fresh answer. {error}") from error
            raise

    def stream(self) -> Stream:
        """For a sensor that does not wait: `send` every frame, and read `latest` or `wait`."""
        stream = Stream(self._connection, self._question, self._ignore, self._on_board)
        self._streams.add(stream)
        return stream

    def encode(self, points: CloudSource) -> PointCloud:
        """The cloud as it travels. `detect` and `send` take this in place of points."""
        return wire.cloud_message(load_cloud(points), self._question.compact)

    def pull(self) -> list[str]:
        """Wait until the promoted models are on board, and give their versions."""
        if not self._on_board:
            raise InputError("There is nowhere to keep the model; make the client with on_board=FOLDER.")
        self._on_board.pull()
        return self._on_board.versions

    def upload(self, spool: Spool, name: str) -> Recording:
        """Make a recording of the spool's frames, and only then delete them.

        It waits out a minute's outage. Called again after any failure, it sends only what is missing.
        """
        return upload(self._connection, spool, name, self._question.mounting)

    def close(self) -> None:
        for stream in list(self._streams):
            stream.close()
        self._connection.close()
        if self._on_board:
            self._on_board.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _from_server(self, frame: Frame, share: float) -> VehicleAnswer:
        request = frame.request()
        with self._connection.translated():
            response = self._stub.Detect(
                request, timeout=share * frame.seconds_left(), metadata=self._connection.metadata
            )
        answer = frame.answer(response.answer, on_board=False)
        if self._on_board:
            self._on_board.compare(answer.models)
        return answer
