"""YOLOv5 as Ultralytics builds it, on its own backbone or on one that ImageNet trained."""

import re
import tempfile
from pathlib import Path
from typing import Any

import torch
import yaml
from torch import Tensor

from pitsight.errors import InputError
from pitsight_training import mobilenet
from pitsight_training.camera.settings import PRETRAINED
from pitsight_training.camera.ultralytics_setup import (
    YOLOV5_YAML,
    DetectionModel,
    TorchVision,
    torch_safe_load,
)

SIZE_OF_STEM = {16: "n", 32: "s", 48: "m", 64: "l", 80: "x"}
MOBILENET_OPTIONS = "mobilenet_v3_large", None, True, 4, True
"""No download; without its last two blocks and its classifier; giving every block's output."""
MOBILENET = [  # As long as YOLOv5's own, and ending where its neck expects.
    [-1, 1, "TorchVision", [160, *MOBILENET_OPTIONS]],
    [0, 1, "Index", [24, 4]],
    [-1, 1, "Conv", [128, 3, 2]],
    [0, 1, "Index", [40, 7]],
    [[-1, 2], 1, "Concat", [1]],
    [0, 1, "Index", [112, 13]],
    [-1, 1, "nn.Identity", []],
    [0, 1, "Index", [160, 15]],
    [-1, 1, "Conv", [1024, 1, 1]],
    [-1, 1, "SPPF", [1024, 5]],
]


def build(recipe: str, classes: int) -> Any:
    design = {
        **yaml.safe_load(YOLOV5_YAML.read_bytes()),
        "scale": "n" if recipe == PRETRAINED else recipe[-1],
    }
    if recipe != PRETRAINED:
        return DetectionModel(design, nc=classes, verbose=False)
    network = DetectionModel({**design, "backbone": MOBILENET}, nc=classes, verbose=False)
    # Kept as ImageNet left it: tuned on simulation, it would forget what real things look like.
    backbone = mobilenet.fused(network.model[0]).requires_grad_(False)
    backbone.register_forward_pre_hook(lambda _, inputs: mobilenet.as_imagenet(inputs[0]))
    return network


def load_backbone(network: Any, data: bytes | None) -> None:
    """From the bytes of timm's safetensors file, or else from the model hub."""
    network.model[0].load_state_dict(mobilenet.imagenet_weights(TorchVision(*MOBILENET_OPTIONS), data))


def read_checkpoint(data: bytes, name: str) -> tuple[str, dict[str, Tensor]]:
    """The recipe and weights of an Ultralytics .pt file. Nothing but its layers and tensors is unpickled."""
    with tempfile.TemporaryDirectory() as folder:
        (path := Path(folder, "given.pt")).write_bytes(data)
        try:
            saved, _ = torch_safe_load(path, safe_only=True)
            weights = (saved.get("ema") or saved["model"]).float().state_dict()
            stem = weights["model.0.conv.weight"].shape
            if stem[1:] != (3, 6, 6) or "model.24.dfl.conv.weight" not in weights:
                raise KeyError("another architecture")
            return f"yolov5{SIZE_OF_STEM[stem[0]]}", weights
        except Exception as error:  # Ultralytics and pickle fail in many ways.
            raise InputError(
                f"{name} is not a YOLOv5 checkpoint of the `ultralytics` package, such as yolov5nu.pt; "
                "those of the classic yolov5 repository, and files that hold code, cannot be read."
            ) from error


def for_classes(
    weights: dict[str, Tensor], before: list[str], network: Any, classes: list[str]
) -> dict[str, Tensor]:
    """The weights with each class's output moved to its new place. A new class starts afresh."""
    moved = dict(weights)
    for name, fresh in network.state_dict().items():
        if re.fullmatch(r"model\.24\.cv3\.\d\.2\.\w+", name) and weights[name].shape[1:] == fresh.shape[1:]:
            rows = [
                weights[name][before.index(label)] if label in before else row
                for label, row in zip(classes, fresh, strict=True)
            ]
            moved[name] = torch.stack([row.float() for row in rows])
    return moved
