"""The one import of Ultralytics, made so that it contacts nothing and leaves the process as it was."""

import os
import tempfile
from pathlib import Path

import cv2
import torch
from PIL import Image

_before = dict(os.environ), Image.open, torch.save, cv2.getNumThreads(), torch.get_num_threads()

# An empty folder, so that a user's settings for it, such as its loggers, have no say.
with tempfile.TemporaryDirectory() as _folder:
    os.environ.update(
        YOLO_OFFLINE="1",
        YOLO_AUTOINSTALL="false",
        YOLO_VERBOSE="false",
        ULTRALYTICS_SAFE_LOAD="1",
        YOLO_CONFIG_DIR=_folder,
    )
    import ultralytics
    from ultralytics.cfg import get_cfg
    from ultralytics.nn.modules import TorchVision
    from ultralytics.nn.tasks import DetectionModel, torch_safe_load
    from ultralytics.utils.loss import v8DetectionLoss

for _name in os.environ.keys() - _before[0].keys() - {"YOLO_OFFLINE", "YOLO_AUTOINSTALL"}:
    del os.environ[_name]
Image.open, torch.save = _before[1:3]
cv2.setNumThreads(_before[3])
torch.set_num_threads(_before[4])

YOLOV5_YAML = Path(ultralytics.__file__).parent / "cfg/models/v5/yolov5.yaml"

__all__ = ["YOLOV5_YAML", "DetectionModel", "TorchVision", "get_cfg", "torch_safe_load", "v8DetectionLoss"]
