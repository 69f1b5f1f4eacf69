"""`Commands` over the gRPC API."""

import shutil
import uuid
from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass
from datetime import timedelta
from functools import cache, partial
from pathlib import Path
from typing import TYPE_CHECKING, Self, cast

from pitsight.catalog import DEFAULT_SHAPE_MODEL
from pitsight.errors import InputError, TakenError
from pitsight.items import Item, Model
from pitsight.jobs import Job
from pitsight.jobs.context import Watcher
from pitsight.jobs.requests import Import, Request, Train
from pitsight.promotion import Comparison
from pitsight.removal import KEEP
from pitsight.rpc.connection import PATIENCE_S, Connection, File
from pitsight.rpc.messages import fill_message, item_of, kind_message
from pitsight.rpc.transport import chunks
from pitsight.settings import home
from pitsight.sources import source_name
from pitsight.store import FolderStore, Readable, digest
from pitsight.v1 import catalog_pb2, image_pb2, inference_pb2, resources_pb2
from pitsight.v1.catalog_pb2_grpc import CatalogServiceStub
from pitsight.v1.inference_pb2_grpc import InferenceServiceStub
from pitsight.v1.training_pb2 import TrainRequest
from pitsight.v1.training_pb2_grpc import TrainingServiceStub
from pitsight.vehicle.download import Download
from pitsight_console.backend import Detector, PictureDetector, Promotion, Traverser
from pitsight_console.embedded import Workspace
from pitsight_console.remote.fleet import RemoteFleet
from pitsight_console.remote.jobs import RemoteJobs
from pitsight_console.remote.paging import pages
from pitsight_console.remote.push import push_item
from pitsight_console.remote.tokens import RemoteTokens
from pitsight_console.rocks import RockReader
from pitsight_console.workspace import Commands

if TYPE_CHECKING:
    from pitsight.camera.answers import ImageAnswer
    from pitsight.camera.images import ImageSource
    from pitsight.lidar.answers import CloudAnswer
    from pitsight.lidar.cloud import Cloud
    from pitsight.lidar.mounting import Mounting
    from pitsight.models import Predictor
    from pitsight.traverse.answers import TraverseAnswer

LONG_CALL_S = 24 * 3600.0
"""For calls that wait on jobs or on many files. Keepalive notices a dead link far sooner."""


