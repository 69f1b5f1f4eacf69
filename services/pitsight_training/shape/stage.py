"""What the stages of training share."""

from abc import ABC, abstractmethod

import numpy as np
import torch
from torch import Tensor, nn

from pitsight_training.batches import Batch
from pitsight_training.muon import with_adam
from pitsight_training.shape.library import Library
from pitsight_training.shape.settings import ShapeTraining

OUTERMOST = ("stem", "map_head", "number_head.2", "conv_in", "conv_out", "quant_conv", "projection")


class Stage(ABC):
    def __init__(self, network: nn.Module, library: Library, settings: ShapeTraining) -> None:
        self.network = network.to(memory_format=torch.channels_last)
        self._library, self._settings = library, settings

    def optimisers(self) -> list[torch.optim.Optimizer]:
        return with_adam(self.network, OUTERMOST, self._settings.learning_rate)

    @abstractmethod
    def batch(self, rng: np.random.Generator) -> Batch: ...

    @abstractmethod
    def losses(self, batch: Batch, rng: np.random.Generator, device: torch.device) -> dict[str, Tensor]: ...
