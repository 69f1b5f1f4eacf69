"""A vehicle's link for a camera. It works as `Client` does for a LiDAR."""

import os
from collections.abc import Sequence
from pathlib import Path

from pitsight.camera import wire
from pitsight.camera.answers import ImageAnswer
from pitsight.camera.images import ImageSource, load_reduced, read_bytes, resized, to_jpeg
from pitsight.catalog import DEFAULT_CAMERA_MODELS
from pitsight.errors import InputError
from pitsight.rpc.connection import Connection, File
from pitsight.rpc.messages import Outcome
from pitsight.v1 import inference_pb2 as pb
from pitsight.v1.image_pb2 import EncodedImage
from pitsight.vehicle.frames import Frame, Question, Timing, capture_time
from pitsight.vehicle.link import Link
from pitsight.vehicle.stream import Stream


class VehicleImageAnswer(ImageAnswer, Timing):
    pass


class ImageFrame(Frame[VehicleImageAnswer]):
    def __init__(self, question: Question, image: EncodedImage, captured_at: float | None) -> None:
        super().__init__(question, captured_at)
        self._image = image

    def _content(self) -> pb.DetectRequest:
        return pb.DetectRequest(image=self._image)

    def answer(self, outcome: Outcome, on_board: bool) -> VehicleImageAnswer:
        return VehicleImageAnswer(**dict(wire.answer_of(outcome.image_answer)), **self._timing(on_board))


class CameraStream(Stream[VehicleImageAnswer]):
    def __init__(self, client: "CameraClient") -> None:
        super().__init__(client.connection, client.question, client.on_board)
        self._frame = client.frame

    def send(self, image: ImageSource, captured_at: float | None = None) -> None:
        """Never waits for the link. The picture replaces any that has not left yet."""
        self._offer(self._frame(image, captured_at))


class CameraClient(Link):
    """`longest_px` shrinks pictures before they travel. At the model's input size, 640 for the starters, that
    loses it nothing but JPEG's detail. Boxes are in the full picture's pixels regardless.
    """

    def __init__(
        self,
        server: str | None = None,
        token: str | None = None,
        *,
        model: str | Sequence[str] = DEFAULT_CAMERA_MODELS,
        min_score: float | None = None,
        max_age_s: float = 0.5,
        longest_px: int | None = None,
        on_board: str | os.PathLike[str] | None = None,
        ca: File | None = None,
        client_cert: File | None = None,
        client_key: File | None = None,
    ) -> None:
        if longest_px is not None and longest_px < 64:
            raise InputError(f"longest_px must be at least 64, not {longest_px}.")
        question = Question.of(model or DEFAULT_CAMERA_MODELS, min_score, max_age_s)
        super().__init__(question, Connection(server, token, ca, client_cert, client_key), on_board)
        self._longest_px = longest_px

    def detect(self, image: ImageSource, captured_at: float | None = None) -> VehicleImageAnswer:
        """The boxes, or NoAnswerError by the time the frame is `max_age_s` old."""
        return self._answer(self.frame(image, captured_at))

    def stream(self) -> CameraStream:
        """For a camera that does not wait: `send` every frame, and read `latest` or `wait`."""
        return self._opened(CameraStream(self))

    def frame(self, image: ImageSource, captured_at: float | None) -> ImageFrame:
        captured_at = capture_time(captured_at)
        return ImageFrame(self.question, self.encode(image), captured_at)

    def encode(self, image: ImageSource) -> EncodedImage:
        """The picture as it travels: a file as it is, unless it is to shrink, and the rest as JPEG."""
        if self._longest_px is None and isinstance(image, bytes | str | os.PathLike):
            return EncodedImage(data=image if isinstance(image, bytes) else read_bytes(Path(image)))
        pixels, size = load_reduced(image, self._longest_px)
        share = min((self._longest_px or max(size)) / max(size), 1)
        width, height = (max(round(share * side), 1) for side in size)
        return EncodedImage(
            data=to_jpeg(resized(pixels, width, height)), full_width_px=size[0], full_height_px=size[1]
        )
