"""The plain HTTP port of every process: /metrics for Prometheus, and /live and /ready for the kubelet.

The kubelet's own gRPC probes do not speak TLS.
"""

import socket
import threading
import time
from collections.abc import Callable, Iterable
from typing import Any
from wsgiref.simple_server import WSGIRequestHandler, make_server

from prometheus_client.exposition import ThreadingWSGIServer, make_wsgi_app

from pitsight.errors import InputError

STALLED_S = 30.0


class Probes:
    def __init__(self, host: str, port: int | None) -> None:
        self.is_ready: Callable[[], bool] = lambda: False
        self._beat_at: float | None = None
        self._metrics = make_wsgi_app()
        if port:
            self._listen(host, port)

    async def beat(self) -> None:
        """Once an event loop has called this, the process is alive only while it goes on doing so."""
        self._beat_at = time.monotonic()

    def _is_alive(self) -> bool:
        return self._beat_at is None or time.monotonic() - self._beat_at < STALLED_S

    def _listen(self, host: str, port: int) -> None:
        class Server(ThreadingWSGIServer):
            address_family = socket.AF_INET6 if ":" in host else socket.AF_INET

        try:
            server = make_server(host, port, self._respond, Server, _Quiet)
        except OSError as error:
            raise InputError(f"Cannot serve metrics on port {port}: {error.strerror}.") from error
        threading.Thread(target=server.serve_forever, daemon=True).start()

    def _respond(self, request: dict[str, Any], start: Any) -> Iterable[bytes]:
        if probe := {"/live": self._is_alive, "/ready": self.is_ready}.get(request["PATH_INFO"]):
            start("200 OK" if probe() else "503 Service Unavailable", [])
            return []
        page: Iterable[bytes] = self._metrics(request, start)
        return page


class _Quiet(WSGIRequestHandler):
    def log_message(self, *_: Any) -> None:
        pass
