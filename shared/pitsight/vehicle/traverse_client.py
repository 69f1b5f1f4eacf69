"""A robot's link for GO and NO GO. It works as `Client` does for a LiDAR. Treat NoAnswerError as NO GO."""

import os
from collections.abc import Sequence

from pitsight.camera.images import ImageSource, to_jpeg
from pitsight.catalog import DEFAULT_TRAVERSE_MODELS
from pitsight.rpc.connection import Connection, File
from pitsight.rpc.messages import Outcome
from pitsight.traverse import wire
from pitsight.traverse.answers import TraverseAnswer
from pitsight.traverse.looks import network_input
from pitsight.v1 import inference_pb2 as pb
from pitsight.v1.image_pb2 import EncodedImage
from pitsight.vehicle.frames import Frame, Question, Timing, capture_time
from pitsight.vehicle.link import Link
from pitsight.vehicle.stream import Stream


class VehicleTraverseAnswer(TraverseAnswer, Timing):
    pass


class _WayFrame(Frame[VehicleTraverseAnswer]):
    """It travels at the network's size, as a JPEG file of about 6 kB."""

    def __init__(self, question: Question, image: ImageSource, captured_at: float | None) -> None:
        super().__init__(question, capture_time(captured_at))
        self._way = EncodedImage(data=to_jpeg(network_input(image)))

    def _content(self) -> pb.DetectRequest:
        return pb.DetectRequest(way=self._way)

    def answer(self, outcome: Outcome, on_board: bool) -> VehicleTraverseAnswer:
        return VehicleTraverseAnswer(
            **dict(wire.answer_of(outcome.traverse_answer)), **self._timing(on_board)
        )


class TraverseStream(Stream[VehicleTraverseAnswer]):
    def send(self, image: ImageSource, captured_at: float | None = None) -> None:
        """Never waits for the link. The picture replaces any that has not left yet."""
        self._offer(_WayFrame(self._question, image, captured_at))


class TraverseClient(Link):
    def __init__(
        self,
        server: str | None = None,
        token: str | None = None,
        *,
        model: str | Sequence[str] = DEFAULT_TRAVERSE_MODELS,
        min_score: float | None = None,
        max_age_s: float = 0.3,
        on_board: str | os.PathLike[str] | None = None,
        ca: File | None = None,
        client_cert: File | None = None,
        client_key: File | None = None,
    ) -> None:
        question = Question.of(model or DEFAULT_TRAVERSE_MODELS, min_score, max_age_s)
        super().__init__(question, Connection(server, token, ca, client_cert, client_key), on_board)

    def traverse(self, image: ImageSource, captured_at: float | None = None) -> VehicleTraverseAnswer:
        """GO or NO GO, or NoAnswerError by the time the picture is `max_age_s` old."""
        return self._answer(_WayFrame(self.question, image, captured_at))

    def stream(self) -> TraverseStream:
        """For a camera that does not wait: `send` every frame, and read `latest` or `wait`."""
        return self._opened(TraverseStream(self.connection, self.question, self.on_board))
