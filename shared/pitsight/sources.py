"""What an answer calls its input."""

import os


def source_name(source: object) -> str | None:
    """A path as text. An array or bytes have no name."""
    return os.fsencode(source).decode(errors="replace") if isinstance(source, str | os.PathLike) else None
