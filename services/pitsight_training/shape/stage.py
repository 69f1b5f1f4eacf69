"""What the stages of training share."""

from abc import ABC, abstractmethod

import numpy as np
import torch
from torch import Tensor, nn

from pitsight.arrays import Array
from pitsight_training.loop import has_bfloat16
from pitsight_training.muon import Muon
from pitsight_training.shape.library import Library
from pitsight_training.shape.settings import ShapeTraining

WEIGHT_DECAY = 0.05
OUTERMOST = ("stem", "map_head", "number_head.2", "conv_in", "conv_out", "quant_conv", "projection")
"""Layers that meet the data learn better with AdamW than with Muon."""


class Stage(ABC):
    def __init__(self, network: nn.Module, library: Library, settings: ShapeTraining) -> None:
        self.network = network.to(memory_format=torch.channels_last)
        self._library, self._settings = library, settings

    def optimisers(self) -> list[torch.optim.Optimizer]:
        learning = {name: value for name, value in self.network.named_parameters() if value.requires_grad}
        hidden = {
            name: value
            for name, value in learning.items()
            if value.ndim > 1 and not any(part in name for part in OUTERMOST)
        }
        rest = [value for name, value in learning.items() if name not in hidden]
        rate = self._settings.learning_rate
        return [
            Muon(hidden.values(), rate, WEIGHT_DECAY),
            torch.optim.AdamW(rest, rate, weight_decay=0, fused=True),
        ]

    @abstractmethod
    def losses(self, rng: np.random.Generator, device: torch.device) -> dict[str, Tensor]: ...


def stacked(arrays: list[Array] | tuple[Array, ...], device: torch.device) -> Tensor:
    return torch.from_numpy(np.stack(arrays)).to(device)


def quick_floats(device: torch.device) -> torch.autocast:
    return torch.autocast(device.type, torch.bfloat16, enabled=has_bfloat16(device))
