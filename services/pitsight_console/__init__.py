"""The front door: the command line, and the same commands in Python."""

import pkgutil
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from pitsight_console.embedded import Workspace
    from pitsight_console.remote import Server
    from pitsight_console.workspace import open_workspace

__all__ = ["Server", "Workspace", "open_workspace"]

_MODULES = {"Server": "remote", "Workspace": "embedded", "open_workspace": "workspace"}


def __getattr__(name: str) -> Any:
    # Loaded on first use, so that `pitsight --help` does not wait for them.
    if name not in _MODULES:
        raise AttributeError(f"module 'pitsight_console' has no attribute {name!r}")
    return pkgutil.resolve_name(f"pitsight_console.{_MODULES[name]}:{name}")
