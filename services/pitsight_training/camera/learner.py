"""One step of training: a batch of crops through Ultralytics' network and loss."""

from concurrent.futures import ThreadPoolExecutor
from functools import partial
from typing import Any

import numpy as np
import torch
from torch import Tensor

from pitsight_training.batches import Batch
from pitsight_training.camera.crops import Crops
from pitsight_training.camera.settings import CameraTraining
from pitsight_training.camera.ultralytics_setup import get_cfg, v8DetectionLoss
from pitsight_training.loop import quick_floats
from pitsight_training.muon import Muon

SHAPES = {(0.5, 0.5): 0.35, (0.7, 0.4): 0.35, (1.0, 0.6): 0.3}
"""Crops' sides as shares of the input, and their chances. The largest teach objects that fill a frame."""
WEIGHT_DECAY = 0.05
SILENT_LOGIT = -30.0


class CameraLearner:
    def __init__(self, network: Any, settings: CameraTraining, crops: Crops) -> None:
        self.network = network.to(memory_format=torch.channels_last)
        self._settings, self._crops, self._loss = settings, crops, None
        network.args = get_cfg()

    def optimisers(self) -> list[torch.optim.Optimizer]:
        learning = [value for value in self.network.parameters() if value.requires_grad]
        head = self.network.model[-1]
        outputs = {branch[-1].weight for branch in (*head.cv2, *head.cv3)}
        hidden = [value for value in learning if value.ndim > 1 and value not in outputs]
        rest = [value for value in learning if value.ndim == 1 or value in outputs]
        rate = self._settings.learning_rate
        return [Muon(hidden, rate, WEIGHT_DECAY), torch.optim.AdamW(rest, rate, weight_decay=0, fused=True)]

    def batch(self, rng: np.random.Generator) -> Batch:
        shares = list(SHAPES)[rng.choice(len(SHAPES), p=list(SHAPES.values()))]
        size = tuple(32 * max(round(share * self._settings.input_px / 32), 2) for share in shares)
        count = max(round(self._settings.batch / (4 * shares[0] * shares[1])), 2)
        with ThreadPoolExecutor(torch.get_num_threads()) as pool:
            crops = list(pool.map(partial(self._crops.draw, (size[0], size[1])), rng.spawn(count)))
        rows = np.concatenate([np.insert(crop.boxes, 0, index, axis=1) for index, crop in enumerate(crops)])
        corners = rows[:, 2:].reshape(-1, 2, 2) / size
        boxes = np.hstack([rows[:, :2], corners.mean(axis=1), corners[:, 1] - corners[:, 0]])
        return (
            np.stack([crop.image for crop in crops]),
            np.array([crop.labelled for crop in crops])[..., None],
            boxes.astype(np.float32),
        )

    def losses(self, batch: Batch, rng: np.random.Generator, device: torch.device) -> dict[str, Tensor]:
        pixels, labelled, rows = batch
        with quick_floats(device):
            raw = self.network(pixels.permute(0, 3, 1, 2) / 255)
        raw = {
            **raw,
            "boxes": raw["boxes"].float(),
            "scores": raw["scores"].float().where(labelled, SILENT_LOGIT),
        }
        loss = self._loss = self._loss or v8DetectionLoss(self.network)
        terms, _ = loss(raw, {"batch_idx": rows[:, 0], "cls": rows[:, 1], "bboxes": rows[:, 2:]})
        return dict(zip(("box", "class", "sides"), terms / len(pixels), strict=True))
