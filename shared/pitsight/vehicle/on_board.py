"""A copy of the promoted models on the vehicle, for when the link is down."""

import logging
import threading
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from pitsight import serving
from pitsight.errors import ConflictError, ForbiddenError, NotFoundError, PitsightError, UnavailableError
from pitsight.models import Predictor
from pitsight.rpc.connection import Connection
from pitsight.rpc.messages import merged
from pitsight.store import FolderStore
from pitsight.vehicle.download import Download
from pitsight.vehicle.frames import Frame, Timed

REFRESH_EVERY_S, SOONEST_REFRESH_S = 30.0, 2.0

log = logging.getLogger(__name__)


class OnBoard:
    """It follows promotions and rollbacks in the background, whenever the server can be reached."""

    def __init__(self, folder: Path, models: Sequence[str], connection: Connection) -> None:
        self._store, self._models = FolderStore(folder), models
        self._held: dict[str, tuple[bytes, Predictor]] = {}
        for model in models:
            try:
                with suppress(NotFoundError):
                    self._hold(model, self._store.get(_key(model)))
            except Exception as error:  # Protobuf's and ONNX Runtime's errors share no base class.
                log.warning(
                    f"The copy of '{model}' in {folder} is damaged, and will be pulled again: {error}"
                )
        self._downloads = {
            model: Download(connection, model, self._held[model][0] if model in self._held else b"")
            for model in models
        }
        self._pulling, self._due, self._closed = threading.Lock(), threading.Event(), threading.Event()
        self._follower = threading.Thread(target=self._follow, name="pitsight-on-board", daemon=True)
        self._follower.start()

    @property
    def versions(self) -> list[str]:
        return [predictor.model.reference for _, predictor in list(self._held.values())]

    @property
    def is_ready(self) -> bool:
        return len(self._held) == len(self._models)

    def answer[Answer: Timed](self, frame: Frame[Answer]) -> Answer:
        predictors = [predictor for _, predictor in list(self._held.values())]
        if len(predictors) < len(self._models):
            raise UnavailableError("No model is on board yet.")
        request = frame.request()
        return frame.answer(merged([serving.answer(one, request) for one in predictors]), on_board=True)

    def pull(self, patience_s: float | None = None) -> None:
        with self._pulling:
            for model, download in self._downloads.items():
                try:
                    data = download.fetch(patience_s)
                except (ConflictError, ForbiddenError, NotFoundError):
                    # It has been withdrawn, and must not live on here.
                    self._held.pop(model, None)
                    self._store.delete(_key(model))
                    raise
                if model not in self._held or self._held[model][0] != data:
                    # First, so that a full disk cannot leave a withdrawn version for the next start.
                    self._store.delete(_key(model))
                    self._hold(model, data)
                if not self._store.exists(_key(model)):
                    self._store.put(_key(model), data)

    def compare(self, served: list[str]) -> None:
        """Pull soon if the server has just answered with other versions."""
        if not set(served) <= set(self.versions) or len(self.versions) < len(self._models):
            self._due.set()

    def close(self) -> None:
        """Call it after closing the connection, which ends a download."""
        self._closed.set()
        self._due.set()
        self._follower.join()

    def _hold(self, model: str, data: bytes) -> None:
        self._held[model] = (data, serving.load_bundle(data))

    def _follow(self) -> None:
        while not self._closed.is_set():
            try:
                self.pull(patience_s=0)
            except UnavailableError:
                self._due.set()
            except Exception as error:  # This thread must outlive a full disk or a model that will not load.
                if isinstance(error, PitsightError) or not self._closed.wait(0.1):
                    log.warning(f"The model on board was not refreshed: {error}")
            self._closed.wait(SOONEST_REFRESH_S)
            self._due.wait(REFRESH_EVERY_S)
            self._due.clear()


def _key(model: str) -> str:
    return f"{model.replace(':', '@')}.bundle"
