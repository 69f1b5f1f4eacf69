"""Teaching the outliner which pixels are the rock's, and whether there is one rock at all."""

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import binary_cross_entropy_with_logits

from pitsight_training.batches import Batch
from pitsight_training.loop import quick_floats
from pitsight_training.shape.piles import Collage, sprite
from pitsight_training.shape.stage import Stage

VERDICT_WEIGHT = 0.1


class OutlineStage(Stage):
    def batch(self, rng: np.random.Generator) -> Batch:
        count = self._settings.batch
        sprites = [sprite(self._library.view(rng).shot()) for _ in range(count // 2 + 1)]
        return list(map(np.stack, zip(*(Collage(sprites, rng).picture() for _ in range(count)), strict=True)))

    def losses(self, batch: Batch, rng: np.random.Generator, device: torch.device) -> dict[str, Tensor]:
        images, covers, single = batch[0], batch[1], batch[2].float()
        with quick_floats(device):
            logits = self.network(images)
        errors = binary_cross_entropy_with_logits(logits[:, :-1], covers.flatten(1), reduction="none")
        return {
            "outline": (errors.mean(dim=1) * single).mean(),
            "one rock": VERDICT_WEIGHT * binary_cross_entropy_with_logits(logits[:, -1], single),
        }
