"""For commands on many files: a bad one sets the exit status, and stops no other."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import NoReturn

import typer

from pitsight.errors import InputError


class Failures:
    def __init__(self) -> None:
        self._has_any = False

    def report(self, sentence: str) -> None:
        self._has_any = True
        print(f"Error: {sentence}", file=sys.stderr)

    @contextmanager
    def of(self, file: str) -> Iterator[None]:
        try:
            yield
        except InputError as error:
            self.report(str(error) if Path(file).name in str(error) else f"{file}: {error}")

    def exit(self) -> NoReturn:
        raise typer.Exit(int(self._has_any))
