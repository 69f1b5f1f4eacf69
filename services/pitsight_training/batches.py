"""A training's batches. A GPU would wait for them most of the time, so there other processes work ahead."""

import os
from collections.abc import Callable, Generator, Sequence
from dataclasses import dataclass
from itertools import count
from typing import Any

import cv2
import numpy as np
import torch
from torch import Tensor
from torch.utils.data import DataLoader, Dataset

from pitsight.errors import PitsightError

MOST_WORKERS = 8

type Batch = Sequence[Any]
"""Arrays in it reach the learner as tensors on the device, and anything else as it is."""


@dataclass(frozen=True)
class _Steps(Dataset[Any]):
    prepare: Callable[[np.random.Generator], Batch]
    seed: int

    def __getitem__(self, step: int) -> tuple[Batch | PitsightError, np.random.Generator]:
        rng = np.random.default_rng([self.seed, step])
        try:
            return self.prepare(rng), rng
        except PitsightError as error:
            # PyTorch would bury its sentence in a traceback.
            return error, rng


def batches(
    prepare: Callable[[np.random.Generator], Batch], seed: int, first_step: int, device: torch.device
) -> Generator[tuple[Batch, np.random.Generator], None, None]:
    """Each with the generator that made it. They are the same for any number of workers."""
    can_fork = device.type == "cuda" and hasattr(os, "sched_getaffinity")
    usual = min(len(os.sched_getaffinity(0)) - 1, MOST_WORKERS) if can_fork else 0
    workers = int(os.environ.get("PITSIGHT_BATCH_WORKERS") or usual)
    if workers:
        # Or each worker would compile the same loops.
        prepare(np.random.default_rng(seed))
    loader = DataLoader(
        _Steps(prepare, seed),
        batch_size=None,
        sampler=count(first_step),
        num_workers=workers,
        # A fork shares the frames that are in memory.
        multiprocessing_context="fork" if workers else None,
        worker_init_fn=lambda _: cv2.setNumThreads(0),
        generator=torch.Generator(),
    )
    for batch, rng in loader:
        if isinstance(batch, PitsightError):
            raise batch
        yield [part.to(device) if isinstance(part, Tensor) else part for part in batch], rng
