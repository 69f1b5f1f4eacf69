"""The gRPC server of every service: tokens, errors, logs, metrics, health, reflection and the drain."""

import asyncio
import logging
import re
import signal
import ssl
import time
import uuid
from collections.abc import AsyncIterator, Awaitable, Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import aclosing
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import grpc
import prometheus_client
from grpc import StatusCode
from grpc_health.v1 import health_pb2
from grpc_reflection.v1alpha import reflection, reflection_pb2

from pitsight.errors import InputError, PitsightError, UnavailableError
from pitsight.rpc.status import code_of, detail_of
from pitsight.rpc.transport import REQUEST_ID_HEADER, SENTENCE_TRAILER, SERVER_OPTIONS, address_of
from pitsight.service import logs
from pitsight.service.guard import REFRESH_EVERY_S, Call, Guard, require_tls
from pitsight.service.probes import Probes
from pitsight.service.routes import Route, path_of, routes_of
from pitsight.service.settings import ServiceSettings
from pitsight.store import Store

DRAIN_S = 15.0
ENDLESS = {"DetectStream", "WatchJob", "Watch", "ServerReflectionInfo"}
"""A drain ends these soon, instead of waiting for them. Their callers reconnect."""
ENDLESS_DRAIN_S = 0.5
THREADS = 32
MAX_CALLS = 4096

CALLS = prometheus_client.Counter("pitsight_rpc_calls", "Calls that have ended", ["method", "code"])
CALL_SECONDS = prometheus_client.Histogram("pitsight_rpc_seconds", "How long calls took", ["method"])

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Chore:
    every_s: float
    do: Callable[[], Awaitable[object]]


@dataclass
class Application:
    routes: list[Route]
    chores: list[Chore] = field(default_factory=list)
    is_ready: Callable[[], bool] = lambda: True


class StatusError(Exception):
    """Another service's status, to be passed on as it is."""

    def __init__(self, code: StatusCode, detail: str) -> None:
        super().__init__(detail)
        self.code = code


async def serve(settings: ServiceSettings, store: Store, application: Application, probes: Probes) -> None:
    """Run until SIGTERM or SIGINT, then let the calls under way finish."""
    loop, stopping = asyncio.get_running_loop(), asyncio.Event()
    loop.set_default_executor(ThreadPoolExecutor(THREADS))
    guard = Guard(settings, store)
    await guard.refresh()
    guard.require_operator()

    services = sorted({route.method.containing_service.full_name for route in application.routes})

    def is_ready() -> bool:
        return application.is_ready() and not stopping.is_set()

    health = _Health(services, is_ready)
    ageing = [("grpc.max_connection_age_ms", 1000 * age_s)] if (age_s := settings.connection_age_s) else []
    calls = _Calls(guard)
    server = grpc.aio.server(options=SERVER_OPTIONS + ageing, maximum_concurrent_rpcs=MAX_CALLS)
    server.add_generic_rpc_handlers(
        [calls.handlers([*application.routes, *_standard_routes(health, services)])]
    )
    _listen(server, settings.host, settings.port, settings.tls_cert, settings.tls_key, settings.client_ca)
    if settings.inside_port:
        files = settings.services_cert, settings.services_key, settings.services_ca
        _listen(server, settings.inside_host, settings.inside_port, *files)
    await server.start()
    probes.is_ready = is_ready
    for number in (signal.SIGTERM, signal.SIGINT):
        loop.add_signal_handler(number, stopping.set)
    own = Chore(REFRESH_EVERY_S, guard.refresh), Chore(REFRESH_EVERY_S, probes.beat)
    chores = [asyncio.create_task(_repeat(chore)) for chore in (*own, *application.chores)]
    log.info("listening", extra={"address": address_of(settings.host, settings.port)})

    await stopping.wait()
    log.info("draining")
    calls.end_endless()
    await server.stop(DRAIN_S)
    for chore in chores:
        chore.cancel()
    log.info("stopped")


def _listen(
    server: grpc.aio.Server, host: str, port: int, cert: Path | None, key: Path | None, client_ca: Path | None
) -> None:
    require_tls(host, cert, key, client_ca)
    address = address_of(host, port)
    try:
        if cert and key:
            # gRPC would report an unusable pair as a port that is taken.
            ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER).load_cert_chain(cert, key, "")
            pair = key.read_bytes(), cert.read_bytes()
            clients = client_ca.read_bytes() if client_ca else None
            server.add_secure_port(address, grpc.ssl_server_credentials([pair], clients, bool(clients)))
        else:
            server.add_insecure_port(address)
    except OSError as error:
        raise InputError(
            f"Cannot use the TLS files ({error}); give a PEM certificate and its plain key."
        ) from error
    except RuntimeError as error:
        raise InputError(f"Cannot listen on {address}; choose a port that is free.") from error


async def _repeat(chore: Chore) -> None:
    while True:
        try:
            await chore.do()
        except PitsightError as error:
            log.warning(str(error))
        except Exception:
            log.exception("a chore failed")
        await asyncio.sleep(chore.every_s)


