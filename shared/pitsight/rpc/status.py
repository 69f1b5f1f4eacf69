"""Errors as gRPC status codes, and back."""

from grpc import StatusCode

from pitsight import errors
from pitsight.errors import PitsightError
from pitsight.v1.inference_pb2 import NoAnswer

MAX_DETAIL_CHARACTERS = 700

CODES: dict[type[PitsightError], StatusCode] = {
    errors.InputError: StatusCode.INVALID_ARGUMENT,
    errors.BlindError: StatusCode.OUT_OF_RANGE,
    errors.NotFoundError: StatusCode.NOT_FOUND,
    errors.ConflictError: StatusCode.FAILED_PRECONDITION,
    errors.TakenError: StatusCode.ALREADY_EXISTS,
    errors.DamagedError: StatusCode.DATA_LOSS,
    errors.TokenError: StatusCode.UNAUTHENTICATED,
    errors.ForbiddenError: StatusCode.PERMISSION_DENIED,
    errors.UnavailableError: StatusCode.UNAVAILABLE,
    errors.BusyError: StatusCode.RESOURCE_EXHAUSTED,
    errors.LateError: StatusCode.DEADLINE_EXCEEDED,
    errors.JobCancelledError: StatusCode.ABORTED,
    PitsightError: StatusCode.INTERNAL,
}
_ERRORS = {code.value[0]: kind for kind, code in CODES.items()} | {
    StatusCode.CANCELLED.value[0]: errors.UnavailableError
}


def code_of(error: PitsightError) -> StatusCode:
    return next(CODES[kind] for kind in type(error).__mro__ if kind in CODES)


def detail_of(error: PitsightError) -> str:
    """Short enough for gRPC's trailers, whatever a caller made it quote."""
    text = str(error).encode(errors="replace").decode()
    return text if len(text) <= MAX_DETAIL_CHARACTERS else f"{text[:MAX_DETAIL_CHARACTERS]}…"


def error_of(code: int, detail: str) -> PitsightError:
    return _ERRORS.get(code, PitsightError)(detail)


def no_answer(error: PitsightError) -> NoAnswer:
    return NoAnswer(code=code_of(error).value[0], reason=detail_of(error))
