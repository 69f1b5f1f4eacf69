"""`list`, `show` and `delete` for each noun, and a job's `cancel`."""

from typing import TYPE_CHECKING, Any

import typer

from pitsight.errors import InputError
from pitsight_console.cli.output import AsJson, print_table

if TYPE_CHECKING:
    from pitsight.items import Item, Versioned
    from pitsight_console.workspace import Workspace

app = typer.Typer()


def _workspace() -> "Workspace":
    from pitsight_console.workspace import Workspace

    return Workspace()


def _kind(noun: str) -> Any:
    from pitsight import items

    return getattr(items, noun.title())


def _find(noun: str, name: str) -> "Item":
    catalog = _workspace().catalog
    return catalog.model(name) if noun == "model" else catalog.get(_kind(noun), name)


def _size(item: Any) -> str:
    if item.kind == "model":
        return f"{item.lineage.recipe}, {item.lineage.steps} steps"
    frames = item.frames if item.kind == "recording" else sum(size.frames for size in item.splits.values())
    return f"{frames} frames, {len(item.sites)} sites"


def _when(record: "Versioned") -> str:
    return f"{record.created.astimezone():%Y-%m-%d %H:%M}"


def _show(record: "Versioned", as_json: bool) -> None:
    import yaml

    text = yaml.safe_dump(record.model_dump(mode="json"), sort_keys=False, default_flow_style=None, width=100)
    print(record.model_dump_json() if as_json else text.rstrip())


def _add_item_commands(noun: str) -> None:
    group = typer.Typer(help=f"List, show or delete {noun}s.", no_args_is_help=True)
    app.add_typer(group, name=f"{noun}s")

    @group.command("list", help=f"List the {noun}s.")
    def list_items(as_json: AsJson = False) -> None:
        items = _workspace().catalog.all(_kind(noun))
        if as_json:
            print("".join(f"{item.model_dump_json()}\n" for item in items), end="")
        else:
            rows = (
                [item.reference, item.task, ", ".join(item.classes), _size(item), _when(item)]
                for item in items
            )
            print_table(["name", "task", "classes", "size", "created"], rows)

    @group.command(help=f"Show a {noun}'s manifest.")
    def show(name: str, as_json: AsJson = False) -> None:
        _show(_find(noun, name), as_json)

    @group.command(help=f"Delete {noun}s for good.")
    def delete(names: list[str]) -> None:
        items = {name: _find(noun, name) for name in names}
        for name, item in items.items():
            if item.reference != name:
                raise InputError(f"Name the version to delete, such as {item.reference}.")
        for item in items.values():
            _workspace().delete(item)
            print(f"Deleted {noun} {item.reference}.")


for _noun in ("recording", "dataset", "model"):
    _add_item_commands(_noun)

jobs = typer.Typer(help="List, show, cancel or delete jobs.", no_args_is_help=True)
app.add_typer(jobs, name="jobs")


@jobs.command("list")
def list_jobs(as_json: AsJson = False) -> None:
    """List the jobs, oldest first."""
    found = _workspace().jobs.all()
    if as_json:
        print("".join(f"{job.model_dump_json()}\n" for job in found), end="")
    else:
        rows = (
            [job.id, job.plan.get("name"), job.state, f"{job.progress:.0%}", _when(job), job.note]
            for job in found
        )
        print_table(["job", "makes", "state", "progress", "created", "note"], rows)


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


@jobs.command("delete")
def delete_jobs(ids: list[str]) -> None:
    """Forget jobs, with their reports and partial results. Items that they made stay."""
    for job in ids:
        _workspace().jobs.delete(job)
        print(f"Deleted job {job}.")
