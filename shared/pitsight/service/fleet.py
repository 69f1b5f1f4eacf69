"""The fleet's live state in Redis. Each gateway writes what it hears, and the console adds that up.

pitsight:feeds          a hash from VEHICLE/TASK/GATEWAY to a Feed
pitsight:frame:FEED     a KeptFrame
pitsight:watched        the feeds that an operator is looking at, scored by when that lapses
pitsight:forgotten      the vehicles that an operator has forgotten, scored by when

All times are by Redis's clock, so the machines' clocks need not agree.
"""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import cast

from google.protobuf.timestamp_pb2 import Timestamp
from redis import Redis, RedisError

from pitsight.errors import UnavailableError
from pitsight.v1.fleet_pb2 import Feed, KeptFrame

FEEDS, FRAME = "pitsight:feeds", "pitsight:frame:"
WATCHED, FORGOTTEN = "pitsight:watched", "pitsight:forgotten"
FRESH_S, WATCH_S = 5.0, 15.0
"""A gateway's figures count for the first, and one look at a feed keeps its frames coming for the second."""
KEEP_S = 7 * 24 * 3600


def name_of(feed: Feed) -> str:
    return f"{feed.vehicle}/{feed.task}"


def seconds(time: Timestamp) -> float:
    return time.ToNanoseconds() / 1e9


def stamp(time_s: float) -> Timestamp:
    return Timestamp(seconds=int(time_s), nanos=int(time_s % 1 * 1e9))


def silence_s(feed: Feed) -> float:
    return max(seconds(feed.update_time) - seconds(feed.contact_time), 0.0)


class FleetState:
    def __init__(self, redis: Redis) -> None:
        self._redis = redis

    def now(self) -> float:
        with _translated():
            whole, micro = self._redis.time()
        return whole + micro / 1e6

    def marked(self, key: str, since: float) -> dict[str, float]:
        """Those that are WATCHED or FORGOTTEN, with their times, if these are later."""
        with _translated():
            self._redis.zremrangebyscore(key, "-inf", since - KEEP_S)
            marks = self._redis.zrangebyscore(key, f"({since}", "+inf", withscores=True)
        return {name.decode(): time for name, time in cast(list[tuple[bytes, float]], marks)}

    def write(self, gateway: str, feeds: list[Feed], frames: Mapping[str, KeptFrame]) -> None:
        with _translated(), self._redis.pipeline(transaction=False) as batch:
            if feeds:
                batch.hset(
                    FEEDS, mapping={f"{name_of(one)}/{gateway}": one.SerializeToString() for one in feeds}
                )
            for name, frame in frames.items():
                batch.set(FRAME + name, frame.SerializeToString(), ex=KEEP_S)
            batch.execute()

    def feeds(self) -> dict[str, Feed]:
        """By name. What later reports have replaced is dropped on the way."""
        now, reports, spent = self.now(), defaultdict[str, list[tuple[bytes, Feed]]](list), []
        forgotten = self.marked(FORGOTTEN, now - KEEP_S)
        with _translated():
            for field, data in cast(dict[bytes, bytes], self._redis.hgetall(FEEDS)).items():
                reports[name_of(feed := Feed.FromString(data))].append((field, feed))
            merged = {}
            for name, own in reports.items():
                (field, latest), *others = sorted(own, key=lambda one: -seconds(one[1].contact_time))
                spent += [field for field, feed in others if not _is_fresh(feed, now)]
                # A gateway may still report on a vehicle that has just been forgotten.
                if seconds(latest.contact_time) < forgotten.get(latest.vehicle, now - KEEP_S):
                    spent.append(field)
                else:
                    merged[name] = _summed(latest, [feed for _, feed in own if _is_fresh(feed, now)], now)
            if spent:
                self._redis.hdel(FEEDS, *(field.decode() for field in spent))
        return merged

    def watch(self, name: str) -> KeptFrame | None:
        with _translated():
            self._redis.zadd(WATCHED, {name: self.now() + WATCH_S})
            data = cast(bytes | None, self._redis.get(FRAME + name))
        return KeptFrame.FromString(data) if data else None

    def forget(self, vehicle: str) -> None:
        with _translated():
            self._redis.zadd(FORGOTTEN, {vehicle: self.now()})
            for field in map(bytes.decode, cast(list[bytes], self._redis.hkeys(FEEDS))):
                if field.startswith(f"{vehicle}/"):
                    self._redis.hdel(FEEDS, field)
                    self._redis.delete(FRAME + field.rpartition("/")[0])


def _is_fresh(feed: Feed, now: float) -> bool:
    return now - seconds(feed.update_time) <= FRESH_S


def _summed(latest: Feed, fresh: list[Feed], now: float) -> Feed:
    answered = sum(feed.answered_frames for feed in fresh)
    return Feed(
        vehicle=latest.vehicle,
        task=latest.task,
        contact_time=latest.contact_time,
        update_time=stamp(now),
        frames_per_s=sum(feed.frames_per_s for feed in fresh),
        bytes_per_s=sum(feed.bytes_per_s for feed in fresh),
        answered_frames=answered,
        skipped_frames=sum(feed.skipped_frames for feed in fresh),
        failed_frames=sum(feed.failed_frames for feed in fresh),
        mean_latency_s=sum(feed.mean_latency_s * feed.answered_frames for feed in fresh) / max(answered, 1),
        worst_latency_s=max((feed.worst_latency_s for feed in fresh), default=0),
        models=latest.models,
        problem=latest.problem,
        drifts=latest.drifts,
    )


@contextmanager
def _translated() -> Iterator[None]:
    try:
        yield
    except RedisError as error:
        raise UnavailableError("Redis does not answer, so the fleet's state is unknown.") from error
