"""Errors whose text is meant for the user: one sentence with the cause and the cure."""


class PitsightError(Exception):
    """Something that the user can act on."""


class InputError(PitsightError):
    """A file, name or setting is wrong."""


class NotFoundError(PitsightError):
    """The store has no such item, job or key."""


class ConflictError(PitsightError):
    """The name is taken, or the thing is in use."""


class JobCancelledError(PitsightError):
    """The job was asked to stop."""
