"""A shovel's link for measuring rocks. It works as `Client` does for a LiDAR."""

import os
from typing import Any

from pitsight.camera.images import ImageSource
from pitsight.catalog import DEFAULT_SHAPE_MODEL
from pitsight.rpc.connection import Connection, File
from pitsight.rpc.messages import Outcome
from pitsight.settings import parse
from pitsight.shape import questions, wire
from pitsight.shape.answers import RockAnswer
from pitsight.shape.cutout import Box
from pitsight.v1 import inference_pb2 as pb
from pitsight.v1.rock_pb2 import RockPicture
from pitsight.vehicle.frames import Frame, Question, Timing, capture_time
from pitsight.vehicle.link import Link


class VehicleRockAnswer(RockAnswer, Timing):
    @property
    def models(self) -> list[str]:
        return [self.model]


class _RockFrame(Frame[VehicleRockAnswer]):
    def __init__(self, question: Question, picture: RockPicture, captured_at: float) -> None:
        super().__init__(question, captured_at)
        self._picture = picture

    def _content(self) -> pb.DetectRequest:
        return pb.DetectRequest(rock=self._picture)

    def answer(self, outcome: Outcome, on_board: bool) -> VehicleRockAnswer:
        return VehicleRockAnswer(**dict(wire.answer_of(outcome.rock_answer)), **self._timing(on_board))


class RockClient(Link):
    def __init__(
        self,
        server: str | None = None,
        token: str | None = None,
        *,
        model: str = DEFAULT_SHAPE_MODEL,
        max_age_s: float = 5.0,
        on_board: str | os.PathLike[str] | None = None,
        ca: File | None = None,
        client_cert: File | None = None,
        client_key: File | None = None,
    ) -> None:
        super().__init__(
            Question.of(model, None, max_age_s),
            Connection(server, token, ca, client_cert, client_key),
            on_board,
        )

    def measure(
        self,
        image: ImageSource,
        *,
        mask: ImageSource | None = None,
        box: Box | None = None,
        captured_at: float | None = None,
        **question: Any,
    ) -> VehicleRockAnswer:
        """As `ShapePredictor.measure`, or NoAnswerError by the time the picture is `max_age_s` old."""
        captured_at = capture_time(captured_at)
        picture = wire.picture_message(image, mask, box, parse(questions.Question, question))
        return self._answer(_RockFrame(self.question, picture, captured_at))
