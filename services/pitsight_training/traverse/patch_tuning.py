"""Teaching the default network's own branch, from balanced batches in varied light."""

import cv2
import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from pitsight.arrays import Array
from pitsight.traverse.looks import SIZE
from pitsight_training.batches import Batch
from pitsight_training.loop import quick_floats
from pitsight_training.muon import with_adam
from pitsight_training.traverse.album import Album, as_images
from pitsight_training.traverse.patch_network import Cells
from pitsight_training.traverse.settings import PatchTraining

OUTERMOST = ("stem", "verdict", "places")
NUDGE_PX = 2
SMOOTHING = 0.004
"""It keeps the log-odds of sure pictures from growing without end."""


class CellLearner:
    def __init__(self, network: Cells, album: Album, settings: PatchTraining) -> None:
        self.network: nn.Module = network.to(memory_format=torch.channels_last)
        self._album, self._settings = album, settings
        self._classes = [np.flatnonzero(album.is_blocked == blocked) for blocked in (False, True)]

    def optimisers(self) -> list[torch.optim.Optimizer]:
        return with_adam(self.network, OUTERMOST, self._settings.learning_rate)

    def batch(self, rng: np.random.Generator) -> Batch:
        drawn = np.concatenate([rng.choice(own, self._settings.batch // 2) for own in self._classes])
        pictures = np.stack([_nudged(self._album.pictures[index], rng) for index in drawn])
        pictures[::2] = pictures[::2, :, ::-1]
        return pictures, self._album.is_blocked[drawn]

    def losses(self, batch: Batch, rng: np.random.Generator, device: torch.device) -> dict[str, Tensor]:
        pictures, is_blocked = batch
        images = _varied(as_images(pictures), rng)
        with quick_floats(device):
            blocking = self.network(images)[:, 0]
        truth = is_blocked.float().clamp(SMOOTHING, 1 - SMOOTHING)
        blocked = blocking.float().flatten(1).logsumexp(dim=1)
        return {"verdict": functional.binary_cross_entropy_with_logits(blocked, truth)}


def _nudged(picture: Array, rng: np.random.Generator) -> Array:
    """By too little to change what is in the way, and by whole pixels, which keeps thin stems sharp."""
    left, top = rng.integers(2 * NUDGE_PX + 1, size=2)
    return cv2.copyMakeBorder(picture, *(NUDGE_PX,) * 4, cv2.BORDER_REFLECT)[
        top : top + SIZE, left : left + SIZE
    ]


def _varied(images: Tensor, rng: np.random.Generator) -> Tensor:
    """In colour, contrast and noise."""
    count = len(images)
    grey, saturation = np.full((3, 3), 1 / 3), np.exp(rng.normal(0, 0.3, (count, 1, 1)))
    mixing = grey + saturation * (np.eye(3) - grey) + rng.normal(0, 0.05, (count, 3, 3))
    contrast = np.exp(rng.normal(0, 0.2, (count, 1, 1)))
    shift = 0.45 * (1 - contrast) + rng.normal(0, 0.06, (count, 1, 1))
    grain = rng.standard_normal((1, images[0, 0].numel(), 3), np.float32)
    offsets = torch.addcmul(
        *(images.new_tensor(part) for part in (shift, rng.exponential(0.01, shift.shape), grain))
    )
    pixels = images.permute(0, 2, 3, 1)
    mixed = torch.baddbmm(offsets, pixels.flatten(1, 2), images.new_tensor(contrast * mixing))
    return mixed.clamp_(0, 1).view(pixels.shape).permute(0, 3, 1, 2)
