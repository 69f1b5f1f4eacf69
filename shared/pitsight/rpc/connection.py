"""A client's connection to a server: TLS, the token, and calls that wait out an outage."""

import os
import re
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, cast

import grpc

from pitsight.errors import BusyError, InputError, LateError, PitsightError, UnavailableError
from pitsight.rpc.status import error_of
from pitsight.rpc.transport import CLIENT_OPTIONS, SENTENCE_TRAILER, is_loopback

DEFAULT_PORT = 8470
CALL_S = 60.0
PATIENCE_S = 60.0
FIRST_CONTACT_S = 3.0
"""An address that has never answered is more likely wrong than briefly down."""

File = str | os.PathLike[str]


class Connection:
    """Each argument that is left out comes from the environment, as `PITSIGHT_SERVER` and so on.

    Beyond loopback it always uses TLS, so a token never travels in the clear.
    """

    def __init__(
        self,
        server: str | None = None,
        token: str | None = None,
        ca: File | None = None,
        client_cert: File | None = None,
        client_key: File | None = None,
        patience_s: float = PATIENCE_S,
    ) -> None:
        self._patience_s = patience_s
        self.address = (server or os.environ.get("PITSIGHT_SERVER") or f"127.0.0.1:{DEFAULT_PORT}").strip()
        parts = re.fullmatch(r"([\w.-]+|\[[0-9A-Fa-f:]+\]):(\d{1,5})", self.address)
        if not parts or not 0 < int(parts[2]) < 65536:
            raise InputError(f"Give the server as host:port, not {self.address!r}.")
        secret = (os.environ.get("PITSIGHT_TOKEN", "") if token is None else token).strip()
        if not re.fullmatch("[!-~]*", secret):
            raise InputError("The token holds a space or a character that no token has; copy it again.")
        self.metadata = (("authorization", f"Bearer {secret}"),) if secret else ()
        roots, key, chain = (
            _pem(given or os.environ.get(f"PITSIGHT_{name}"))
            for given, name in ((ca, "CA"), (client_key, "CLIENT_KEY"), (client_cert, "CLIENT_CERT"))
        )
        if bool(key) != bool(chain):
            raise InputError("A client certificate and its key go together; give both.")
        self._is_secure = bool(roots or key) or not is_loopback(parts[1])
        target = f"dns:///{self.address}"
        if self._is_secure:
            credentials = grpc.ssl_channel_credentials(roots, key, chain)
            self.channel = grpc.secure_channel(target, credentials, CLIENT_OPTIONS)
        else:
            self.channel = grpc.insecure_channel(target, CLIENT_OPTIONS)
        self._has_answered = False

    def close(self) -> None:
        self.channel.close()

    @contextmanager
    def translated(self) -> Iterator[None]:
        """Raise what a call raises as one of `pitsight.errors`."""
        try:
            yield
        except grpc.RpcError as error:
            raise self._error_of(cast(grpc.Call, error)) from None
        self._has_answered = True

    def call[RequestT, ValueT](
        self,
        method: "grpc.UnaryUnaryMultiCallable[RequestT, ValueT]",
        request: RequestT,
        timeout_s: float = CALL_S,
    ) -> ValueT:
        return self.retried(lambda: method(request, timeout=timeout_s, metadata=self.metadata))

    def download(self, method: Any, request: object) -> bytes:
        """Join the `data` of a stream's messages."""
        return self.retried(lambda: b"".join(piece.data for piece in method(request, metadata=self.metadata)))

    def retried[ValueT](self, call: Callable[[], ValueT], patience_s: float | None = None) -> ValueT:
        """Repeat a call that is safe to repeat while the server or the link is down."""
        failing_since = None
        while True:
            started = time.monotonic()
            try:
                with self.translated():
                    return call()
            except UnavailableError as error:
                # A stream that ran for long before it broke starts a new outage.
                if failing_since is None or time.monotonic() - started > PATIENCE_S:
                    failing_since = time.monotonic()
                known = self._has_answered or isinstance(error, LateError)
                usual_s = self._patience_s if known else min(FIRST_CONTACT_S, self._patience_s)
                if time.monotonic() - failing_since >= (usual_s if patience_s is None else patience_s):
                    raise
            time.sleep(0.3)

    def note_answer(self) -> None:
        self._has_answered = True

    def _error_of(self, call: grpc.Call) -> PitsightError:
        code, detail = call.code(), call.details() or ""
        if SENTENCE_TRAILER in [tuple(entry) for entry in call.trailing_metadata() or ()]:
            self._has_answered = True
            return error_of(code.value[0], detail)
        if code == grpc.StatusCode.DEADLINE_EXCEEDED:
            return LateError(f"{self.address} did not answer in time.")
        if code == grpc.StatusCode.RESOURCE_EXHAUSTED:
            return InputError(f"{detail}.") if "larger than" in detail else BusyError(f"{detail}.")
        if code == grpc.StatusCode.UNIMPLEMENTED:
            return InputError(
                f"{self.address} does not offer that; use the address that `pitsight up` prints."
            )
        check = "its certificate matches PITSIGHT_CA" if self._is_secure else "it needs no TLS (PITSIGHT_CA)"
        cause = re.sub(r"\s+", " ", detail.rpartition("last error: ")[2])[:200]
        return UnavailableError(
            f"Cannot reach {self.address} ({cause}); check that it runs, and that {check}."
        )


def _pem(path: File | None) -> bytes | None:
    try:
        return Path(path).read_bytes() if path else None
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}.") from error
