"""Keeping child processes alive, and leaving none behind."""

import os
import shutil
import signal
import subprocess
import sys
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

MAX_LOG_BYTES = 20 << 20
STEADY_S, LONGEST_PAUSE_S = 10.0, 10.0
"""A child that lived for less than the first waits longer each time before it is started again."""
STOP_S = 20.0

DIE_WITH_PARENT = "import ctypes, os, sys; ctypes.CDLL(None).prctl(1, 9); os.execv(sys.argv[1], sys.argv[1:])"
"""Linux kills the program when this process ends, even by SIGKILL."""


@dataclass
class Child:
    name: str
    command: Sequence[str | Path]
    environment: dict[str, str]
    is_ready: Callable[[], bool]
    clean_up: Callable[[], None] = lambda: None
    """Removes what it leaves outside its temporary folder if it is killed."""
    process: subprocess.Popen[bytes] | None = None
    started_at: float = 0.0
    pause_s: float = 0.0
    restart_at: float | None = None


class Supervisor:
    def __init__(self, logs: Path, scratch: Path) -> None:
        self._logs, self._scratch = logs, scratch
        self.children: list[Child] = []

    def log_of(self, child: Child) -> Path:
        return self._logs / f"{child.name}.log"

    def add(self, child: Child) -> None:
        self.children.append(child)
        self._start(child)

    def tend(self, tell: Callable[[str], None]) -> bool:
        """Restart the children that have died, and say whether there were any."""
        restarted, now = False, time.monotonic()
        for child in self.children:
            if child.restart_at is None and child.process and child.process.poll() is not None:
                self._bury(child)
                was_steady = now - child.started_at > STEADY_S
                child.pause_s = 0.0 if was_steady else min(2 * child.pause_s + 0.25, LONGEST_PAUSE_S)
                child.restart_at = now + child.pause_s
                tell(f"{child.name} ended with status {child.process.returncode}; starting it again.")
            if child.restart_at is not None and now >= child.restart_at:
                self._start(child)
                restarted = True
            self._trim(self.log_of(child))
        return restarted

    def stop(self, children: Sequence[Child]) -> None:
        """Ask them all to stop, and kill any that takes too long."""
        processes = [child.process for child in children if child.process and child.restart_at is None]
        for process in processes:
            process.terminate()
        deadline = time.monotonic() + STOP_S
        for process in processes:
            with suppress(subprocess.TimeoutExpired):
                process.wait(max(deadline - time.monotonic(), 0))
        for child in children:
            if child.restart_at is None:
                self._bury(child)

    def _start(self, child: Child) -> None:
        scratch = self._scratch / child.name
        shutil.rmtree(scratch, ignore_errors=True)
        scratch.mkdir(parents=True, exist_ok=True)
        child.clean_up()
        wrapper = [sys.executable, "-ISc", DIE_WITH_PARENT] if sys.platform == "linux" else []
        with self.log_of(child).open("ab") as log:
            child.process = subprocess.Popen(
                [*wrapper, *child.command],
                env={**child.environment, "TMPDIR": str(scratch)},
                cwd=scratch,
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
                # A Ctrl-C reaches only the supervisor, which stops the children in order.
                start_new_session=True,
            )
        child.started_at, child.restart_at = time.monotonic(), None

    def _bury(self, child: Child) -> None:
        """End its whole group, which holds Triton's Python processes too."""
        if child.process:
            with suppress(ProcessLookupError, PermissionError):
                os.killpg(child.process.pid, signal.SIGKILL)
            child.process.wait()
            child.clean_up()
            shutil.rmtree(self._scratch / child.name, ignore_errors=True)

    def _trim(self, log: Path) -> None:
        with suppress(OSError):
            if log.stat().st_size > MAX_LOG_BYTES:
                shutil.copy(log, log.with_suffix(".log.1"))
                os.truncate(log, 0)
