"""Turning a spool into a recording on the server."""

from contextlib import suppress

from google.protobuf.message import DecodeError
from google.protobuf.timestamp_pb2 import Timestamp

from pitsight.errors import InputError, PitsightError, TakenError
from pitsight.items import Recording, checked_name
from pitsight.lidar.mounting import Mounting
from pitsight.lidar.wire import mounting_message
from pitsight.rpc.connection import Connection
from pitsight.rpc.messages import item_of
from pitsight.v1 import capture_pb2 as pb
from pitsight.v1.capture_pb2_grpc import CaptureServiceStub
from pitsight.vehicle.spool import Batch, Spool

CALL_S = 300.0


def upload(connection: Connection, spool: Spool, name: str, mounting: Mounting | None) -> Recording:
    stub = CaptureServiceStub(connection.channel)

    def begin(batch: Batch) -> pb.BeginUploadResponse:
        return connection.call(
            stub.BeginUpload, pb.BeginUploadRequest(request_id=batch.request_id, name=batch.name)
        )

    def release(batch: Batch, recording: Recording) -> Recording:
        spool.release(batch)
        return recording

    checked_name(name)
    if earlier := spool.batch():
        # The link may have broken after the server made the recording, and before it could say so.
        with suppress(TakenError):
            if (begun := begin(earlier)).HasField("recording"):
                made = release(earlier, item_of(begun.recording))
                if made.name == name:
                    return made
    batch = spool.seal(name)
    try:
        stored = set(begin(batch).stored_frames)
    except PitsightError:
        if not earlier:
            spool.unseal()
        raise
    for index, frame in enumerate(batch.frames):
        if index not in stored:
            try:
                request = pb.UploadFrameRequest(
                    request_id=batch.request_id, index=index, cloud=spool.read(frame)
                )
                connection.call(stub.UploadFrame, request, CALL_S)
            except (DecodeError, InputError) as error:
                raise InputError(f"{spool.path(frame)} is damaged; delete it, and upload again.") from error
    finish = pb.FinishUploadRequest(
        request_id=batch.request_id,
        name=name,
        capture_times=[Timestamp(seconds=ns // 10**9, nanos=ns % 10**9) for ns in batch.capture_times_ns()],
        mounting=mounting_message(mounting or Mounting()),
    )
    return release(batch, item_of(connection.call(stub.FinishUpload, finish, CALL_S).recording))
