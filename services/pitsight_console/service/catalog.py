"""CatalogService."""

import asyncio
import hashlib
from collections.abc import AsyncIterator

from pitsight.catalog import Catalog, manifest_key
from pitsight.errors import ConflictError, DamagedError, InputError, NotFoundError
from pitsight.inputs import put_input
from pitsight.items import Item, Model
from pitsight.jobs.board import Board
from pitsight.removal import delete_item
from pitsight.rpc.messages import checked_request_id, item_message, kind_of
from pitsight.rpc.transport import chunks
from pitsight.service.guard import Call
from pitsight.service.paging import page
from pitsight.store import Store, checked_key
from pitsight.uploads import Upload
from pitsight.v1 import catalog_pb2 as pb
from pitsight.v1 import resources_pb2

MAX_FILE_BYTES = 1 << 30


class CatalogServicer:
    def __init__(self, store: Store) -> None:
        self._catalog, self._board = Catalog(store), Board(store)

    def list_items(self, request: pb.ListItemsRequest, call: Call) -> pb.ListItemsResponse:
        kind = kind_of(request.kind)
        keys, following = page(self._catalog.manifest_keys(kind), request.page_size, request.page_token)
        items = filter(None, (self._catalog.read(kind, key) for key in keys))
        return pb.ListItemsResponse(items=self._messages(list(items)), next_page_token=following)

    def get_item(self, request: pb.GetItemRequest, call: Call) -> pb.GetItemResponse:
        return pb.GetItemResponse(
            item=self._messages([self._catalog.find(kind_of(request.kind), request.reference)])[0]
        )

    def delete_item(self, request: pb.DeleteItemRequest, call: Call) -> pb.DeleteItemResponse:
        delete_item(self._catalog, kind_of(request.kind), request.reference, self._board.open_jobs)
        return pb.DeleteItemResponse()

    async def read_file(self, request: pb.ReadFileRequest, call: Call) -> AsyncIterator[pb.ReadFileResponse]:
        def read() -> bytes:
            item = self._catalog.find(kind_of(request.kind), request.reference)
            try:
                return self._catalog.files_store(item).get(item.key(checked_key(request.file)))
            except (NotFoundError, OSError):
                raise NotFoundError(f"'{item.reference}' has no file {request.file}.") from None

        for chunk in chunks(await asyncio.to_thread(read)):
            yield pb.ReadFileResponse(data=chunk)

    def begin_push(self, request: pb.BeginPushRequest, call: Call) -> pb.BeginPushResponse:
        upload = self._upload(request.request_id, call)
        item = _pushed(request, upload)
        if twin := self._twin(item):
            return pb.BeginPushResponse(item=item_message(twin))
        self._catalog.require_addable(item)
        return pb.BeginPushResponse(stored_files=upload.begin())

    async def push_file(self, requests: AsyncIterator[pb.PushFileRequest], call: Call) -> pb.PushFileResponse:
        first = await anext(requests, pb.PushFileRequest())
        upload = self._upload(first.request_id, call)
        key = f"{upload.data}/{checked_key(first.file)}"
        data = await _joined(requests, first.data)

        def keep() -> None:
            if hashlib.sha256(data).hexdigest() != first.sha256:
                raise DamagedError(f"{first.file} does not match its checksum; send it again.")
            upload.require_open()
            self._catalog.store.put(key, data)

        await asyncio.to_thread(keep)
        return pb.PushFileResponse()

    def finish_push(self, request: pb.FinishPushRequest, call: Call) -> pb.FinishPushResponse:
        upload = self._upload(request.request_id, call)
        item = _pushed(request, upload)
        if twin := self._twin(item):
            return pb.FinishPushResponse(item=item_message(twin))
        if (arrived := len(upload.files())) != request.file_count or not arrived:
            raise ConflictError(f"{arrived} of {request.file_count} files have arrived; push the rest first.")
        return pb.FinishPushResponse(item=item_message(upload.finish(item)))

    async def put_input(self, requests: AsyncIterator[pb.PutInputRequest], call: Call) -> pb.PutInputResponse:
        return pb.PutInputResponse(
            sha256=await asyncio.to_thread(put_input, self._catalog, await _joined(requests))
        )

    def _upload(self, request_id: str, call: Call) -> Upload:
        return Upload.of(self._catalog, f"push by {call.caller.name}", checked_request_id(request_id))

    def _twin(self, item: Item) -> Item | None:
        stored = self._catalog.read(type(item), manifest_key(item))
        return stored if stored and stored.model_copy(update={"data": item.data}) == item else None

    def _messages(self, items: list[Item]) -> list[resources_pb2.Item]:
        promoted = self._catalog.promoted() if items and isinstance(items[0], Model) else set()
        return [item_message(item, item.reference in promoted) for item in items]


async def _joined(
    requests: AsyncIterator[pb.PushFileRequest | pb.PutInputRequest], start: bytes = b""
) -> bytes:
    data = bytearray(start)
    async for request in requests:
        data += request.data
        if len(data) > MAX_FILE_BYTES:
            raise InputError("The file is over 1 GiB, which is the limit for one.")
    return bytes(data)


def _pushed(request: pb.BeginPushRequest | pb.FinishPushRequest, upload: Upload) -> Item:
    """Wherever the manifest says its files are, they will be in the upload."""
    item = kind_of(request.kind).from_bytes(request.manifest_json.encode(), "The manifest")
    if isinstance(item, Model) and not 0 < item.version < 10**9:
        raise InputError(f"A model's version counts from 1, and cannot be {item.version}.")
    return item.model_copy(update={"data": upload.data})
