"""Items, jobs and requests as the API's messages, and back."""

import json
from typing import Any

from google.protobuf.json_format import ParseDict, ParseError
from google.protobuf.message import Message

from pitsight.errors import InputError
from pitsight.items import KINDS, Item
from pitsight.jobs import Job
from pitsight.jobs.requests import Request
from pitsight.lidar.sight import require_sight
from pitsight.settings import MAX_CONFIG_BYTES, parse
from pitsight.traverse.answers import most_cautious
from pitsight.v1 import resources_pb2 as pb
from pitsight.v1.inference_pb2 import DetectResponse, DetectStreamResponse

MAX_REQUEST_ID_CHARACTERS = 128


def kind_message(kind: type[Item]) -> pb.Kind.ValueType:
    return pb.Kind.Value(f"KIND_{kind.kind.upper()}")


def kind_of(number: pb.Kind.ValueType) -> type[Item]:
    for kind in KINDS.values():
        if kind_message(kind) == number:
            return kind
    raise InputError("Give the kind of item: a recording, a dataset or a model.")


def item_message(item: Item, promoted: bool = False) -> pb.Item:
    message = pb.Item(
        kind=kind_message(type(item)),
        reference=item.reference,
        task=item.task,
        classes=item.classes,
        manifest_json=item.model_dump_json(),
        promoted=promoted,
    )
    message.create_time.FromDatetime(item.created)
    return message


def item_of(message: pb.Item) -> Any:
    return kind_of(message.kind).from_bytes(message.manifest_json.encode(), message.reference)


def state_message(state: str) -> pb.JobState.ValueType:
    return pb.JobState.Value(f"JOB_STATE_{state.upper()}")


def job_message(job: Job) -> pb.Job:
    message = pb.Job(
        id=job.id,
        step=job.step,
        task=job.task,
        state=state_message(job.state),
        progress=job.progress,
        note=job.note,
        record_json=job.model_dump_json(),
    )
    message.create_time.FromDatetime(job.created)
    return message


def job_of(message: pb.Job) -> Job:
    return Job.from_bytes(message.record_json.encode(), message.id)


def fill_message[MessageT: Message](message: MessageT, request: Request) -> MessageT:
    values = request.model_dump(exclude_none=True)
    try:
        if settings := values.pop("settings", None):
            values["settings_json"] = json.dumps(settings, default=str)
        return ParseDict(values, message)
    except (ParseError, TypeError, ValueError) as error:
        raise InputError(f"The request cannot be sent: {str(error).rstrip('.')}.") from None


def request_of[RequestT: Request](message: Message, kind: type[RequestT]) -> RequestT:
    if message.ByteSize() > MAX_CONFIG_BYTES:
        raise InputError("The request is over 1 MiB, which is too large for names and settings.")
    given = {field.name: value for field, value in message.ListFields()}
    values = {name: given[name] for name in kind.model_fields if name in given}
    try:
        if "settings_json" in given:
            values["settings"] = json.loads(given["settings_json"])
        request = parse(kind, values)
        request.model_dump_json()
    except (ValueError, RecursionError) as error:
        raise InputError(f"settings_json is not a usable JSON object: {str(error)[:200]}.") from None
    return request


Outcome = DetectResponse | DetectStreamResponse


def merged(outcomes: list[DetectStreamResponse]) -> DetectStreamResponse:
    """One answer from those of several models for one frame."""
    whole = outcomes[0]
    if whole.HasField("traverse_answer"):
        return DetectStreamResponse(traverse_answer=most_cautious([one.traverse_answer for one in outcomes]))
    for other in outcomes[1:]:
        whole.MergeFrom(other)
    if whole.HasField("image_answer"):
        whole.image_answer.detections.sort(key=lambda detection: -detection.score)
    elif not whole.HasField("rock_answer"):
        whole.answer.detections.sort(key=lambda detection: -detection.score)
        require_sight(whole.answer.searched)
    return whole


def checked_request_id(request_id: str) -> str:
    if not 0 < len(request_id) <= MAX_REQUEST_ID_CHARACTERS:
        raise InputError(f"Give a request_id of 1 to {MAX_REQUEST_ID_CHARACTERS} characters, such as a UUID.")
    return request_id
