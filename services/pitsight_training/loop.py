"""The training loop of every recipe: schedule, checkpoints, progress, and the stop on a NaN."""

import io
import math
import time
from collections import defaultdict
from dataclasses import dataclass
from statistics import fmean
from typing import Protocol

import numpy as np
import torch
from torch import Tensor, nn

from pitsight.errors import PitsightError
from pitsight.jobs import JobContext, JobRecords
from pitsight_training.batches import Batch, batches
from pitsight_training.schedule import Progress, Schedule

CHECKPOINT_EVERY_S = 10.0
QUICK_SAVE_S = 0.5
HISTORY_POINTS = 200
WARM_UP_SHARE, DECAY_SHARE = 0.03, 0.7
MAX_GRADIENT_NORM = 10.0


class Learner(Protocol):
    network: nn.Module

    def optimisers(self) -> list[torch.optim.Optimizer]: ...

    def batch(self, rng: np.random.Generator) -> Batch:
        """What `rng` alone decides. It may run in another process, and so must not touch the network."""

    def losses(self, batch: Batch, rng: np.random.Generator, device: torch.device) -> dict[str, Tensor]:
        """The weighted loss terms."""


def best_device() -> torch.device:
    return torch.device("cuda" if torch.cuda.is_available() else "cpu")


def has_bfloat16(device: torch.device) -> bool:
    """In hardware. Emulated, it is slower than float32."""
    if device.type == "cuda":
        return bool(torch.cuda.is_bf16_supported(including_emulation=False))
    return bool(torch.cpu._is_avx512_bf16_supported() or torch.cpu._is_amx_tile_supported())


def quick_floats(device: torch.device) -> torch.autocast:
    return torch.autocast(device.type, torch.bfloat16, enabled=has_bfloat16(device))


def fit(
    learner: Learner, schedule: Schedule, job: JobContext, stage: str = "", span: tuple[float, float] = (0, 1)
) -> Progress:
    """Train, from the job's checkpoint if it has one. The network ends on the CPU, in evaluation mode.

    A job that trains several networks in turn names each `stage`, and gives it a `span` of its progress.
    """
    device = best_device()
    network = learner.network.to(device).train()
    optimisers = learner.optimisers()
    checkpoint = _Checkpoint(job, stage, network, optimisers)
    progress = checkpoint.restore()
    started, saved_at, save_s, progress.device = None, progress.seconds, 0.0, device.type
    recent: defaultdict[str, list[float]] = defaultdict(list)
    supply = batches(learner.batch, schedule.seed, progress.step, device)
    while (share := progress.share_of(schedule)) < 1:
        losses = learner.losses(*next(supply), device)
        total = torch.stack(list(losses.values())).sum()
        network.zero_grad()
        torch.autograd.backward(total)
        if not math.isfinite(
            total.item() + nn.utils.clip_grad_norm_(network.parameters(), MAX_GRADIENT_NORM).item()
        ):
            raise PitsightError(
                f"The loss became NaN or infinite at step {progress.step + 1}; lower 'learning_rate'."
            )
        for optimiser in optimisers:
            for group in optimiser.param_groups:
                group["lr"] = schedule.learning_rate * min(
                    0.05 + share / WARM_UP_SHARE, 1, (1 - share) / DECAY_SHARE
                )
            optimiser.step()
        # The clock starts after the first step, which may have had to compile.
        started = started or time.monotonic() - progress.seconds
        progress.step, progress.seconds = progress.step + 1, time.monotonic() - started
        for name, loss in losses.items():
            recent[name].append(loss.item())
        share = progress.share_of(schedule)
        if int(share * HISTORY_POINTS) > len(progress.history) or share == 1:
            progress.history.append(
                {"step": progress.step, **{name: fmean(values) for name, values in recent.items()}}
            )
            recent.clear()
        # A large network's checkpoints must not take most of the time.
        if progress.seconds - saved_at >= CHECKPOINT_EVERY_S * max(save_s / QUICK_SAVE_S, 1) or share == 1:
            checkpoint.save(progress)
            saved_at, save_s = progress.seconds, time.monotonic() - started - progress.seconds
        job.report(
            span[0] + share * (span[1] - span[0]),
            f"{stage} step {progress.step}, loss {total.item():.2f}".strip(),
        )
    supply.close()
    network.cpu().eval()
    return progress


@dataclass(frozen=True)
class _Checkpoint:
    job: JobContext
    stage: str
    network: nn.Module
    optimisers: list[torch.optim.Optimizer]

    @property
    def key(self) -> str:
        return f"{self.job.job.scratch}/checkpoint{self.stage}.pt"

    def save(self, progress: Progress) -> None:
        buffer = io.BytesIO()
        states = [optimiser.state_dict() for optimiser in self.optimisers]
        torch.save(
            {"network": self.network.state_dict(), "optimisers": states, "progress": vars(progress)}, buffer
        )
        self.job.store.put(self.key, buffer.getvalue())
        JobRecords(self.job.store).save_losses(self.job.job, self.stage, progress.history)

    def restore(self) -> Progress:
        if not self.job.store.exists(self.key):
            return Progress()
        saved = torch.load(io.BytesIO(self.job.store.get(self.key)), map_location="cpu", weights_only=True)
        self.network.load_state_dict(saved["network"])
        for optimiser, state in zip(self.optimisers, saved["optimisers"], strict=True):
            optimiser.load_state_dict(state)
        self.job.log(f"Resuming from step {saved['progress']['step']}.")
        return Progress(**saved["progress"])
