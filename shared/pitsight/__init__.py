"""Pitsight's shared core, and all that a vehicle needs.

>>> import pitsight
>>> model = pitsight.load_model("mine-lidar")
>>> answer = model.detect("scan.pcd")
"""

import importlib
from typing import TYPE_CHECKING, Any

from pitsight.errors import PitsightError

if TYPE_CHECKING:
    from pitsight.lidar.answers import CloudAnswer, Detection
    from pitsight.models import detect, load_model

__all__ = ["CloudAnswer", "Detection", "PitsightError", "detect", "load_model"]


def __getattr__(name: str) -> Any:
    # Loaded on first use, so that `pitsight --help` does not wait for NumPy and Numba.
    if name not in __all__:
        raise AttributeError(f"module 'pitsight' has no attribute {name!r}")
    return getattr(
        importlib.import_module("pitsight.models" if name.islower() else "pitsight.lidar.answers"), name
    )
