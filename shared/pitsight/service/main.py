"""The entry point of every service: `python -m pitsight_training serve`, or `work` for a worker."""

import argparse
import asyncio
import logging
import sys
from collections.abc import Callable, Sequence
from typing import TypeVar

from pitsight.errors import PitsightError
from pitsight.jobs.context import AnyStep
from pitsight.service import job_process
from pitsight.service.guard import require_tls
from pitsight.service.logs import log_as_json
from pitsight.service.server import Application, serve, serve_metrics
from pitsight.service.settings import ServiceSettings
from pitsight.service.worker import Worker
from pitsight.store import Store

_Settings = TypeVar("_Settings", bound=ServiceSettings)


def main(
    service: str,
    settings_type: type[_Settings],
    build: Callable[[_Settings, Store], Application],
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
            serve_metrics(settings)
            Worker(service, settings).work()
        else:
            asyncio.run(_serve(settings, build))
    except PitsightError as error:
        logging.getLogger(__name__).error(str(error))
        sys.exit(1)


async def _serve(settings: _Settings, build: Callable[[_Settings, Store], Application]) -> None:
    require_tls(settings.host, settings.tls_cert, settings.tls_key, settings.client_ca)
    store = settings.store()
    store.create_bucket()
    serve_metrics(settings)
    await serve(settings, store, build(settings, store))
