"""InferenceService."""

import asyncio
import hashlib
import time
from collections.abc import AsyncIterator
from functools import lru_cache

from pitsight.catalog import Catalog
from pitsight.rpc.messages import checked_request_id, item_message
from pitsight.service.dispatcher import Dispatcher
from pitsight.service.fleet import FleetState
from pitsight.service.guard import Call
from pitsight.service.routes import routes_of
from pitsight.service.server import Application, Chore
from pitsight.store import Store
from pitsight.v1 import inference_pb2 as pb
from pitsight_inference import bundles
from pitsight_inference.fleet_log import WRITE_EVERY_S, FleetLog
from pitsight_inference.gateway import Gateway
from pitsight_inference.lineup import Lineup
from pitsight_inference.pool import Pool
from pitsight_inference.promoter import Promoter
from pitsight_inference.settings import InferenceSettings
from pitsight_inference.shape.step import RECONSTRUCT

PULL_CHUNK_BYTES = 128 << 10
"""Small, as a vehicle keeps only the pieces that arrived whole."""
FOLLOW_EVERY_S, TIDY_EVERY_S = 0.5, 600.0


class Inference:
    def __init__(
        self, catalog: Catalog, lineup: Lineup, pool: Pool, jobs: Dispatcher, fleet: FleetLog
    ) -> None:
        self._catalog, self._lineup, self._jobs = catalog, lineup, jobs
        self._gateway, self._promoter = Gateway(lineup, pool, fleet), Promoter(catalog, lineup, pool)
        self._bundle = lru_cache(maxsize=8)(self._read_bundle)

    async def detect(self, request: pb.DetectRequest, call: Call) -> pb.DetectResponse:
        outcome = await self._gateway.answer(request, call.caller, time.monotonic())
        kind = outcome.WhichOneof("outcome") or "answer"
        return pb.DetectResponse(capture_time=request.capture_time, **{kind: getattr(outcome, kind)})

    def reconstruct(self, request: pb.ReconstructRequest, call: Call) -> pb.ReconstructResponse:
        return pb.ReconstructResponse(job=self._jobs.start(RECONSTRUCT, request))

    def detect_stream(
        self, requests: AsyncIterator[pb.DetectStreamRequest], call: Call
    ) -> AsyncIterator[pb.DetectStreamResponse]:
        return self._gateway.stream(requests, call.caller)

    async def pull_model(
        self, request: pb.PullModelRequest, call: Call
    ) -> AsyncIterator[pb.PullModelResponse]:
        model = await self._lineup.resolve(request.model, call.caller)
        data, sha256 = await asyncio.to_thread(self._bundle, model.reference)
        start = min(request.held_bytes, len(data)) if request.held_sha256 == sha256 else 0
        for offset in range(start, len(data), PULL_CHUNK_BYTES) or [start]:
            yield pb.PullModelResponse(
                sha256=sha256, offset_bytes=offset, data=data[offset : offset + PULL_CHUNK_BYTES]
            )

    async def promote(self, request: pb.PromoteRequest, call: Call) -> pb.PromoteResponse:
        model, comparisons = await self._promoter.promote(
            checked_request_id(request.request_id), request.model, request.dataset or None, request.force
        )
        return pb.PromoteResponse(
            promoted=item_message(model, promoted=True) if model else None,
            comparisons=[pb.Comparison(**comparison.model_dump()) for comparison in comparisons],
        )

    async def rollback(self, request: pb.RollbackRequest, call: Call) -> pb.RollbackResponse:
        model = await self._promoter.rollback(
            checked_request_id(request.request_id), request.name, request.force
        )
        return pb.RollbackResponse(promoted=item_message(model, promoted=True) if model else None)

    def _read_bundle(self, reference: str) -> tuple[bytes, str]:
        data = bundles.bundle(self._catalog, self._catalog.model(reference))
        return data, hashlib.sha256(data).hexdigest()


def build(settings: InferenceSettings, store: Store) -> Application:
    catalog = Catalog(store)
    pool = Pool(catalog, settings)
    lineup, jobs = Lineup(catalog, pool), Dispatcher("inference", settings, store)
    fleet = FleetLog(FleetState(settings.redis()))
    chores = [
        Chore(WRITE_EVERY_S, fleet.write),
        jobs.chore,
        Chore(FOLLOW_EVERY_S, lambda: pool.tend(lineup.promoted())),
        Chore(FOLLOW_EVERY_S, lineup.refresh),
        Chore(TIDY_EVERY_S, lambda: asyncio.to_thread(bundles.withdraw_deleted, catalog)),
    ]
    return Application(
        routes_of(pb.DESCRIPTOR, Inference(catalog, lineup, pool, jobs, fleet)), chores, lineup.is_ready
    )