class _Calls:
    """Every RPC is served as a stream of bytes, so that a caller is checked before its request is read."""

    def __init__(self, guard: Guard) -> None:
        self._guard = guard
        self._endless: set[asyncio.Timeout] = set()

    def handlers(self, routes: Sequence[Route]) -> grpc.GenericRpcHandler:
        by_path: dict[str, grpc.RpcMethodHandler[bytes, bytes]] = {
            path_of(route.method): grpc.stream_stream_rpc_method_handler(self._behaviour(route))
            for route in routes
        }

        class Handlers(grpc.GenericRpcHandler):
            def service(self, handler_call_details: grpc.HandlerCallDetails) -> Any:
                return by_path.get(handler_call_details.method)

        return Handlers()

    def end_endless(self) -> None:
        for limit in self._endless:
            limit.reschedule(asyncio.get_running_loop().time() + ENDLESS_DRAIN_S)

    def _behaviour(self, route: Route) -> Any:
        name = route.method.name
        CALLS.labels(name, StatusCode.UNAVAILABLE.name)

        async def behave(_: object, context: grpc.aio.ServicerContext[bytes, bytes]) -> None:
            headers = {key: str(value) for key, value in context.invocation_metadata() or ()}
            given_id = headers.get(REQUEST_ID_HEADER, "")
            request_id = given_id if re.fullmatch(r"[\w.-]{1,64}", given_id) else uuid.uuid4().hex[:16]
            logs.request_id.set(request_id)
            started, code, detail = time.monotonic(), StatusCode.CANCELLED, ""
            facts = {"method": name, "peer": context.peer()}
            try:
                await self._serve(route, context, headers.get("authorization", ""), facts)
                code = StatusCode.OK
            except PitsightError as error:
                code, detail = code_of(error), detail_of(error)
            except StatusError as error:
                code, detail = error.code, str(error)
            except Exception:
                if not context.done():
                    log.exception("a call failed")
                    code, detail = (
                        StatusCode.INTERNAL,
                        f"The server failed; look for {request_id} in its log.",
                    )
            finally:
                seconds = time.monotonic() - started
                CALLS.labels(name, code.name).inc()
                CALL_SECONDS.labels(name).observe(seconds)
                if name != "Check":
                    log.info(
                        detail or "call", extra={**facts, "code": code.name, "ms": round(1e3 * seconds, 1)}
                    )
            context.set_code(code)
            context.set_details(detail)
            context.set_trailing_metadata(
                [(REQUEST_ID_HEADER, request_id), *[SENTENCE_TRAILER] * bool(detail)]
            )

        return behave

    async def _serve(
        self,
        route: Route,
        context: grpc.aio.ServicerContext[bytes, bytes],
        authorization: str,
        facts: dict[str, str],
    ) -> None:
        name = route.method.name
        caller = await self._guard.admit(name, authorization)
        facts["caller"] = caller.name

        async def requests() -> AsyncIterator[bytes]:
            while isinstance(request := await context.read(), bytes):
                self._guard.check(name, authorization)
                yield request

        responses = route.handler(requests(), Call(caller, authorization, context.time_remaining()))
        try:
            async with asyncio.timeout(None) as limit, aclosing(responses):
                if name in ENDLESS:
                    self._endless.add(limit)
                async for response in responses:
                    if route.method.server_streaming:
                        self._guard.check(name, authorization)
                    await context.write(response)
        except TimeoutError:
            if not limit.expired():
                raise
            raise UnavailableError("The server is stopping; connect again.") from None
        finally:
            self._endless.discard(limit)


class _Health:
    def __init__(self, services: Sequence[str], is_ready: Callable[[], bool]) -> None:
        self._services, self._is_ready = ["", *services], is_ready

    async def check(self, request: Any, call: Call) -> Any:
        if request.service not in self._services:
            raise StatusError(StatusCode.NOT_FOUND, "This server has no such service.")
        return health_pb2.HealthCheckResponse(status="SERVING" if self._is_ready() else "NOT_SERVING")

    async def list(self, request: Any, call: Call) -> Any:
        status = await self.check(health_pb2.HealthCheckRequest(), call)
        return health_pb2.HealthListResponse(statuses=dict.fromkeys(self._services, status))

    async def watch(self, request: Any, call: Call) -> AsyncIterator[Any]:
        last = None
        while True:
            if (now := await self.check(request, call)) != last:
                yield (last := now)
            await asyncio.sleep(ENDLESS_DRAIN_S / 2)


@dataclass(frozen=True)
class _Reflection:
    services: list[str]

    def server_reflection_info(self, requests: Any, call: Call) -> Any:
        return reflection.aio.ReflectionServicer(self.services).ServerReflectionInfo(requests, None)


def _standard_routes(health: _Health, services: list[str]) -> list[Route]:
    listed = [*services, "grpc.health.v1.Health", reflection.SERVICE_NAME]
    return [
        *routes_of(health_pb2.DESCRIPTOR, health),
        *routes_of(reflection_pb2.DESCRIPTOR, _Reflection(listed)),
    ]
