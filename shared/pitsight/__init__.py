"""Pitsight's shared core, and all that a vehicle needs.

>>> import pitsight
>>> model = pitsight.load_model("mine-lidar")
>>> answer = model.detect("scan.pcd")
"""

import importlib
from typing import TYPE_CHECKING, Any

from pitsight.errors import NoAnswerError, PitsightError

if TYPE_CHECKING:
    from pitsight.camera.answers import ImageAnswer, ImageDetection
    from pitsight.camera.video import read_video
    from pitsight.lidar.answers import CloudAnswer, Detection
    from pitsight.lidar.mounting import Mounting, Volume
    from pitsight.models import detect, load_model
    from pitsight.ros.bags import read_bag
    from pitsight.shape.answers import RockAnswer
    from pitsight.traverse.answers import TraverseAnswer
    from pitsight.traverse.heat import heat_map
    from pitsight.vehicle.camera_client import CameraClient, VehicleImageAnswer
    from pitsight.vehicle.client import Client, VehicleAnswer
    from pitsight.vehicle.rock_client import RockClient
    from pitsight.vehicle.spool import Spool
    from pitsight.vehicle.traverse_client import TraverseClient

__all__ = [
    "CameraClient",
    "Client",
    "CloudAnswer",
    "Detection",
    "ImageAnswer",
    "ImageDetection",
    "Mounting",
    "NoAnswerError",
    "PitsightError",
    "RockAnswer",
    "RockClient",
    "Spool",
    "TraverseAnswer",
    "TraverseClient",
    "VehicleAnswer",
    "VehicleImageAnswer",
    "Volume",
    "detect",
    "heat_map",
    "load_model",
    "read_bag",
    "read_video",
]

_MODULES = {
    "camera.answers": ("ImageAnswer", "ImageDetection"),
    "camera.video": ("read_video",),
    "lidar.answers": ("CloudAnswer", "Detection"),
    "lidar.mounting": ("Mounting", "Volume"),
    "models": ("detect", "load_model"),
    "ros.bags": ("read_bag",),
    "vehicle.client": ("Client", "VehicleAnswer"),
    "vehicle.camera_client": ("CameraClient", "VehicleImageAnswer"),
    "shape.answers": ("RockAnswer",),
    "vehicle.rock_client": ("RockClient",),
    "vehicle.spool": ("Spool",),
    "traverse.answers": ("TraverseAnswer",),
    "traverse.heat": ("heat_map",),
    "vehicle.traverse_client": ("TraverseClient",),
}


def __getattr__(name: str) -> Any:
    # Loaded on first use, so that `pitsight --help` does not wait for NumPy and Numba.
    for module, names in _MODULES.items():
        if name in names:
            return getattr(importlib.import_module(f"pitsight.{module}"), name)
    raise AttributeError(f"module 'pitsight' has no attribute {name!r}")
