"""Deleting items that nothing needs, and collecting what dead jobs and uploads left."""

from collections.abc import Callable
from datetime import UTC, datetime, timedelta
from pathlib import PurePosixPath

from pitsight.catalog import Catalog
from pitsight.errors import ConflictError, InputError, NotFoundError
from pitsight.inputs import input_prefixes
from pitsight.items import Dataset, Item, Model, Versioned
from pitsight.jobs import Job, JobRecords
from pitsight.promotion import earlier_versions
from pitsight.store import Store
from pitsight.uploads import Upload

KEEP = timedelta(days=7)
"""How long a failed job or an unfinished upload can be resumed, and a request id is remembered."""


def delete_item(catalog: Catalog, kind: type[Item], reference: str, jobs: Callable[[], list[Job]]) -> None:
    """`jobs` must give at least those that have not ended."""
    with catalog.locked():
        item = catalog.find(kind, reference)
        if item.reference != reference:
            raise InputError(f"Name the version to delete, such as {item.reference}.")
        for job in jobs():
            if not job.has_ended and job.reads(item):
                raise ConflictError(
                    f"Job {job.id} is {job.state} and needs {item.kind} '{reference}'; "
                    f"let it finish, or run `pitsight jobs cancel {job.id}`."
                )
        _require_not_promoted(catalog, item)
        catalog.unregister(item)
    catalog.store.delete(item.data)


def _require_not_promoted(catalog: Catalog, item: Item) -> None:
    if isinstance(item, Model) and catalog.files_store(item) is catalog.store:
        promotions = catalog.promotions(item.name)
        if item.version in promotions.versions[-1:]:
            raise ConflictError(
                f"Vehicles are getting {item.reference}; run `pitsight rollback {item.name}` first."
            )
        if item.version in earlier_versions(catalog, promotions)[-1:]:
            raise ConflictError(
                f"A rollback would return to {item.reference}; it can go after the next promotion."
            )
    if isinstance(item, Dataset):
        promoted = (
            catalog.model(entry.name)
            for entry in catalog.all_promotions()
            if entry.revision and entry.versions
        )
        for model in promoted:
            if item.name in model.lineage.datasets and item.splits["test"].objects:
                raise ConflictError(
                    f"The next version of {model.reference} is to be compared with it on '{item.name}'; "
                    "promote one that was trained on other data first."
                )


def collect_leftovers(catalog: Catalog, keep: timedelta = KEEP) -> list[str]:
    """Remove files that no item, living job or recent upload claims, and give their jobs' ids.

    Files are listed first and items last. A claim comes before its files and outlasts the adding of its
    item, so work that runs meanwhile is always seen.
    """
    store, cutoff = catalog.store, datetime.now(UTC) - keep
    folders = [(root, name) for root in ("data", "scratch") for name in store.folders(root)]
    _expire(store, "requests", datetime.now(UTC) - KEEP)
    claimed = {f"data/{PurePosixPath(key).stem}" for key in _expire(store, "uploads", cutoff)}
    records = JobRecords(store)
    for job in records.all():
        if job.state == "failed" and (job.updated or job.created) <= cutoff:
            job = _given_up(records, job)
        if job.state not in ("succeeded", "cancelled"):
            claimed |= {job.data, job.scratch, *input_prefixes(job.request)}
        elif job.state == "succeeded" and (
            job.step == "evaluate" or (job.step == "reconstruct" and job.created > cutoff)
        ):
            claimed.add(job.data)
    claimed.update(catalog.owners())
    doomed = [(root, name) for root, name in folders if f"{root}/{name}" not in claimed]
    for root, name in doomed:
        if root == "data" and name.startswith(("upload-", "input-")):
            Upload(catalog, name).discard_if_abandoned()
        else:
            store.delete(f"{root}/{name}")
    return sorted({name for _, name in doomed})


def _given_up(records: JobRecords, failed: Job) -> Job:
    """Cancelled first, so that a retry cannot start on files that are about to go."""
    with records.locked(failed.id):
        job = next(iter(records.read([failed.id])), failed)
        return records.save(job, state="cancelled") if job == failed else job


def _expire(store: Store, prefix: str, cutoff: datetime) -> list[str]:
    """Delete the older records there, and give the keys of the rest."""
    kept = []
    for key in store.keys(prefix):
        try:
            is_recent = Versioned.from_bytes(store.get(key), key).created > cutoff
        except NotFoundError:
            continue
        if is_recent:
            kept.append(key)
        else:
            store.delete(key)
    return kept
