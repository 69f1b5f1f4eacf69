"""What a vehicle's client does for any sensor: ask the server in time, or else answer on board."""

import math
import os
import time
import weakref
from pathlib import Path
from typing import Any, Self

from pitsight.errors import BlindError, InputError, NoAnswerError, PitsightError
from pitsight.rpc.connection import Connection
from pitsight.v1.inference_pb2_grpc import InferenceServiceStub
from pitsight.vehicle.frames import Frame, Question, Timed
from pitsight.vehicle.on_board import OnBoard
from pitsight.vehicle.stream import SERVER_SHARE, Stream, is_outage

REST_S = 2.0
"""After a failure, `detect` stays on board for this long before it tries the server again."""


class Link:
    def __init__(
        self, question: Question, connection: Connection, on_board: str | os.PathLike[str] | None
    ) -> None:
        self.question, self.connection = question, connection
        self.on_board = (
            OnBoard(Path(on_board).expanduser(), question.models, connection) if on_board else None
        )
        self._stub = InferenceServiceStub(connection.channel)
        self._streams: weakref.WeakSet[Stream[Any]] = weakref.WeakSet()
        self._resting_until = -math.inf

    def pull(self) -> list[str]:
        """Wait until the promoted models are on board, and give their versions."""
        if not self.on_board:
            raise InputError("There is nowhere to keep the model; make the client with on_board=FOLDER.")
        self.on_board.pull()
        return self.on_board.versions

    def close(self) -> None:
        for stream in list(self._streams):
            stream.close()
        self.connection.close()
        if self.on_board:
            self.on_board.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _opened[StreamT: Stream[Any]](self, stream: StreamT) -> StreamT:
        self._streams.add(stream)
        return stream

    def _answer[Answer: Timed](self, frame: Frame[Answer]) -> Answer:
        try:
            if not (self.on_board and self.on_board.is_ready):
                return self._from_server(frame, share=1.0)
            if time.monotonic() >= self._resting_until:
                try:
                    return self._from_server(frame, SERVER_SHARE)
                except PitsightError as error:
                    if not is_outage(error):
                        raise
                    self._resting_until = time.monotonic() + REST_S
            return self.on_board.answer(frame)
        except PitsightError as error:
            if is_outage(error) or isinstance(error, BlindError):
                raise NoAnswerError(f"There is no fresh answer. {error}") from error
            raise

    def _from_server[Answer: Timed](self, frame: Frame[Answer], share: float) -> Answer:
        request = frame.request()
        with self.connection.translated():
            response = self._stub.Detect(
                request, timeout=share * frame.seconds_left(), metadata=self.connection.metadata
            )
        answer = frame.answer(response, on_board=False)
        if self.on_board:
            self.on_board.compare(answer.models)
        return answer
