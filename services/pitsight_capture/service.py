"""CaptureService."""

from dataclasses import dataclass

from pitsight.catalog import Catalog
from pitsight.rpc.messages import checked_request_id, item_message
from pitsight.service.dispatcher import Dispatcher
from pitsight.service.guard import Call
from pitsight.service.routes import routes_of
from pitsight.service.server import Application
from pitsight.service.settings import ServiceSettings
from pitsight.store import Store
from pitsight.uploads import Upload
from pitsight.v1 import capture_pb2 as pb
from pitsight_capture.simulate import SIMULATE
from pitsight_capture.vehicle_upload import VehicleUpload


@dataclass(frozen=True)
class Capture:
    jobs: Dispatcher
    catalog: Catalog

    def simulate(self, request: pb.SimulateRequest, call: Call) -> pb.SimulateResponse:
        return pb.SimulateResponse(job=self.jobs.start(SIMULATE, request))

    def begin_upload(self, request: pb.BeginUploadRequest, call: Call) -> pb.BeginUploadResponse:
        upload = self._upload(request.request_id, call)
        if recording := upload.finished(request.name):
            return pb.BeginUploadResponse(recording=item_message(recording))
        return pb.BeginUploadResponse(stored_frames=upload.begin(request.name))

    def upload_frame(self, request: pb.UploadFrameRequest, call: Call) -> pb.UploadFrameResponse:
        self._upload(request.request_id, call).put(request.index, request.cloud)
        return pb.UploadFrameResponse()

    def finish_upload(self, request: pb.FinishUploadRequest, call: Call) -> pb.FinishUploadResponse:
        upload = self._upload(request.request_id, call)
        recording = upload.finished(request.name) or upload.finish(request, call.caller.name)
        return pb.FinishUploadResponse(recording=item_message(recording))

    def _upload(self, request_id: str, call: Call) -> VehicleUpload:
        return VehicleUpload(Upload.of(self.catalog, call.caller.name, checked_request_id(request_id)))


def build(settings: ServiceSettings, store: Store) -> Application:
    jobs = Dispatcher("capture", settings, store)
    return Application(routes_of(pb.DESCRIPTOR, Capture(jobs, Catalog(store))), [jobs.chore])
