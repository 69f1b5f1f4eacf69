"""Frames in at the sensor's pace, and out the freshest answer that the link allows."""

import queue
import threading
from collections.abc import Callable, Iterator
from contextlib import suppress
from typing import Any, Self

from pitsight.errors import InputError, NoAnswerError, PitsightError, UnavailableError
from pitsight.rpc.connection import Connection
from pitsight.rpc.status import error_of
from pitsight.v1 import inference_pb2 as pb
from pitsight.v1.inference_pb2_grpc import InferenceServiceStub
from pitsight.vehicle.frames import Frame, Question, Timed
from pitsight.vehicle.on_board import OnBoard

LOST_S = 30.0
SERVER_SHARE = 0.5
"""Of the maximum age. A server that takes longer leaves the frame to the model on board."""
LOOK_EVERY_S = 0.01


class Stream[Answer: Timed]:
    """One frame is on its way at a time, and it is always the newest, so no queue can build up anywhere."""

    def __init__(self, connection: Connection, question: Question, on_board: OnBoard | None) -> None:
        self._connection, self._question, self._on_board = connection, question, on_board
        self._changed = threading.Condition()
        self._is_open, self._call = True, _Call(connection)
        self._newest: Frame[Answer] | None = None
        self._best: tuple[Frame[Answer], Answer] | None = None
        self._handed_out: Frame[Answer] | None = None
        self._trouble: PitsightError | None = None
        self._on_its_way: Frame[Answer] | None = None
        self._server_is_poor = False
        workers = [self._ask_server, *([self._ask_on_board] if on_board else [])]
        self._threads = [
            threading.Thread(target=work, name="pitsight-stream", daemon=True) for work in workers
        ]
        for thread in self._threads:
            thread.start()

    def _offer(self, frame: Frame[Answer]) -> None:
        with self._changed:
            if not self._is_open:
                raise InputError("The stream is closed; open another.")
            if self._newest is None or frame.born >= self._newest.born:
                self._newest = frame
                self._changed.notify_all()

    def latest(self) -> Answer:
        """The newest answer that is within the maximum age right now, or NoAnswerError."""
        with self._changed:
            if self._best and (age_s := self._best[0].age_s) < self._question.max_age_s:
                self._handed_out = self._best[0]
                return self._best[1].model_copy(update={"age_s": age_s})
            raise self._no_answer()

    def wait(self, timeout_s: float | None = None) -> Answer:
        """As `latest`, but waits, by default for the maximum age, for one that was not handed out before."""
        with self._changed:
            limit_s = self._question.max_age_s
            self._changed.wait_for(
                lambda: self._has_news(limit_s) or not self._is_open,
                limit_s if timeout_s is None else timeout_s,
            )
            if not self._has_news(limit_s):
                raise self._no_answer()
            return self.latest()

    def close(self) -> None:
        with self._changed:
            self._is_open = False
            self._changed.notify_all()
        self._call.close()
        for thread in self._threads:
            thread.join()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _has_news(self, limit_s: float) -> bool:
        return bool(self._best and self._best[0] is not self._handed_out and self._best[0].age_s < limit_s)

    def _no_answer(self) -> NoAnswerError:
        usual = "Nothing has come back in time." if self._on_its_way else "No new frame has been sent."
        error = NoAnswerError(f"There is no fresh answer. {self._trouble or usual}")
        error.__cause__ = self._trouble
        return error

    def _frames(
        self, is_wanted: Callable[[], bool], look_every_s: float | None = None
    ) -> Iterator[Frame[Answer]]:
        last = None
        while True:
            with self._changed:
                while self._is_open and not (self._newest is not last and is_wanted()):
                    self._changed.wait(look_every_s if self._newest is not last else None)
                if not (self._is_open and self._newest):
                    return
                last = self._newest
            yield last

    def _ask_server(self) -> None:
        for frame in self._frames(lambda: True):
            self._on_its_way = frame
            try:
                with self._connection.translated():
                    response = self._call.exchange(frame.request())
                if response.HasField("no_answer"):
                    raise error_of(response.no_answer.code, response.no_answer.reason)
                answer = frame.answer(response, on_board=False)
            except PitsightError as error:
                self._trouble, self._server_is_poor = error, is_outage(error)
            else:
                self._trouble, self._server_is_poor = None, self._is_slow(frame)
                self._publish(frame, answer)
                if self._on_board:
                    self._on_board.compare(answer.models)
            self._on_its_way = None

    def _ask_on_board(self) -> None:
        def is_needed() -> bool:
            on_its_way = self._on_its_way
            return self._server_is_poor or bool(on_its_way and self._is_slow(on_its_way))

        for frame in self._frames(is_needed, LOOK_EVERY_S):
            with suppress(PitsightError):
                if self._on_board:
                    self._publish(frame, self._on_board.answer(frame))

    def _is_slow(self, frame: Frame[Answer]) -> bool:
        return frame.age_s > SERVER_SHARE * self._question.max_age_s

    def _publish(self, frame: Frame[Answer], answer: Answer) -> None:
        with self._changed:
            if self._best is None or frame.born > self._best[0].born:
                self._best = (frame, answer)
                self._changed.notify_all()


def is_outage(error: PitsightError) -> bool:
    """The link or the server failed, and did not refuse the caller or its frame."""
    return isinstance(error, UnavailableError) or type(error) is PitsightError


class _Call:
    """The gRPC stream, opened again whenever it has broken. Keepalive ends a wait on a dead link."""

    def __init__(self, connection: Connection) -> None:
        self._connection, self._lock, self._is_closed = connection, threading.Lock(), False
        self._outbox: queue.SimpleQueue[pb.DetectStreamRequest | None] = queue.SimpleQueue()
        self._responses: Any = None

    def exchange(self, request: pb.DetectRequest) -> pb.DetectStreamResponse:
        with self._lock:
            if self._is_closed:
                raise UnavailableError("The stream is closed.")
            if self._responses is None or self._responses.done():
                self._end()
                self._outbox = queue.SimpleQueue()
                stub = InferenceServiceStub(self._connection.channel)
                self._responses = stub.DetectStream(
                    iter(self._outbox.get, None), metadata=self._connection.metadata
                )
            self._outbox.put(pb.DetectStreamRequest(frame=request))
        # Keepalive cannot tell a server that lives and has lost the call.
        watchdog = threading.Timer(request.max_age.seconds + LOST_S, self._responses.cancel)
        watchdog.daemon = True
        watchdog.start()
        try:
            response: pb.DetectStreamResponse | None = next(self._responses, None)
        finally:
            watchdog.cancel()
        if response is None:
            raise UnavailableError("The server ended the stream.")
        return response

    def close(self) -> None:
        with self._lock:
            self._is_closed = True
            self._end()

    def _end(self) -> None:
        if self._responses is not None:
            self._responses.cancel()
        self._outbox.put(None)
