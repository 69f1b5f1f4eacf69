"""Redis, through Celery. It only tells workers where to look, so anything in it may be lost or repeated."""

import json
import logging
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import cast

from celery import Celery
from kombu.exceptions import OperationalError
from redis import RedisError

from pitsight.jobs import Job
from pitsight.jobs.requests import REQUESTS
from pitsight.service.settings import REDIS_TIMEOUTS, ServiceSettings

RUN, HELP = "pitsight.run", "pitsight.help"
MOST_HELPERS = 32

log = logging.getLogger(__name__)


class Broker:
    def __init__(self, settings: ServiceSettings) -> None:
        self._redis, self._lease_s = settings.redis(), settings.lease_s
        self.celery = Celery("pitsight", broker=settings.whole_redis_url(), set_as_current=False)
        self.celery.conf.update(
            task_acks_late=True,
            task_reject_on_worker_lost=True,
            task_ignore_result=True,
            task_publish_retry_policy={"max_retries": 1},
            worker_prefetch_multiplier=1,
            worker_disable_prefetch=True,
            worker_enable_remote_control=False,
            worker_hijack_root_logger=False,
            worker_redirect_stdouts=False,
            worker_cancel_long_running_tasks_on_connection_loss=False,
            broker_connection_max_retries=None,
            broker_connection_retry_on_startup=True,
            broker_channel_error_retry=True,
            broker_transport_options={**REDIS_TIMEOUTS, "max_retries": 1, "socket_keepalive": True},
        )

    def dispatch(self, job: Job) -> None:
        """If Redis is down, the sweeper sends it later."""
        self._send(job, RUN, [job.id], job.id)

    def ask_for_help(self, job: Job, shards: int) -> None:
        all(self._send(job, HELP, [job.id, job.starts, shards]) for _ in range(min(shards - 1, MOST_HELPERS)))

    def waiting(self, service: str) -> set[str] | None:
        """The ids of the tasks in that queue, or None if Redis is down."""
        try:
            messages = cast(list[bytes], self._redis.lrange(service, 0, -1))
        except RedisError:
            return None
        return {json.loads(message)["headers"]["id"] for message in messages}

    @contextmanager
    def claim_shard(self, job: Job, index: int) -> Iterator[bool]:
        """A claim only saves work: a shard that is done twice comes out the same."""
        key, life_ms, done = f"pitsight:shard:{job.id}:{index}", int(500 * self._lease_s), threading.Event()
        try:
            mine = bool(self._redis.set(key, 1, nx=True, px=life_ms))
        except RedisError:
            mine = True
        if not mine:
            yield False
            return

        def keep() -> None:
            while not done.wait(life_ms / 3000):
                with suppress(RedisError):
                    self._redis.set(key, 1, px=life_ms)

        threading.Thread(target=keep, daemon=True).start()
        try:
            yield True
        finally:
            done.set()
            with suppress(RedisError):
                self._redis.delete(key)

    def _send(self, job: Job, task: str, arguments: list[str | int], task_id: str | None = None) -> bool:
        try:
            self.celery.send_task(task, arguments, task_id=task_id, queue=REQUESTS[job.step].service)
        except (OperationalError, RedisError) as error:
            log.warning(f"Redis does not answer: {error}")
            return False
        return True
