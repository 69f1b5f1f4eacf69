"""Finding the jobs that an earlier run of the same requests left, as far as they are of use."""

from collections.abc import Callable, Sequence

from pitsight.errors import NotFoundError
from pitsight.items import KINDS, Item
from pitsight.jobs import Job
from pitsight.jobs.requests import Request

Getter = Callable[[type[Item], str], Item]


def begun(jobs: Sequence[Job], requests: Sequence[Request], get: Getter) -> list[Job]:
    """One for each of the first requests. `jobs` come oldest first."""
    found: list[Job] = []
    for request in requests:
        same = (request, request.given(found[-1].result or {})) if found else (request,)
        later = (job for job in reversed(jobs) if not found or job.created >= found[-1].created)
        job = next((job for job in later if job.request and job.asked in same and _is_of_use(job, get)), None)
        if job is None:
            break
        found.append(job)
    return found


def _is_of_use(job: Job, get: Getter) -> bool:
    """Not if what it made is gone, or what it read has been replaced."""
    asked = job.asked
    if job.state == "cancelled" or (
        job.plan and not all(_is_current(job, *one, get) for one in asked.inputs)
    ):
        return False
    if job.state != "succeeded" or not issubclass(asked.makes, Item):
        return True
    try:
        return get(asked.makes, asked.makes.model_validate(job.result).reference).data == job.data
    except NotFoundError:
        return False


def _is_current(job: Job, kind: str, name: str, get: Getter) -> bool:
    try:
        return not name or job.reads(get(KINDS[kind], name))
    except NotFoundError:
        return True
