"""The front door: the command line, and the same commands in Python."""

from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from pitsight_console.workspace import Workspace

__all__ = ["Workspace"]


def __getattr__(name: str) -> Any:
    # Loaded on first use, so that `pitsight --help` does not wait for it.
    if name != "Workspace":
        raise AttributeError(f"module 'pitsight_console' has no attribute {name!r}")
    from pitsight_console.workspace import Workspace

    return Workspace