class Server(Commands):
    """The arguments default to PITSIGHT_SERVER, PITSIGHT_TOKEN, PITSIGHT_CA and so on."""

    jobs: RemoteJobs
    trainings_at_once = 8

    def __init__(
        self,
        address: str | None = None,
        token: str | None = None,
        *,
        ca: File | None = None,
        client_cert: File | None = None,
        client_key: File | None = None,
        watcher: Watcher | None = None,
        patience_s: float = PATIENCE_S,
    ) -> None:
        """`patience_s` is how long a call waits for a server that has gone down."""
        self._connection = Connection(address, token, ca, client_cert, client_key, patience_s)
        self._watcher = watcher
        self._catalog = CatalogServiceStub(self._connection.channel)
        self._inference = InferenceServiceStub(self._connection.channel)
        self.jobs, self.tokens = RemoteJobs(self._connection, watcher), RemoteTokens(self._connection)
        self.fleet = RemoteFleet(self._connection)

    def close(self) -> None:
        self._connection.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def push(self, workspace: Workspace, item: Item) -> bool:
        """Copy an item of an embedded workspace here. False if it was here already."""
        return push_item(self._connection, workspace.store, item)

    def all[ItemT: Item](self, kind: type[ItemT]) -> list[ItemT]:
        return sorted(map(item_of, self._listed(kind)), key=lambda item: (item.name, item.created))

    def get[ItemT: Item](self, kind: type[ItemT], reference: str) -> ItemT:
        request = catalog_pb2.GetItemRequest(kind=kind_message(kind), reference=reference)
        return cast(ItemT, item_of(self._connection.call(self._catalog.GetItem, request).item))

    def delete(self, item: Item) -> None:
        request = catalog_pb2.DeleteItemRequest(kind=kind_message(type(item)), reference=item.reference)
        self._connection.call(self._catalog.DeleteItem, request, LONG_CALL_S)

    def files(self, item: Item) -> Readable:
        return _Files(self._connection, self._catalog, item)

    def promoted(self) -> set[str]:
        return {item.reference for item in self._listed(Model) if item.promoted}

    def promote(self, model: str, *, dataset: str | None = None, force: bool = False) -> Promotion:
        request = inference_pb2.PromoteRequest(
            request_id=uuid.uuid4().hex, model=model, dataset=dataset or "", force=force
        )
        response = self._connection.call(self._inference.Promote, request, LONG_CALL_S)
        comparisons = [
            Comparison.model_validate(entry, from_attributes=True) for entry in response.comparisons
        ]
        return Promotion(item_of(response.promoted), comparisons)

    def rollback(self, name: str, *, force: bool = False) -> Model | None:
        request = inference_pb2.RollbackRequest(request_id=uuid.uuid4().hex, name=name, force=force)
        response = self._connection.call(self._inference.Rollback, request)
        return item_of(response.promoted) if response.HasField("promoted") else None

    def load_model(self, reference: str) -> "Predictor":
        from pitsight.serving import load_bundle

        return load_bundle(Download(self._connection, reference).fetch())

    def detect(self, request: inference_pb2.DetectRequest) -> inference_pb2.DetectResponse:
        return self._connection.call(self._inference.Detect, request)

    def detector(
        self, models: Sequence[str], min_score: float | None, mounting: "Mounting | None" = None
    ) -> Detector:
        """Clouds go as exact floats. One that a server would refuse, such as a survey, is searched here."""
        from pitsight.lidar import wire
        from pitsight.lidar.predictor import detect_in
        from pitsight.models import for_clouds

        pulled = cache(self.load_model)

        def detect(cloud: "Cloud", source: str | None) -> "CloudAnswer":
            try:
                wire.require_servable(cloud)
            except InputError:
                return detect_in(
                    cloud, [for_clouds(pulled(model)) for model in models], min_score, source, mounting
                )
            message = wire.cloud_message(cloud, compact=False)
            request = inference_pb2.DetectRequest(
                cloud=message,
                models=models,
                min_score=min_score,
                mounting=wire.mounting_message(mounting) if mounting else None,
            )
            return wire.answer_of(self.detect(request).answer, cloud, source)

        return detect

    def picture_detector(self, models: Sequence[str], min_score: float | None) -> PictureDetector:
        """Pictures go without loss. One that a server would refuse for its size is searched here."""
        from pitsight.camera import wire
        from pitsight.camera.predictor import detect_in
        from pitsight.models import for_pictures

        pulled = cache(self.load_model)

        def detect(source: "ImageSource") -> "ImageAnswer":
            if not (message := wire.exact_message(source)):
                return detect_in(source, [for_pictures(pulled(model)) for model in models], min_score)
            request = inference_pb2.DetectRequest(image=message, models=models, min_score=min_score)
            return wire.answer_of(self.detect(request).image_answer, source_name(source))

        return detect

    def traverser(self, models: Sequence[str], min_score: float | None = None) -> Traverser:
        """Pictures go at the network's size, without loss."""
        from pitsight.camera.images import to_png
        from pitsight.traverse import wire
        from pitsight.traverse.looks import network_input

        def traverse(source: "ImageSource") -> "TraverseAnswer":
            way = image_pb2.EncodedImage(data=to_png(network_input(source)))
            request = inference_pb2.DetectRequest(way=way, models=models, min_score=min_score)
            response = self.detect(request)
            return wire.answer_of(response.traverse_answer, source_name(source))

        return traverse

    def rock_reader(self, model: str = DEFAULT_SHAPE_MODEL) -> RockReader:
        from pitsight_console.remote.rocks import RemoteRocks

        return RemoteRocks(self._connection, model, cache(self.load_model))

    def retry(self, job_id: str) -> Job:
        self.jobs.retry(job_id)
        return self.jobs.wait(job_id)

    def collect_leftovers(self, keep: timedelta = KEEP) -> list[str]:
        return self.jobs.collect_leftovers(keep)

    def _run(self, requests: list[Request]) -> Job:
        return [self.jobs.wait(job.id) for job in self.jobs.start(requests)][-1]

    def check(self, request: Train) -> None:
        message = fill_message(TrainRequest(validate_only=True), request)
        self._connection.call(TrainingServiceStub(self._connection.channel).Train, message)

    def _import(self, request: Import) -> Item:
        """Into a workspace of its own first, which stays until the server has it all, so a repeat resumes."""
        kind = cast(type[Item], request.makes)
        if kind is not Model and any(item.name == request.name for item in self.all(kind)):
            raise TakenError(f"The server has a {kind.kind} named '{request.name}'; choose another name.")
        folder = home() / "outbox" / digest(self._connection.address, request.model_dump_json())
        outbox = Workspace(folder, self._watcher)
        item = kind.model_validate(outbox.resume([request]).result)
        while True:
            try:
                self.push(outbox, item)
                break
            except TakenError:
                if not isinstance(item, Model):
                    raise
                item = item.model_copy(update={"version": item.version + 1})
        shutil.rmtree(folder)
        return self.get(kind, item.reference)

    def _put_input(self, data: bytes) -> str:
        messages = [catalog_pb2.PutInputRequest(data=chunk) for chunk in chunks(data)]
        return self._connection.retried(
            lambda: self._catalog.PutInput(
                iter(messages), timeout=LONG_CALL_S, metadata=self._connection.metadata
            )
        ).sha256

    def _job_files(self, job: Job) -> AbstractContextManager[Callable[[str], bytes]]:
        return nullcontext(partial(self.jobs.report, job.id))

    def _report_path(self, job: Job) -> Path:
        folder, key = FolderStore(home().absolute()), f"reports/{job.id}.html"
        folder.put(key, self.jobs.report(job.id))
        return folder.path(key)

    def _listed(self, kind: type[Item]) -> list[resources_pb2.Item]:
        request = catalog_pb2.ListItemsRequest(kind=kind_message(kind))
        return [
            item for page in pages(self._connection, self._catalog.ListItems, request) for item in page.items
        ]


@dataclass(frozen=True)
class _Files:
    connection: Connection
    stub: CatalogServiceStub
    item: Item

    def get(self, key: str) -> bytes:
        request = catalog_pb2.ReadFileRequest(
            kind=kind_message(type(self.item)),
            reference=self.item.reference,
            file=key.removeprefix(self.item.key("")),
        )
        return self.connection.download(self.stub.ReadFile, request)
