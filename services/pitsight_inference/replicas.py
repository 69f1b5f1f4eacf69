"""Where a model runs: in a Triton server, or in the gateway itself."""

import asyncio
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from functools import partial
from typing import Any, Protocol

import numpy as np
import tritonclient.grpc.aio as triton
from tritonclient.utils import InferenceServerException

from pitsight.catalog import Catalog
from pitsight.errors import BusyError, ConflictError, PitsightError, UnavailableError
from pitsight.items import Model
from pitsight.rpc.transport import CLIENT_OPTIONS
from pitsight_inference import bundles
from pitsight_inference.settings import InferenceSettings

LOAD_S, ASK_S = 300.0, 3.0
SECRET_HEADER = "triton-grpc-protocol-secret"


class Replica(Protocol):
    """Models go by their served names."""

    async def loaded(self) -> set[str]: ...

    async def load(self, model: Model) -> None:
        """Returns once the model is warm."""

    async def unload(self, name: str) -> None: ...

    async def run(self, name: str, request: bytes, is_crowded: bool) -> bytes:
        """As `ServedModel.outcome`. Raises UnavailableError if another replica might do better."""

    async def close(self) -> None: ...


class TritonReplica:
    def __init__(self, address: str, name: str, catalog: Catalog, settings: InferenceSettings) -> None:
        """`name` is what its address was found under, and so what its certificate must show."""
        self._client = triton.InferenceServerClient(
            address,
            ssl=bool(settings.services_ca),
            root_certificates=settings.services_ca,
            private_key=settings.services_key,
            certificate_chain=settings.services_cert,
            channel_args=[*_channel_options(), ("grpc.ssl_target_name_override", name)],
        )
        self._catalog, self._instances = catalog, settings.instances
        self._headers = {SECRET_HEADER: settings.triton_secret.get_secret_value()}

    async def loaded(self) -> set[str]:
        # Not the repository's index, which Triton cannot give while the store is down.
        with _translated():
            figures = await self._client.get_inference_statistics(headers=self._headers, client_timeout=ASK_S)
        return {entry.name for entry in figures.model_stats}

    async def load(self, model: Model) -> None:
        await asyncio.to_thread(bundles.publish, self._catalog, model, self._instances)
        with _translated(f"Triton cannot load {model.reference}", ConflictError):
            await self._client.load_model(bundles.served_name(model), self._headers, client_timeout=LOAD_S)

    async def unload(self, name: str) -> None:
        with _translated():
            await self._client.unload_model(name, self._headers, client_timeout=ASK_S)

    async def run(self, name: str, request: bytes, is_crowded: bool) -> bytes:
        tensor = triton.InferInput("request", [len(request)], "UINT8")
        tensor.set_data_from_numpy(np.frombuffer(request, np.uint8))
        crowded = triton.InferInput("crowded", [1], "BOOL").set_data_from_numpy(np.array([is_crowded]))
        with _translated():
            result = await self._client.infer(name, [tensor, crowded], headers=self._headers)
        return bytes(result.as_numpy("outcome").tobytes())

    async def close(self) -> None:
        await self._client.close()


def _channel_options() -> list[tuple[str, Any]]:
    # Triton hangs up on a client that pings as often as a vehicle does.
    return [(key, value) for key, value in CLIENT_OPTIONS if "keepalive" not in key]


@contextmanager
def _translated(failure: str = "Triton failed", kind: type[PitsightError] = PitsightError) -> Iterator[None]:
    try:
        yield
    except InferenceServerException as error:
        cause = str(error.message()).strip().splitlines()[0][:400]
        if "queue size" in cause:
            raise BusyError("Triton has more frames than it can search in time; send fewer.") from None
        if str(error.status()).rpartition(".")[2] in (
            "UNAVAILABLE",
            "DEADLINE_EXCEEDED",
            "CANCELLED",
            "NOT_FOUND",
        ):
            raise UnavailableError("Triton is down or starting; try again shortly.") from error
        raise kind(f"{failure}: {cause}") from None


class GatewayReplica:
    def __init__(self, catalog: Catalog, settings: InferenceSettings) -> None:
        self._catalog, self._threads = catalog, ThreadPoolExecutor(settings.instances)
        self._instances = settings.instances
        self._predictors: dict[str, Any] = {}

    async def loaded(self) -> set[str]:
        return set(self._predictors)

    async def load(self, model: Model) -> None:
        from pitsight.serving import ServedModel

        bundle = await asyncio.to_thread(bundles.bundle, self._catalog, model)
        views = await asyncio.to_thread(self._catalog.view_files, model)
        try:
            self._predictors[bundles.served_name(model)] = await asyncio.to_thread(
                ServedModel, bundle, self._instances, views, partial(self._catalog.view_file, model)
            )
        except Exception as error:  # ONNX Runtime's errors share no base class.
            raise ConflictError(f"Cannot load {model.reference}: {error}") from error

    async def unload(self, name: str) -> None:
        self._predictors.pop(name, None)

    async def run(self, name: str, request: bytes, is_crowded: bool) -> bytes:
        if name not in self._predictors:
            raise UnavailableError("The model is not loaded; try again shortly.")
        loop = asyncio.get_running_loop()
        return bytes(
            await loop.run_in_executor(self._threads, self._predictors[name].outcome, request, is_crowded)
        )

    async def close(self) -> None:
        self._threads.shutdown(wait=False)
