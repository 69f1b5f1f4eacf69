"""Results go to stdout, and progress to stderr."""

import os
import sys
import time
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import TYPE_CHECKING, Annotated

import typer

from pitsight.errors import InputError

if TYPE_CHECKING:
    from pitsight.items import Dataset, Versioned
    from pitsight.jobs import Job
    from pitsight_console.export import Export
    from pitsight_console.workspace import Commands

AsJson = Annotated[bool, typer.Option("--json", help="Print JSON, one line per result.")]

COUNTED = {"lidar": "the objects that have enough points to be scored", "traverse": "its labels"}
LOG_PROGRESS_EVERY_S = 10.0
RESUMABLE = "Interrupted. Run the same command again to resume."
CARRIES_ON = (
    "The server carries on. Run the same command to watch again, or `pitsight jobs cancel` to stop it."
)


def pairs(option: str, form: str, values: Sequence[str] | None) -> dict[str, str]:
    """From an option that is repeated as KEY=VALUE."""
    if odd := [pair for pair in values or () if "=" not in pair]:
        raise InputError(f"Give {option} as {form}, not '{odd[0]}'.")
    return dict(pair.split("=", 1) for pair in values or ())


def local_time(record: "Versioned") -> str:
    return f"{record.created.astimezone():%Y-%m-%d %H:%M}"


def print_table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """Plain aligned text that is never wrapped or cut. Numbers go right, and None is a dash."""
    values = list(rows)
    cells = [header, *(["-" if value is None else str(value) for value in row] for row in values)]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    is_text = [any(isinstance(row[index], str) for row in values) for index in range(len(header))]
    for row in cells:
        padded = (
            cell.ljust(width) if text else cell.rjust(width)
            for cell, width, text in zip(row, widths, is_text, strict=True)
        )
        print("  ".join(padded).rstrip())


def print_dataset(dataset: "Dataset") -> None:
    counted = COUNTED.get(dataset.task, "its objects")
    print(f"Dataset {dataset.name}, with {counted}:")
    rows = (
        [split, size.frames, *(size.objects.get(label, 0) for label in dataset.classes)]
        for split, size in dataset.splits.items()
    )
    print_table(["split", "frames", *dataset.classes], rows)
    for note in dataset.notes:
        print(note)


def print_export(result: "Export") -> None:
    print(f"Wrote {f'{result.frames} frames' if result.frames else 'the model'} to {result.folder}.")
    if result.left_out:
        print(f"Left out {result.left_out} frames with no object to label, which the layout cannot hold.")


class _Progress:
    """A bar on a terminal, and a line now and then in a log."""

    def __init__(self) -> None:
        from rich.console import Console
        from rich.progress import BarColumn, Progress, TaskProgressColumn, TextColumn, TimeRemainingColumn

        columns = (
            BarColumn(),
            TaskProgressColumn(),
            TimeRemainingColumn(),
            TextColumn("{task.description}", markup=False),
        )
        self.bar = Progress(
            *columns, console=Console(stderr=True), transient=True, disable=not sys.stderr.isatty()
        )
        self._task = self.bar.add_task("starting", total=1.0)
        self._printed = ("", 0.0)

    def progress(self, job: "Job") -> None:
        self.bar.update(self._task, completed=job.progress, description=f"{job.step}: {job.note}")
        due = job.id != self._printed[0] or time.monotonic() - self._printed[1] >= LOG_PROGRESS_EVERY_S
        if self.bar.disable and due:
            self._printed = (job.id, time.monotonic())
            self.log(f"{job.id} {job.progress:4.0%} {job.note}")

    def log(self, line: str) -> None:
        print(line, file=sys.stderr, flush=True)


@contextmanager
def watched_workspace() -> Iterator["Commands"]:
    from pitsight_console.workspace import open_workspace

    watcher = _Progress()
    try:
        if not watcher.bar.disable:
            watcher.bar.start()
        yield open_workspace(watcher)
    except KeyboardInterrupt:
        watcher.log(CARRIES_ON if os.environ.get("PITSIGHT_SERVER") else RESUMABLE)
        raise
    finally:
        if not watcher.bar.disable:
            watcher.bar.stop()
