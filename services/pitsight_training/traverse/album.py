"""Labelled pictures in memory, as the networks see them."""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
import torch
from torch import Tensor

from pitsight.arrays import Array, Ints, Mask
from pitsight.jobs import JobContext
from pitsight.traverse.dataset import Sample, picture_files
from pitsight.traverse.looks import SIZE, network_input
from pitsight_training.loop import best_device

FOLDS, BATCH = 5, 64


@dataclass(frozen=True)
class Album:
    pictures: Array
    """(N, SIZE, SIZE, 3) bytes."""
    is_blocked: Mask
    groups: list[str]

    @classmethod
    def of(cls, frames: Sequence[Sample], job: JobContext) -> Self:
        pictures = np.empty((len(frames), SIZE, SIZE, 3), np.uint8)
        for index, data in enumerate(picture_files(job.store, frames)):
            pictures[index] = network_input(data)
            if index % 200 == 0:
                job.report(job.job.progress, f"reading picture {index + 1} of {len(frames)}")
        return cls(
            pictures, np.array([one.is_blocked for one in frames]), [one.frame.group for one in frames]
        )

    def folds(self) -> Ints:
        """For each picture. Whole groups are dealt so that each fold has its share of both classes.

        Where one group holds most of a class, as in a single run, each class is cut into stretches instead.
        """
        counts = [Counter(np.compress(self.is_blocked == blocked, self.groups)) for blocked in (False, True)]
        if any(max(own.values()) > 0.6 * own.total() for own in counts):
            ranks = np.where(self.is_blocked, self.is_blocked.cumsum(), (~self.is_blocked).cumsum()) - 1
            totals = np.where(self.is_blocked, counts[1].total(), counts[0].total())
            stretches: Ints = ranks * FOLDS // totals
            return stretches
        held, fold_of = np.zeros((FOLDS, 2)), dict[str, int]()
        shares = {name: np.array([own[name] / own.total() for own in counts]) for name in self.groups}
        for name in sorted(shares, key=lambda name: -shares[name].sum()):
            fold_of[name] = int((held @ shares[name]).argmin())
            held[fold_of[name]] += shares[name]
        return np.array([fold_of[name] for name in self.groups])


def as_images(pictures: Tensor) -> Tensor:
    """From (N, H, W, 3) bytes to (N, 3, H, W) between 0 and 1."""
    return pictures.permute(0, 3, 1, 2).float() * (1 / 255)


@torch.no_grad()
def through(work: Callable[[Tensor], Tensor], pictures: Array, job: JobContext) -> Tensor:
    """What `work` makes of the pictures as images, a batch at a time on the best device."""
    parts = []
    for start in range(0, len(pictures), BATCH):
        batch = torch.from_numpy(np.ascontiguousarray(pictures[start : start + BATCH]))
        parts.append(work(as_images(batch.to(best_device()))).float().cpu())
        job.report(job.job.progress, f"looking at picture {start + len(batch)} of {len(pictures)}")
    return torch.cat(parts)
