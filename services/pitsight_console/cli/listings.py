"""`list`, `show` and `delete` for each noun, and what only jobs have."""

from typing import TYPE_CHECKING, Annotated, Any

import typer

from pitsight.errors import InputError
from pitsight_console.cli.output import AsJson, local_time, print_table, watched_workspace

if TYPE_CHECKING:
    from pitsight.items import Item, Versioned
    from pitsight_console.workspace import Commands

app = typer.Typer()


def _workspace() -> "Commands":
    from pitsight_console.workspace import open_workspace

    return open_workspace()


def _kind(noun: str) -> "type[Item]":
    from pitsight.items import KINDS

    return KINDS[noun]


def _size(item: Any) -> str:
    if item.kind == "model":
        return f"{item.lineage.recipe}, {item.lineage.steps} steps"
    frames = item.frames if item.kind == "recording" else sum(size.frames for size in item.splits.values())
    return f"{frames} frames, {len(item.sites)} sites"


def _show(record: "Versioned", as_json: bool) -> None:
    import yaml

    text = yaml.safe_dump(record.model_dump(mode="json"), sort_keys=False, default_flow_style=None, width=100)
    print(record.model_dump_json() if as_json else text.rstrip())


def _add_item_commands(noun: str) -> None:
    group = typer.Typer(help=f"List, show or delete {noun}s.", no_args_is_help=True)
    app.add_typer(group, name=f"{noun}s")

    @group.command("list", help=f"List the {noun}s.")
    def list_items(as_json: AsJson = False) -> None:
        workspace = _workspace()
        items = workspace.all(_kind(noun))
        if as_json:
            print("".join(f"{item.model_dump_json()}\n" for item in items), end="")
        else:
            promoted = workspace.promoted() if noun == "model" else set()
            rows = (
                [
                    item.reference + " (promoted)" * (item.reference in promoted),
                    item.task,
                    ", ".join(item.classes),
                    _size(item),
                    local_time(item),
                ]
                for item in items
            )
            print_table(["name", "task", "classes", "size", "created"], rows)

    @group.command(help=f"Show a {noun}'s manifest.")
    def show(name: str, as_json: AsJson = False) -> None:
        _show(_workspace().get(_kind(noun), name), as_json)

    @group.command(help=f"Delete {noun}s for good.")
    def delete(names: list[str]) -> None:
        workspace = _workspace()
        items = {name: workspace.get(_kind(noun), name) for name in names}
        for name, item in items.items():
            if item.reference != name:
                raise InputError(f"Name the version to delete, such as {item.reference}.")
        for item in items.values():
            workspace.delete(item)
            print(f"Deleted {noun} {item.reference}.")


for _noun in ("recording", "dataset", "model"):
    _add_item_commands(_noun)

jobs = typer.Typer(help="List, show, cancel, retry or delete jobs.", no_args_is_help=True)
app.add_typer(jobs, name="jobs")


@jobs.command("list")
def list_jobs(as_json: AsJson = False) -> None:
    """List the jobs, oldest first."""
    found = _workspace().jobs.all()
    if as_json:
        print("".join(f"{job.model_dump_json()}\n" for job in found), end="")
    else:
        rows = (
            [job.id, job.asked.subject or None, job.state, f"{job.progress:.0%}", local_time(job), job.note]
            for job in found
        )
        print_table(["job", "name", "state", "progress", "created", "note"], rows)


@jobs.command("show")
def show_job(job: str, as_json: AsJson = False) -> None:
    """Show a job's plan, state and log."""
    runner = _workspace().jobs
    _show(runner.get(job), as_json)
    if not as_json:
        print(runner.log(job), end="")


@jobs.command("cancel")
def cancel_job(job: str) -> None:
    """Stop a job for good, and drop its checkpoint."""
    _workspace().jobs.cancel(job)
    print(f"Cancelled {job}.")


@jobs.command("retry")
def retry_job(job: str) -> None:
    """Resume a failed or interrupted job from its checkpoint."""
    with watched_workspace() as workspace:
        workspace.retry(job)
    print(f"Job {job} has succeeded.")


@jobs.command("collect")
def collect_leftovers(
    keep_days: Annotated[float, typer.Option(min=0, max=3650, help="Spare what failed more lately.")] = 7,
) -> None:
    """Remove the files of dead jobs and abandoned uploads. A server also does this by itself."""
    from datetime import timedelta

    ids = _workspace().collect_leftovers(timedelta(days=keep_days))
    print(f"Removed the leftovers of {', '.join(ids)}." if ids else "There was nothing to remove.")


@jobs.command("delete")
def delete_jobs(ids: list[str]) -> None:
    """Forget jobs, with their reports and partial results. Items that they made stay."""
    for job in ids:
        _workspace().jobs.delete(job)
        print(f"Deleted job {job}.")
