"""`pitsight up`: start everything in order, keep it running, and stop it in the reverse order."""

import json
import signal
import sys
import time
from pathlib import Path
from urllib.parse import quote

from filelock import FileLock, Timeout

from pitsight.errors import ConflictError, PitsightError
from pitsight.rpc.transport import address_of
from pitsight.service.guard import require_tls
from pitsight.store import FolderStore
from pitsight_console.up.components import LOOPBACK, Components, Options, require_free_port
from pitsight_console.up.supervisor import Child, Supervisor

START_S = 180.0
LOOK_EVERY_S = 0.1
STATE, TARGETS = "running.json", "targets.json"


def up(folder: Path, options: Options) -> None:
    require_tls(options.host, options.tls_cert, options.tls_key, options.client_ca)
    folder.mkdir(parents=True, exist_ok=True)
    # It holds passwords, and data that they guard.
    folder.chmod(0o700)
    try:
        held = FileLock(folder / ".lock").acquire(timeout=0)
    except Timeout:
        raise ConflictError(
            f"A system is running on {folder}; stop it, or set another PITSIGHT_HOME."
        ) from None
    with held:
        require_free_port(options.host, options.port, "--port")
        require_free_port(options.host, options.dashboard_port, "--dashboard-port")
        _System(folder, options).run()


class _System:
    def __init__(self, folder: Path, options: Options) -> None:
        self._folder, self._options = FolderStore(folder), options
        self._components = Components(folder, options)
        (folder / "logs").mkdir(exist_ok=True)
        self._supervisor = Supervisor(folder / "logs", folder / "tmp")
        self._stages: list[list[Child]] = []
        self._stopping = False

    def run(self) -> None:
        for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
            signal.signal(number, lambda *_: setattr(self, "_stopping", True))
        try:
            started = time.monotonic()
            if self._start(self._components.storage()):
                self._components.prepare_store()
                if self._start(self._components.backends(), self._components.services()):
                    self._write_state()
                    self._announce(time.monotonic() - started)
            while not self._stopping:
                if self._supervisor.tend(lambda news: print(news, file=sys.stderr, flush=True)):
                    self._write_state()
                time.sleep(2 * LOOK_EVERY_S)
        finally:
            for stage in reversed(self._stages):
                self._supervisor.stop(stage)
            self._folder.delete(STATE)

    def _start(self, *stages: list[Child]) -> bool:
        """False if it was stopped meanwhile."""
        self._stages += stages
        waiting, deadline = [child for stage in stages for child in stage], time.monotonic() + START_S
        for child in waiting:
            self._supervisor.add(child)
        while not self._stopping:
            for child in self._supervisor.children:
                if child.process and child.process.poll() is not None:
                    raise self._failure(child, "did not start")
            while waiting and waiting[-1].is_ready():
                waiting.pop()
            if not waiting:
                return True
            if time.monotonic() > deadline:
                raise self._failure(waiting[-1], "did not become ready")
            time.sleep(LOOK_EVERY_S)
        return False

    def _failure(self, child: Child, what: str) -> PitsightError:
        log = self._supervisor.log_of(child)
        last = (log.read_text(errors="replace").strip().splitlines() or ["It wrote nothing."])[-1]
        try:
            last = json.loads(last)["message"]
        except (ValueError, KeyError, TypeError):
            last = f"{last[:300]} (see {log})"
        cure = " `pitsight up --no-triton` does without it." * (child.name == "triton")
        return PitsightError(f"{child.name} {what}. {last}{cure}")

    def _write_state(self) -> None:
        state = {
            "address": address_of(self._options.host, self._options.port),
            "dashboard": self._dashboard_url,
            "ports": self._components.ports,
            "metrics_ports": self._components.metrics_ports,
            "pids": {child.name: child.process.pid for child in self._supervisor.children if child.process},
        }
        self._folder.put(STATE, json.dumps(state, indent=2).encode())
        self._folder.put(TARGETS, json.dumps(self._components.scrape_targets(), indent=2).encode())

    @property
    def _dashboard_url(self) -> str:
        options = self._options
        return f"http{'s' * bool(options.tls_cert)}://{address_of(options.host, options.dashboard_port)}/"

    def _announce(self, seconds: float) -> None:
        options, ports, root = self._options, self._components.ports, self._folder.root
        address = address_of(options.host, options.port)
        shown = {name: port for name, port in ports.items() if options.with_triton or name != "triton"}
        # A log must not get the token.
        key = (
            f"#token={quote(self._components.operator_token)}"
            if sys.stdout.isatty()
            else "  (sign in with PITSIGHT_OPERATOR_TOKEN, or else the operator's token in secrets.json)"
        )
        lines = [
            f"Pitsight is ready after {seconds:.0f} s. Stop it with Ctrl-C.",
            f"  {'gRPC':<12}{address}{' (TLS)' if options.tls_cert else ''}",
            f"  {'dashboard':<12}{self._dashboard_url}{key}",
            *(f"  {name:<12}{LOOPBACK}:{port}" for name, port in shown.items()),
            f"  {'metrics':<12}{root / TARGETS}",
            f"  {'passwords':<12}{root / 'secrets.json'}",
            f"  {'logs':<12}{root / 'logs'}",
            f"In another shell: export PITSIGHT_SERVER={address}",
        ]
        print("\n".join(lines), flush=True)
