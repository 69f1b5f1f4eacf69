"""Fetching a model's bundle over a link that may break."""

import hashlib

from pitsight.errors import DamagedError
from pitsight.rpc.connection import Connection
from pitsight.v1.inference_pb2 import PullModelRequest
from pitsight.v1.inference_pb2_grpc import InferenceServiceStub

ATTEMPT_S = 120.0


class Download:
    """It keeps what has arrived, so each `fetch` asks only for what is missing or new."""

    def __init__(self, connection: Connection, model: str, held: bytes = b"") -> None:
        self._connection, self._model = connection, model
        self._data, self._sha256 = bytearray(held), hashlib.sha256(held).hexdigest()

    def fetch(self, patience_s: float | None = None) -> bytes:
        self._connection.retried(self._continue, patience_s)
        if hashlib.sha256(self._data).hexdigest() != self._sha256:
            self._data.clear()
            raise DamagedError(f"The download of '{self._model}' does not match its checksum; pull it again.")
        return bytes(self._data)

    def _continue(self) -> None:
        request = PullModelRequest(model=self._model, held_sha256=self._sha256, held_bytes=len(self._data))
        stub = InferenceServiceStub(self._connection.channel)
        for piece in stub.PullModel(request, timeout=ATTEMPT_S, metadata=self._connection.metadata):
            self._sha256 = piece.sha256
            self._data[piece.offset_bytes :] = piece.data
