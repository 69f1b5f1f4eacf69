"""Answering frames: one at a time, or the newest of a stream."""

import asyncio
import time
from collections.abc import AsyncIterator, Callable

import prometheus_client

from pitsight.catalog import (
    DEFAULT_CAMERA_MODELS,
    DEFAULT_CLOUD_MODELS,
    DEFAULT_SHAPE_MODEL,
    DEFAULT_TRAVERSE_MODELS,
)
from pitsight.errors import ForbiddenError, InputError, LateError, PitsightError
from pitsight.items import Model
from pitsight.rpc.messages import merged
from pitsight.rpc.status import CODES, code_of, error_of, no_answer
from pitsight.tokens import Token
from pitsight.v1 import inference_pb2 as pb
from pitsight_inference.fleet_log import FleetLog
from pitsight_inference.lineup import Lineup
from pitsight_inference.pool import Pool

DEFAULT_MODELS = {
    "cloud": DEFAULT_CLOUD_MODELS,
    "image": DEFAULT_CAMERA_MODELS,
    "rock": (DEFAULT_SHAPE_MODEL,),
    "way": DEFAULT_TRAVERSE_MODELS,
}
MOST_MODELS = 8
LONGEST_WAIT_S = 60.0
OUTCOMES = ("answered", "skipped", *(code.name.lower() for code in CODES.values()))

SECONDS = prometheus_client.Histogram(
    "pitsight_detect_seconds",
    "From a frame's arrival to its answer",
    ["model", "task"],
    buckets=(0.01, 0.02, 0.03, 0.05, 0.075, 0.1, 0.15, 0.25, 0.5, 1, 5),
)
FRAMES = prometheus_client.Counter("pitsight_frames", "Frames, by what became of them", ["outcome"])


class Gateway:
    def __init__(self, lineup: Lineup, pool: Pool, fleet: FleetLog) -> None:
        self._lineup, self._pool, self._fleet = lineup, pool, fleet
        for outcome in OUTCOMES:
            # Prometheus sees no rise in a counter that first appears at 1.
            FRAMES.labels(outcome)

    async def answer(
        self, request: pb.DetectRequest, caller: Token, arrived: float
    ) -> pb.DetectStreamResponse:
        data = request.SerializeToString()
        try:
            answer, models = await self._answer_in_time(request, data, caller, arrived)
        except (PitsightError, asyncio.CancelledError) as error:
            cause = error if isinstance(error, PitsightError) else LateError("The caller stopped waiting.")
            FRAMES.labels(code_of(cause).name.lower()).inc()
            refusal = pb.DetectStreamResponse(no_answer=no_answer(cause))
            self._fleet.ended(caller, request, len(data), refusal, [], arrived)
            raise
        FRAMES.labels("answered").inc()
        self._fleet.ended(caller, request, len(data), answer, models, arrived)
        return answer

    async def stream(
        self, requests: AsyncIterator[pb.DetectStreamRequest], caller: Token
    ) -> AsyncIterator[pb.DetectStreamResponse]:
        inbox = _Inbox(requests, lambda frame: self._fleet.skipped(caller, frame, frame.ByteSize()))
        try:
            while taken := await inbox.take():
                request, arrived, skipped = taken
                response = pb.DetectStreamResponse(sequence=request.sequence, skipped_frames=skipped)
                response.capture_time.CopyFrom(request.frame.capture_time)
                try:
                    response.MergeFrom(await self.answer(request.frame, caller, arrived))
                except PitsightError as error:
                    response.no_answer.CopyFrom(no_answer(error))
                yield response
        finally:
            inbox.close()

    async def _answer_in_time(
        self, request: pb.DetectRequest, data: bytes, caller: Token, arrived: float
    ) -> tuple[pb.DetectStreamResponse, list[Model]]:
        default = DEFAULT_MODELS[request.WhichOneof("sensor") or "cloud"]
        references = list(dict.fromkeys(request.models[: MOST_MODELS + 1])) or default
        if len(request.models) > MOST_MODELS:
            raise InputError(f"Name at most {MOST_MODELS} models.")
        if request.HasField("rock") and len(references) > 1:
            raise InputError("A rock is measured by one model; name no more.")
        if request.rock.views and caller.role != "operator":
            raise ForbiddenError(
                "New views would hold up the fleet's frames, so they need an operator's token."
            )
        max_age_s = (
            request.max_age.seconds + request.max_age.nanos / 1e9
            if request.HasField("max_age")
            else LONGEST_WAIT_S
        )
        left_s = min(max_age_s, LONGEST_WAIT_S) - (time.monotonic() - arrived)
        late = LateError("The frame passed its maximum age, so its answer is withheld.")
        if left_s <= 0:
            raise late
        try:
            async with asyncio.timeout(left_s):
                models = [await self._lineup.resolve(reference, caller) for reference in references]
                models = list({model.reference: model for model in models}.values())
                answers = await asyncio.gather(*(self._run(model, data, arrived) for model in models))
        except TimeoutError:
            raise late from None
        return merged(answers), models

    async def _run(self, model: Model, request: bytes, arrived: float) -> pb.DetectStreamResponse:
        if not self._pool.has(model) and model not in self._lineup.promoted():
            await self._pool.load_somewhere(model)
        outcome = pb.DetectStreamResponse.FromString(await self._pool.run(model, request))
        if outcome.HasField("no_answer"):
            raise error_of(outcome.no_answer.code, outcome.no_answer.reason)
        if not outcome.WhichOneof("outcome"):
            raise PitsightError("Triton returned nothing; check that its Python environment has NumPy 1.")
        SECONDS.labels(model.reference, model.task).observe(time.monotonic() - arrived)
        return outcome


class _Inbox:
    """Reads a stream as fast as it comes, and keeps only its newest frame."""

    def __init__(
        self, requests: AsyncIterator[pb.DetectStreamRequest], on_skip: Callable[[pb.DetectRequest], None]
    ) -> None:
        self._on_skip = on_skip
        self._newest: tuple[pb.DetectStreamRequest, float] | None = None
        self._skipped = 0
        self._news = asyncio.Event()
        self._reader = asyncio.create_task(self._read(requests))
        self._reader.add_done_callback(lambda _: self._news.set())

    async def take(self) -> tuple[pb.DetectStreamRequest, float, int] | None:
        """The frame, when it arrived, and how many it overtook. None once the stream has ended."""
        while self._newest is None:
            if self._reader.done():
                return self._reader.result()
            self._news.clear()
            await self._news.wait()
        taken, self._newest, self._skipped = (*self._newest, self._skipped), None, 0
        return taken

    def close(self) -> None:
        self._reader.cancel()

    async def _read(self, requests: AsyncIterator[pb.DetectStreamRequest]) -> None:
        async for request in requests:
            if self._newest:
                self._skipped += 1
                FRAMES.labels("skipped").inc()
                self._on_skip(self._newest[0].frame)
            self._newest = (request, time.monotonic())
            self._news.set()
