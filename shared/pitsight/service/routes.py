"""From an object with a method for each RPC to functions on bytes, which is all that the server calls.

A method is named as its RPC in snake case, and takes the request and the `Call`. It may be a coroutine, an
asynchronous generator, or a plain function, which gets a thread.
"""

import asyncio
import inspect
import re
from collections.abc import AsyncGenerator, AsyncIterator, Callable
from contextlib import aclosing
from dataclasses import dataclass
from typing import Any

from google.protobuf.descriptor import FileDescriptor, MethodDescriptor
from google.protobuf.message import DecodeError, Message
from google.protobuf.message_factory import GetMessageClass

from pitsight.errors import InputError
from pitsight.service.guard import Call

Handler = Callable[[AsyncIterator[bytes], Call], AsyncGenerator[bytes, None]]


@dataclass(frozen=True)
class Route:
    method: MethodDescriptor
    handler: Handler


def path_of(method: MethodDescriptor) -> str:
    return f"/{method.containing_service.full_name}/{method.name}"


def methods_of(file: FileDescriptor) -> list[MethodDescriptor]:
    return [method for service in file.services_by_name.values() for method in service.methods]


def routes_of(file: FileDescriptor, servicer: object) -> list[Route]:
    return [
        Route(
            method, _handler(method, getattr(servicer, re.sub("(?<!^)(?=[A-Z])", "_", method.name).lower()))
        )
        for method in methods_of(file)
    ]


async def only(requests: AsyncIterator[bytes]) -> bytes:
    async for request in requests:
        return request
    raise InputError("The call had no request.")


def _handler(method: MethodDescriptor, serve: Callable[..., Any]) -> Handler:
    kind = GetMessageClass(method.input_type)

    def parsed(data: bytes) -> Message:
        try:
            return kind.FromString(data)
        except DecodeError:
            raise InputError(f"The request is not a valid {method.input_type.full_name} message.") from None

    async def handle(requests: AsyncIterator[bytes], call: Call) -> AsyncGenerator[bytes, None]:
        given = (
            (parsed(data) async for data in requests)
            if method.client_streaming
            else parsed(await only(requests))
        )
        if method.server_streaming:
            async with aclosing(serve(given, call)) as responses:
                async for response in responses:
                    yield response.SerializeToString()
        elif inspect.iscoroutinefunction(serve):
            yield (await serve(given, call)).SerializeToString()
        else:
            yield (await asyncio.to_thread(serve, given, call)).SerializeToString()

    return handle
