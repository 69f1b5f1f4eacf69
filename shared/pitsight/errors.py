"""Errors whose text is meant for the user: one sentence with the cause and the cure."""


class PitsightError(Exception):
    """Something that the user can act on."""


class InputError(PitsightError):
    """A file, name or setting is wrong."""


class BlindError(InputError):
    """A frame shows nothing at all, or no single rock, so any answer would mislead."""


class NotFoundError(PitsightError):
    """The store has no such item, job or key."""


class ConflictError(PitsightError):
    """The thing is in use, or in the wrong state."""


class TakenError(ConflictError):
    """The name is taken."""


class DamagedError(PitsightError):
    """Bytes do not match their checksum."""


class TokenError(PitsightError):
    """The token is missing, unknown or revoked."""


class ForbiddenError(PitsightError):
    """The token's role may not do this."""


class UnavailableError(PitsightError):
    """A server or link is down. Trying again may work."""


class BusyError(UnavailableError):
    """The server has more work than it can do in time."""


class LateError(UnavailableError):
    """The deadline passed."""


class NoAnswerError(PitsightError):
    """There is no fresh answer for a vehicle's frame. This says nothing about what is there."""


class JobCancelledError(PitsightError):
    """The job was asked to stop."""
