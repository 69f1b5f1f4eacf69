"""`list`, `show` and `delete` for each noun, and what only jobs have."""

from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from pitsight.errors import InputError
from pitsight_console.cli.importing import import_model
from pitsight_console.cli.output import (
    AsJson,
    local_time,
    print_dataset,
    print_export,
    print_table,
    watched_workspace,
)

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
        return f"{item.lineage.recipe}, {f'{item.lineage.steps} steps' if item.lineage.steps else 'imported'}"
    frames = item.frames if item.kind == "recording" else sum(size.frames for size in item.splits.values())
    return f"{frames} frames, {len(item.sites)} sites"


def _show(record: "Versioned", as_json: bool) -> None:
    import yaml

    text = yaml.safe_dump(record.model_dump(mode="json"), sort_keys=False, default_flow_style=None, width=100)
    print(record.model_dump_json() if as_json else text.rstrip())


def _add_item_commands(noun: str, show_more: Callable[..., None] | None = None) -> typer.Typer:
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

    def show(name: str, as_json: AsJson = False) -> None:
        _show(_workspace().get(_kind(noun), name), as_json)

    group.command("show", help=None if show_more else f"Show a {noun}'s manifest.")(show_more or show)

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

    return group


def show_dataset(
    name: str,
    plot: Annotated[
        Path | None, typer.Option(help="Where to save the picture.  [default: in the workspace]")
    ] = None,
    as_json: AsJson = False,
) -> None:
    """Show a dataset's counts and histograms, and draw it. With --json, show its manifest."""
    from pitsight.items import Dataset
    from pitsight.settings import home

    workspace = _workspace()
    dataset = workspace.get(Dataset, name)
    if as_json:
        print(dataset.model_dump_json())
    if plot or not as_json:
        from pitsight_console.overview import overview_of
        from pitsight_console.sheet import check_picture

        if plot is None:
            plot = home().absolute() / "reports" / f"{dataset.name}.png"
            plot.parent.mkdir(parents=True, exist_ok=True)
        check_picture(plot)
        overview = overview_of(workspace.files(dataset), dataset)
        overview.save_picture(plot)
        if not as_json:
            print_dataset(dataset)
            print()
            print_table(
                ["class", "all objects'", "lowest", "histogram", "highest", "median"], overview.histograms()
            )
            print(f"Picture: {plot}")


def export_model(name: str, out: Annotated[Path, typer.Option(help="A new or empty folder.")]) -> None:
    """Write a pointpillars model as OpenPCDet's checkpoint and config."""
    print_export(_workspace().export(name, out, kind=_kind("model")))


_add_item_commands("recording")
_add_item_commands("dataset", show_dataset)
models = _add_item_commands("model")
models.command("import")(import_model)
models.command("export")(export_model)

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
