"""Deciding who a caller is, and what it may call."""

import asyncio
import time
from collections import Counter
from dataclasses import dataclass
from pathlib import Path

from pitsight.errors import BusyError, ForbiddenError, InputError, TokenError
from pitsight.rpc.transport import is_loopback
from pitsight.service.settings import ServiceSettings
from pitsight.store import Store
from pitsight.tokens import Token, Tokens, secret_digest

REFRESH_EVERY_S = 1.0

OPEN = {"Check", "List", "Watch"}
"""Health needs no token."""
FOR_VEHICLES = {
    *("Detect", "DetectStream", "PullModel"),
    *("BeginUpload", "UploadFrame", "FinishUpload"),
    "ServerReflectionInfo",
}

ON_THIS_MACHINE = Token(name="(loopback)", role="operator")
FIRST_OPERATOR = Token(name="(operator token)", role="operator")
ANYONE = Token(name="(anyone)", role="vehicle")


@dataclass(frozen=True)
class Call:
    """What a method knows of the call that it serves."""

    caller: Token
    authorization: str
    seconds_left: float | None


class Guard:
    """It checks against a copy of the tokens, so that vehicles are served while the store is down."""

    def __init__(self, settings: ServiceSettings, store: Store) -> None:
        self._settings, self._tokens = settings, Tokens(store)
        self._stored: dict[str, Token] = {}
        self._known: dict[str, Token] = {}
        self._refreshing = asyncio.Lock()
        self._refreshes = 0
        self._second, self._calls = 0, Counter[str]()
        self.needs_token = not (is_loopback(settings.host) and is_loopback(settings.inside_host))

    async def refresh(self) -> None:
        """Callers that wait together share one look at the store, begun after all of them asked."""
        asked_during = self._refreshes
        async with self._refreshing:
            if self._refreshes == asked_during:
                self._refreshes += 1
                self._stored = await asyncio.to_thread(self._read)
                self._known = {token.secret_sha256: token for token in self._stored.values()}
                if first := self._settings.operator_token:
                    self._known[secret_digest(first.get_secret_value())] = FIRST_OPERATOR

    def require_operator(self) -> None:
        settings = self._settings
        if self.needs_token and not any(token.role == "operator" for token in self._known.values()):
            raise InputError(
                f"Listening on {settings.host} needs an operator's token; set PITSIGHT_OPERATOR_TOKEN to 24 "
                "or more random characters, or create one on loopback with `pitsight tokens create`."
            )

    async def admit(self, method: str, authorization: str) -> Token:
        if method not in OPEN:
            known = self._known.get(_digest(authorization))
            self._count(known.name if known else "(unknown)" if authorization else "(none)")
            if authorization and not known:
                # The token may have been made a moment ago.
                await self.refresh()
        return self.check(method, authorization)

    def _count(self, caller: str) -> None:
        if (second := int(time.monotonic())) != self._second:
            self._second, self._calls = second, Counter()
        self._calls[caller] += 1
        if self._calls[caller] > (limit := self._settings.calls_per_s):
            raise BusyError(f"One token may make {limit:,} calls a second; slow down, or use a stream.")

    def check(self, method: str, authorization: str) -> Token:
        if method in OPEN:
            return ANYONE
        if not authorization:
            if self.needs_token:
                raise TokenError("This server needs a token; set PITSIGHT_TOKEN.")
            return ON_THIS_MACHINE
        token = self._known.get(_digest(authorization))
        if token is None:
            raise TokenError("The token is unknown or has been revoked; ask an operator for a new one.")
        if token.role != "operator" and method not in FOR_VEHICLES:
            raise ForbiddenError(
                f"A vehicle's token may only predict, pull models and upload; {method} needs an operator's."
            )
        return token

    def _read(self) -> dict[str, Token]:
        # A key holds its token's digest, so what is under it never changes.
        known = (
            (key, [self._stored[key]] if key in self._stored else self._tokens.read([key]))
            for key in self._tokens.stored_keys()
        )
        return {key: found[0] for key, found in known if found}


def require_tls(host: str, cert: Path | None, key: Path | None, client_ca: Path | None) -> None:
    if (cert or key or client_ca or not is_loopback(host)) and not (cert and key):
        raise InputError(
            f"Listening on {host} {'with TLS ' if is_loopback(host) else ''}needs a TLS certificate and "
            "its key; give --tls-cert and --tls-key, or PITSIGHT_TLS_CERT and PITSIGHT_TLS_KEY."
        )


def _digest(authorization: str) -> str:
    return secret_digest(authorization.rpartition(" ")[2])
