"""Proving that a server works from end to end."""

import time
import uuid
from contextlib import suppress

from pitsight.catalog import DEFAULT_CLOUD_MODELS
from pitsight.errors import PitsightError
from pitsight.items import Dataset, Recording
from pitsight.jobs.requests import Annotate, Simulate, chained
from pitsight.lidar.cloud import Cloud
from pitsight.lidar.dataset import samples
from pitsight_console.remote import Server


def check_server(server: Server) -> str:
    """Raises unless a scan is simulated and labelled, and the starters then find a machine in it."""
    name, started = f"check-{uuid.uuid4().hex[:8]}", time.monotonic()
    jobs = server.jobs.start(
        chained([Simulate(world="mine", name=name, frames=1, preset="paper"), Annotate()])
    )
    try:
        dataset = Dataset.model_validate([server.jobs.wait(job.id) for job in jobs][-1].result)
        jobs_s, cloud = (
            time.monotonic() - started,
            Cloud.of(next(samples(server.files(dataset), dataset)).rows()),
        )
        answer = server.detector(DEFAULT_CLOUD_MODELS, None)(cloud, None)
    finally:
        for job in reversed(jobs):
            for step in (server.jobs.cancel, server.jobs.delete):
                with suppress(PitsightError):
                    step(job.id)
        for kind in (Dataset, Recording):
            with suppress(PitsightError):
                server.delete(server.get(kind, name))
    if not answer.detections:
        raise PitsightError(
            "The server answered, but found nothing in a scan of a machine; see Triton's log."
        )
    best = answer.detections[0]
    return (
        f"The server works. It simulated and labelled a scan in {jobs_s:.0f} s, and {best.model} found "
        f"the {best.label} in it with a score of {best.score:.2f}."
    )
