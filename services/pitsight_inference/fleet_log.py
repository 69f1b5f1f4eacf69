"""What this gateway hears from each vehicle. Frames only touch memory; a chore tells Redis."""

import asyncio
import math
import time
import uuid
from collections import deque
from collections.abc import Sequence
from dataclasses import dataclass, field, replace

from pitsight import drift
from pitsight.items import Model
from pitsight.service.fleet import FORGOTTEN, WATCHED, FleetState, name_of, stamp
from pitsight.tokens import Token
from pitsight.v1.fleet_pb2 import Drift, Feed, KeptFrame
from pitsight.v1.inference_pb2 import DetectRequest, DetectStreamResponse

TASKS = {"cloud": "lidar", "image": "camera", "rock": "shape", "way": "traverse"}
WRITE_EVERY_S, WINDOW_WRITES = 1.0, 10
RECENT_S, USUAL_S = 10.0, 3600.0
STALE_S = 60.0
"""A measure that this long a run of frames has not shown is dropped, as scores are when nothing is found."""
KEEP_FRAME_EVERY_S, MOST_FRAME_BYTES = 60.0, 16 << 20
"""Unless it is watched or falls silent. Every frame of a fleet would swamp Redis."""


@dataclass
class _Tally:
    since: float
    answered: int = 0
    skipped: int = 0
    failed: int = 0
    size: int = 0
    latency_s: float = 0.0
    worst_s: float = 0.0

    @property
    def frames(self) -> int:
        return self.answered + self.skipped + self.failed


@dataclass
class _Mean:
    """In which a value's weight fades with its age."""

    memory_s: float
    value: float = 0.0
    weight: float = 0.0
    at: float = -math.inf

    def add(self, value: float, now: float) -> None:
        self.weight, self.at = 1 + self.weight * math.exp((self.at - now) / self.memory_s), now
        self.value += (value - self.value) / self.weight


@dataclass
class _Gauge:
    model: Model
    recent: _Mean = field(default_factory=lambda: _Mean(RECENT_S))
    usual: _Mean = field(default_factory=lambda: _Mean(USUAL_S))

    def add(self, measure: str, value: float, now: float) -> None:
        self.recent.add(value, now)
        # Dirt must not become the usual, however long it stays.
        if drift.finding(measure, self.recent.value, self.usual.value, None):
            self.usual.at = now
        else:
            self.usual.add(value, now)

    def message(self, measure: str) -> Drift:
        recent, usual, trained = self.recent.value, self.usual.value, self.model.baseline.get(measure)
        return Drift(
            model=self.model.reference,
            measure=measure,
            recent=recent,
            usual=usual,
            trained=trained,
            finding=drift.finding(measure, recent, usual, trained),
        )


@dataclass
class _Feed:
    vehicle: str
    task: str
    tallies: deque[_Tally] = field(default_factory=lambda: deque(maxlen=WINDOW_WRITES))
    heard_at: float = 0.0
    models: list[str] = field(default_factory=list)
    problem: str = ""
    gauges: dict[tuple[str, str], _Gauge] = field(default_factory=dict)
    unkept: tuple[DetectRequest, DetectStreamResponse, float] | None = None
    kept_at: float = -math.inf
    has_returned: bool = False
    """Since the last write, and perhaps from another gateway."""

    def take_usuals(self, earlier: Feed) -> None:
        for one in earlier.drifts:
            if gauge := self.gauges.get((one.model.partition(":")[0], one.measure)):
                gauge.usual = _Mean(USUAL_S, one.usual, max(gauge.usual.weight, USUAL_S), self.heard_at)

    def message(self, now: float, clock_offset_s: float) -> Feed:
        tallies, span_s = self.tallies, max(now - self.tallies[0].since, WRITE_EVERY_S)
        answered = sum(tally.answered for tally in tallies)
        return Feed(
            vehicle=self.vehicle,
            task=self.task,
            contact_time=stamp(self.heard_at + clock_offset_s),
            update_time=stamp(now + clock_offset_s),
            frames_per_s=sum(tally.frames for tally in tallies) / span_s,
            bytes_per_s=sum(tally.size for tally in tallies) / span_s,
            answered_frames=answered,
            skipped_frames=sum(tally.skipped for tally in tallies),
            failed_frames=sum(tally.failed for tally in tallies),
            mean_latency_s=sum(tally.latency_s for tally in tallies) / max(answered, 1),
            worst_latency_s=max(tally.worst_s for tally in tallies),
            models=self.models,
            problem=self.problem,
            drifts=[
                gauge.message(measure)
                for (_, measure), gauge in self.gauges.items()
                if self.heard_at - gauge.recent.at < STALE_S
            ],
        )


