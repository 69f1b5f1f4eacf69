"""Whether the store and Redis answer, as metrics. Either may be outside the cluster, with none of its own."""

from typing import cast

import prometheus_client
from redis import Redis, RedisError

from pitsight.errors import PitsightError
from pitsight.store import Store

LOOK_EVERY_S = 10.0

UP = prometheus_client.Gauge("pitsight_dependency_up", "1 if it answers", ["dependency"])
REDIS_BYTES = prometheus_client.Gauge("pitsight_redis_memory_bytes", "What Redis holds")


def look(store: Store, redis: Redis) -> None:
    try:
        REDIS_BYTES.set(cast(dict[str, int], redis.info("memory"))["used_memory"])
        UP.labels("redis").set(1)
    except RedisError:
        UP.labels("redis").set(0)
    try:
        store.keys("tokens")
        UP.labels("store").set(1)
    except PitsightError:
        UP.labels("store").set(0)
