"""Measuring rocks on a server."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

from pitsight.camera.images import ImageSource
from pitsight.camera.wire import exact_message
from pitsight.models import Predictor, for_rocks
from pitsight.rpc.connection import Connection
from pitsight.rpc.transport import CHUNK_BYTES, MAX_MESSAGE_BYTES
from pitsight.settings import parse
from pitsight.shape import wire
from pitsight.shape.answers import RockAnswer
from pitsight.shape.cutout import Box
from pitsight.shape.questions import Question
from pitsight.shape.shots import Shot
from pitsight.sources import source_name
from pitsight.v1 import rock_pb2
from pitsight.v1.inference_pb2 import DetectRequest
from pitsight.v1.inference_pb2_grpc import InferenceServiceStub


@dataclass(frozen=True)
class RemoteRocks:
    connection: Connection
    model: str
    pull: Callable[[str], Predictor]

    def measure(
        self, image: ImageSource, *, mask: ImageSource | None = None, box: Box | None = None, **question: Any
    ) -> RockAnswer:
        """A picture that a server would refuse for its size is measured here, with the server's model."""
        picture = wire.picture_message(image, mask, box, parse(Question, question))
        if (
            not all(exact_message(data) for data in (picture.image, picture.mask) if data)
            or picture.ByteSize() > MAX_MESSAGE_BYTES - CHUNK_BYTES
        ):
            return for_rocks(self.pull(self.model)).measure(image, mask=mask, box=box, **question)
        return wire.answer_of(self._ask(picture), source_name(image))

    def views(
        self,
        image: ImageSource,
        directions_deg: Sequence[tuple[float, float]],
        *,
        mask: ImageSource | None = None,
        box: Box | None = None,
        **question: Any,
    ) -> list[Shot]:
        return wire.views_of(
            self._ask(wire.picture_message(image, mask, box, parse(Question, question), directions_deg))
        )

    def _ask(self, picture: rock_pb2.RockPicture) -> rock_pb2.RockAnswer:
        request = DetectRequest(rock=picture, models=[self.model])
        return self.connection.call(InferenceServiceStub(self.connection.channel).Detect, request).rock_answer
