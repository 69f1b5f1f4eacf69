"""Traverse answers as the API's messages, and back."""

import math

import numpy as np

from pitsight.camera.wire import MAX_SERVED_PIXELS
from pitsight.errors import PitsightError
from pitsight.traverse.answers import TraverseAnswer
from pitsight.traverse.looks import network_input
from pitsight.traverse.predictor import TraversePredictor
from pitsight.v1 import traverse_pb2 as pb
from pitsight.v1.image_pb2 import EncodedImage

PREFIX = "TRAVERSE_REASON_"


def judged(predictor: TraversePredictor, way: EncodedImage, min_score: float | None) -> pb.TraverseAnswer:
    answer = predictor.judge(network_input(way.data, MAX_SERVED_PIXELS), min_score)
    return pb.TraverseAnswer(
        **answer.model_dump(exclude={"source", "reason", "blocking", "novelty"}),
        reason=pb.TraverseReason.Value(PREFIX + answer.reason.upper()),
        blocking_percent=_percent(answer.blocking),
        novelty_percent=_percent(answer.novelty),
    )


def answer_of(message: pb.TraverseAnswer, source: str | None = None) -> TraverseAnswer:
    if not message.model:
        raise PitsightError("The server's answer names no model, so it cannot be trusted.")
    return TraverseAnswer.model_validate(
        {
            **{key: getattr(message, key) for key in ("go", "score", "threshold", "model", "unfamiliarity")},
            "source": source,
            "reason": pb.TraverseReason.Name(message.reason).removeprefix(PREFIX).lower(),
            "reach_m": message.reach_m if message.HasField("reach_m") else None,
            "blocking": _grid(message.blocking_percent),
            "novelty": _grid(message.novelty_percent),
        }
    )


def _percent(grid: list[list[float]]) -> bytes:
    return bytes(round(100 * cell) for row in grid for cell in row)


def _grid(percent: bytes) -> object:
    return (np.frombuffer(percent, np.uint8).reshape(math.isqrt(len(percent)), -1) / 100).tolist()
