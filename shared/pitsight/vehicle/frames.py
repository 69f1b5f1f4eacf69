"""A frame with its age, what is asked about it, and the answer."""

import math
import time
from collections.abc import Sequence
from dataclasses import dataclass

from pitsight.errors import InputError, LateError
from pitsight.lidar import wire
from pitsight.lidar.answers import CloudAnswer
from pitsight.lidar.cloud import Cloud
from pitsight.lidar.mounting import Mounting, Volume
from pitsight.lidar.predictor import CloudSource, load_cloud
from pitsight.v1 import cloud_pb2
from pitsight.v1 import inference_pb2 as pb

CLOCK_SLACK_S = 0.05

Points = CloudSource | cloud_pb2.PointCloud
"""An array, a file, or what `Client.encode` gave."""


class VehicleAnswer(CloudAnswer):
    captured_at: float
    """In seconds since 1970, by the vehicle's clock."""
    age_s: float
    """When it was handed out."""
    on_board: bool
    """Whether the vehicle predicted it by itself."""


@dataclass(frozen=True)
class Question:
    """What is asked about every frame."""

    models: Sequence[str]
    min_score: float | None
    mounting: Mounting | None
    max_age_s: float
    compact: bool


def capture_time(captured_at: float | None) -> float:
    """Now, if none is given."""
    now = time.time()
    if captured_at is not None and not (
        math.isfinite(captured_at) and 0 <= captured_at <= now + CLOCK_SLACK_S
    ):
        raise InputError(
            f"captured_at is {captured_at}, which has not come yet or is no time; "
            "give seconds as time.time() does."
        )
    return now if captured_at is None else float(captured_at)


class Frame:
    def __init__(
        self, question: Question, points: Points, captured_at: float | None, ignore: Sequence[Volume]
    ) -> None:
        self.captured_at = capture_time(captured_at)
        # From here on its age runs on a clock that cannot be set.
        self.born = time.monotonic() - max(time.time() - self.captured_at, 0)
        self._question, self._ignore = question, list(ignore)
        self._points = points if isinstance(points, cloud_pb2.PointCloud) else load_cloud(points)

    @property
    def age_s(self) -> float:
        return time.monotonic() - self.born

    def seconds_left(self) -> float:
        """Raises once there are none."""
        age_s, limit_s = self.age_s, self._question.max_age_s
        if age_s >= limit_s:
            raise LateError(f"The frame is {age_s:.2f} s old, and max_age_s is {limit_s:g}.")
        return limit_s - age_s

    def request(self) -> pb.DetectRequest:
        question, points = self._question, self._points
        if isinstance(points, Cloud):
            wire.require_servable(points)
        request = pb.DetectRequest(
            cloud=wire.cloud_message(points, question.compact) if isinstance(points, Cloud) else points,
            models=question.models,
            min_score=question.min_score,
            mounting=wire.mounting_message(question.mounting) if question.mounting else None,
            ignore=map(wire.box_message, self._ignore),
        )
        request.capture_time.FromNanoseconds(int(self.captured_at * 1e9))
        request.max_age.FromNanoseconds(int(self.seconds_left() * 1e9))
        return request

    def answer(self, message: cloud_pb2.CloudAnswer, on_board: bool) -> VehicleAnswer:
        """Raises if it has come too late."""
        found = wire.answer_of(message, self._points if isinstance(self._points, Cloud) else None)
        self.seconds_left()
        return VehicleAnswer(**dict(found), captured_at=self.captured_at, age_s=self.age_s, on_board=on_board)
