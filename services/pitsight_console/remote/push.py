"""Copying an item from a folder to a server."""

import hashlib

from pitsight.items import Item
from pitsight.jobs.context import in_threads
from pitsight.rpc.connection import Connection
from pitsight.rpc.messages import kind_message
from pitsight.rpc.transport import chunks
from pitsight.store import Store, digest
from pitsight.v1 import catalog_pb2 as pb
from pitsight.v1.catalog_pb2_grpc import CatalogServiceStub

FILES_AT_ONCE = 4
CALL_S = 3600.0


def push_item(connection: Connection, store: Store, item: Item) -> bool:
    """False if the server had it already. Called again after a failure, it sends only what is missing."""
    stub, manifest, kind = (
        CatalogServiceStub(connection.channel),
        item.model_dump_json(),
        kind_message(type(item)),
    )
    request_id = digest(manifest)
    begun = connection.call(
        stub.BeginPush, pb.BeginPushRequest(request_id=request_id, kind=kind, manifest_json=manifest)
    )
    if begun.HasField("item"):
        return False

    def send(file: str) -> None:
        data = store.get(item.key(file))
        head = pb.PushFileRequest(request_id=request_id, file=file, sha256=hashlib.sha256(data).hexdigest())
        messages = [head, *(pb.PushFileRequest(data=chunk) for chunk in chunks(data))]
        connection.retried(
            lambda: stub.PushFile(iter(messages), timeout=CALL_S, metadata=connection.metadata)
        )

    files = {key.removeprefix(item.key("")) for key in store.keys(item.data)}
    with in_threads(send, sorted(files - set(begun.stored_files)), FILES_AT_ONCE) as sent:
        list(sent)
    finish = pb.FinishPushRequest(
        request_id=request_id, kind=kind, manifest_json=manifest, file_count=len(files)
    )
    connection.call(stub.FinishPush, finish, CALL_S)
    return True
