"""A frame of any sensor with its age, and what is asked about it."""

import math
import time
from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Protocol, Self

from pitsight.errors import InputError, LateError
from pitsight.items import Record
from pitsight.rpc.messages import Outcome
from pitsight.scores import check_score
from pitsight.v1 import inference_pb2 as pb

CLOCK_SLACK_S = 0.05


class Timing(Record):
    """What a vehicle's answer has besides the boxes."""

    captured_at: float
    """In seconds since 1970, by the vehicle's clock."""
    age_s: float
    """When it was handed out."""
    on_board: bool
    """Whether the vehicle predicted it by itself."""


class Timed(Protocol):
    @property
    def models(self) -> list[str]: ...

    def model_copy(self, *, update: dict[str, Any]) -> Self: ...


@dataclass(frozen=True)
class Question:
    """What is asked about every frame."""

    models: Sequence[str]
    min_score: float | None
    max_age_s: float

    @classmethod
    def of(cls, model: str | Sequence[str], min_score: float | None, max_age_s: float) -> Self:
        check_score(min_score)
        if not 0 < max_age_s <= 3600:
            raise InputError(f"max_age_s must be above 0 and at most an hour, not {max_age_s}.")
        return cls(list(dict.fromkeys([model] if isinstance(model, str) else model)), min_score, max_age_s)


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


class Frame[Answer: Timed](ABC):
    def __init__(self, question: Question, captured_at: float | None) -> None:
        self.captured_at, self._question = capture_time(captured_at), question
        # From here on its age runs on a clock that cannot be set.
        self.born = time.monotonic() - max(time.time() - self.captured_at, 0)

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
        request = self._content()
        request.MergeFrom(pb.DetectRequest(models=self._question.models, min_score=self._question.min_score))
        request.capture_time.FromNanoseconds(int(self.captured_at * 1e9))
        request.max_age.FromNanoseconds(int(self.seconds_left() * 1e9))
        return request

    @abstractmethod
    def answer(self, outcome: Outcome, on_board: bool) -> Answer:
        """Raises if it has come too late."""

    @abstractmethod
    def _content(self) -> pb.DetectRequest:
        """A request with the sensor's part filled in."""

    def _timing(self, on_board: bool) -> dict[str, Any]:
        self.seconds_left()
        return {"captured_at": self.captured_at, "age_s": self.age_s, "on_board": on_board}
