"""Teaching the outliner which pixels are the rock's, and whether there is one rock at all."""

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import binary_cross_entropy_with_logits

from pitsight_training.loop import quick_floats
from pitsight_training.shape.piles import Collage, sprite
from pitsight_training.shape.stage import Stage, stacked

VERDICT_WEIGHT = 0.1


class OutlineStage(Stage):
    def losses(self, rng: np.random.Generator, device: torch.device) -> dict[str, Tensor]:
        batch = self._settings.batch
        sprites = [sprite(self._library.view(rng).shot()) for _ in range(batch // 2 + 1)]
        images, covers, is_single = zip(*(Collage(sprites, rng).picture() for _ in range(batch)), strict=True)
        with quick_floats(device):
            logits = self.network(stacked(images, device))
        single = torch.tensor(is_single, device=device).float()
        errors = binary_cross_entropy_with_logits(
            logits[:, :-1], stacked(covers, device).flatten(1), reduction="none"
        )
        return {
            "outline": (errors.mean(dim=1) * single).mean(),
            "one rock": VERDICT_WEIGHT * binary_cross_entropy_with_logits(logits[:, -1], single),
        }