class FleetLog:
    def __init__(self, state: FleetState) -> None:
        self._state, self._gateway = state, uuid.uuid4().hex[:12]
        self._forgot_at = 0.0
        """The time of the last forgetting that this gateway has followed."""
        self._feeds: dict[tuple[str, str], _Feed] = {}

    def skipped(self, caller: Token, request: DetectRequest, size: int) -> None:
        if feed := self._heard(caller, request, size):
            feed.tallies[-1].skipped += 1

    def ended(
        self,
        caller: Token,
        request: DetectRequest,
        size: int,
        outcome: DetectStreamResponse,
        models: Sequence[Model],
        arrived: float,
    ) -> None:
        if not (feed := self._heard(caller, request, size)):
            return
        tally, now = feed.tallies[-1], feed.heard_at
        feed.unkept = (request, outcome, arrived) if size <= MOST_FRAME_BYTES else None
        feed.problem = outcome.no_answer.reason
        if outcome.HasField("no_answer"):
            tally.failed += 1
            return
        tally.answered, tally.latency_s = tally.answered + 1, tally.latency_s + now - arrived
        tally.worst_s = max(tally.worst_s, now - arrived)
        answer, feed.models = getattr(outcome, outcome.WhichOneof("outcome") or ""), []
        for model in models:
            feed.models.append(model.reference)
            # Of several traverse models, the answer is one's alone.
            if getattr(answer, "model", model.reference) == model.reference:
                for measure, value in drift.measures(answer, model).items():
                    gauge = feed.gauges.setdefault((model.name, measure), _Gauge(model))
                    gauge.model = model
                    gauge.add(measure, value, now)

    async def write(self) -> None:
        if not any(feed.tallies for feed in self._feeds.values()):
            return
        shared_now = await asyncio.to_thread(self._state.now)
        offset_s = shared_now - time.monotonic()
        watched = await asyncio.to_thread(self._state.marked, WATCHED, shared_now)
        await self._share_usuals()
        now, messages, frames = time.monotonic(), [], {}
        for feed in (feed for feed in self._feeds.values() if feed.tallies):
            messages.append(message := feed.message(now, offset_s))
            name, is_quiet = name_of(message), not feed.tallies[-1].frames
            is_due = name in watched or now - feed.kept_at > KEEP_FRAME_EVERY_S
            if feed.unkept and (is_due or (is_quiet and not message.frames_per_s)):
                request, outcome, arrived = feed.unkept
                frames[name] = KeptFrame(
                    request=request, outcome=outcome, arrive_time=stamp(arrived + offset_s)
                )
                feed.unkept, feed.kept_at = None, now
            if message.frames_per_s:
                feed.tallies.append(_Tally(now))
            else:
                feed.tallies.clear()
        await asyncio.to_thread(self._state.write, self._gateway, messages, frames)

    async def _share_usuals(self) -> None:
        forgotten = await asyncio.to_thread(self._state.marked, FORGOTTEN, self._forgot_at)
        self._forgot_at = max([self._forgot_at, *forgotten.values()])
        for feed in (feed for feed in self._feeds.values() if feed.vehicle in forgotten):
            for gauge in feed.gauges.values():
                gauge.usual = replace(gauge.recent, memory_s=USUAL_S)
        if returned := [feed for feed in self._feeds.values() if feed.has_returned]:
            known = await asyncio.to_thread(self._state.feeds)
            for feed in returned:
                feed.take_usuals(known.get(f"{feed.vehicle}/{feed.task}", Feed()))
                feed.has_returned = False

    def _heard(self, caller: Token, request: DetectRequest, size: int) -> _Feed | None:
        """None for an operator who only tries a file, which has no time of capture."""
        if caller.role == "operator" and not request.HasField("capture_time"):
            return None
        key, now = (caller.name, TASKS[request.WhichOneof("sensor") or "cloud"]), time.monotonic()
        if key not in self._feeds:
            self._feeds[key] = _Feed(*key)
        feed = self._feeds[key]
        if not feed.tallies:
            feed.tallies.append(_Tally(now))
            feed.has_returned = True
        feed.tallies[-1].size += size
        feed.heard_at = now
        return feed
