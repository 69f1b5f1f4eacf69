"""Passing calls on to the four services, bytes untouched."""

import asyncio
import time
from collections.abc import AsyncGenerator, AsyncIterator, Iterator
from contextlib import contextmanager, suppress
from functools import partial
from typing import Any

import grpc
from google.protobuf.descriptor import MethodDescriptor

from pitsight.errors import LateError, UnavailableError
from pitsight.rpc.transport import CLIENT_OPTIONS, REQUEST_ID_HEADER, SENTENCE_TRAILER, is_loopback
from pitsight.service import logs
from pitsight.service.guard import Call
from pitsight.service.routes import Route, methods_of, only, path_of
from pitsight.service.server import StatusError
from pitsight.service.settings import ServiceSettings
from pitsight.v1 import annotation_pb2, capture_pb2, inference_pb2, training_pb2

RENEW_AFTER_S = 5.0
FILES = {
    "capture": capture_pb2,
    "annotation": annotation_pb2,
    "training": training_pb2,
    "inference": inference_pb2,
}


class ConsoleSettings(ServiceSettings):
    capture: str
    annotation: str
    training: str
    inference: str
    """Each service's host:port."""


class Forwarder:
    def __init__(self, settings: ConsoleSettings) -> None:
        self._settings = settings
        self._channels: dict[str, tuple[grpc.aio.Channel, float]] = {}

    def routes(self) -> list[Route]:
        return [
            Route(method, partial(self._forward, service, method))
            for service, file in FILES.items()
            for method in methods_of(file.DESCRIPTOR)
        ]

    async def ask(self, service: str, method: MethodDescriptor, request: bytes, call: Call) -> bytes:
        send: grpc.aio.UnaryUnaryMultiCallable[bytes, bytes]
        send = self._channel_to(service).unary_unary(path_of(method))
        with _passed_on(service):
            return await send(request, **_options(call))

    def _channel_to(self, service: str) -> grpc.aio.Channel:
        """One that fails is replaced, as gRPC waits up to two minutes before it looks a name up again."""
        channel, made_at = self._channels.get(service, (None, 0.0))
        is_failing = channel and channel.get_state() == grpc.ChannelConnectivity.TRANSIENT_FAILURE
        if channel is None or (is_failing and time.monotonic() - made_at > RENEW_AFTER_S):
            channel = _channel(getattr(self._settings, service), self._settings)
            self._channels[service] = channel, time.monotonic()
        return channel

    async def _forward(
        self, service: str, method: MethodDescriptor, requests: AsyncIterator[bytes], call: Call
    ) -> AsyncGenerator[bytes, None]:
        if not (method.client_streaming or method.server_streaming):
            yield await self.ask(service, method, await only(requests), call)
            return
        stream: grpc.aio.StreamStreamCall[bytes, bytes]
        stream = self._channel_to(service).stream_stream(path_of(method))(**_options(call))
        pump = asyncio.create_task(_pump(requests, stream))
        try:
            with _passed_on(service):
                while isinstance(response := await stream.read(), bytes):
                    yield response
        finally:
            pump.cancel()
            stream.cancel()


async def _pump(requests: AsyncIterator[bytes], stream: grpc.aio.StreamStreamCall[bytes, bytes]) -> None:
    # The reading side reports why a stream has ended.
    with suppress(grpc.RpcError, asyncio.InvalidStateError):
        async for request in requests:
            await stream.write(request)
        await stream.done_writing()


def _channel(address: str, settings: ConsoleSettings) -> grpc.aio.Channel:
    target, options = f"dns:///{address}", [*CLIENT_OPTIONS, ("grpc.lb_policy_name", "round_robin")]
    if is_loopback(address.rpartition(":")[0]) and not settings.services_ca:
        return grpc.aio.insecure_channel(target, options)
    files = (settings.services_ca, settings.services_key, settings.services_cert)
    credentials = grpc.ssl_channel_credentials(*(path.read_bytes() if path else None for path in files))
    return grpc.aio.secure_channel(target, credentials, options)


def _options(call: Call) -> dict[str, Any]:
    headers = {REQUEST_ID_HEADER: logs.request_id.get(), "authorization": call.authorization}
    return {
        "timeout": call.seconds_left,
        "metadata": [(key, value) for key, value in headers.items() if value],
    }


@contextmanager
def _passed_on(service: str) -> Iterator[None]:
    try:
        yield
    except grpc.aio.AioRpcError as error:
        if SENTENCE_TRAILER in tuple(error.trailing_metadata() or ()):
            raise StatusError(error.code(), error.details() or "") from None
        if error.code() == grpc.StatusCode.DEADLINE_EXCEEDED:
            raise LateError(f"The {service} service did not answer in time.") from None
        raise UnavailableError(f"The {service} service is down or starting; try again shortly.") from None
