"""The entry point of every service: `python -m pitsight_training serve`, or `work` for a worker."""

import argparse
import asyncio
import logging
import sys
from collections.abc import Callable, Sequence

from pitsight.errors import PitsightError, UnavailableError
from pitsight.jobs.context import AnyStep
from pitsight.s3 import S3Store
from pitsight.service import job_process
from pitsight.service.guard import require_tls
from pitsight.service.logs import log_as_json
from pitsight.service.probes import Probes
from pitsight.service.server import Application, serve
from pitsight.service.settings import ServiceSettings
from pitsight.service.worker import Worker


def main[Settings: ServiceSettings](
    service: str,
    settings_type: type[Settings],
    build: Callable[[Settings, S3Store], Application],
    steps: Sequence[AnyStep] = (),
) -> None:
    parser = argparse.ArgumentParser(f"pitsight_{service}", description="Settings come from the environment.")
    parser.add_argument("role", choices=["serve", "work", "job"] if steps else ["serve"])
    role = parser.parse_args().role
    log_as_json(service)
    try:
        settings = settings_type.from_environment()
        if role == "job":
            job_process.run({step.request_type.step: step for step in steps}, settings)
        elif role == "work":
            Worker(service, settings).work(Probes(settings.metrics_host, settings.metrics_port))
        else:
            asyncio.run(_serve(settings, build))
    except PitsightError as error:
        logging.getLogger(__name__).error(str(error))
        sys.exit(1)


def await_bucket(store: S3Store) -> None:
    """In a cluster everything starts at once."""
    while True:
        try:
            return store.create_bucket()
        except UnavailableError as error:
            logging.getLogger(__name__).warning(str(error))


async def _serve[Settings: ServiceSettings](
    settings: Settings, build: Callable[[Settings, S3Store], Application]
) -> None:
    require_tls(settings.host, settings.tls_cert, settings.tls_key, settings.client_ca)
    probes, store = Probes(settings.metrics_host, settings.metrics_port), settings.store()
    await_bucket(store)
    await serve(settings, store, build(settings, store), probes)
