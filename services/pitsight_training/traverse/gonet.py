"""Training GONet: the GAN and then the inverse generator on GO pictures alone, and last the head."""

from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from pitsight.items import Model
from pitsight.jobs import JobContext
from pitsight_training.batches import Batch
from pitsight_training.loop import best_device, fit, quick_floats
from pitsight_training.model_files import read_weights
from pitsight_training.schedule import Progress
from pitsight_training.traverse.album import Album, as_images
from pitsight_training.traverse.choosing import thinned
from pitsight_training.traverse.gonet_head import fit_head
from pitsight_training.traverse.gonet_network import LATENT, Gonet
from pitsight_training.traverse.lessons import MOST_TUNING_FRAMES, Learned, Lessons
from pitsight_training.traverse.settings import GonetTraining

GAN_SHARE, FEATURE_WEIGHT = 0.7, 0.1
MOST_HEAD_FRAMES = 1500
SETTLING_BATCHES = 30


def learn(lessons: Lessons, settings: GonetTraining, base: Model | None, job: JobContext) -> Learned:
    network, progress = Gonet(settings.channels), Progress()
    if base:
        network.load_state_dict(read_weights(job.catalog.files_store(base), base))
    if settings.tunes:
        album = Album.of(thinned(lessons.frames, MOST_TUNING_FRAMES, 0), job)
        stages = (("gan", _GanStage, 0.0, GAN_SHARE), ("inverse", _InverseStage, GAN_SHARE, 1.0))
        for name, stage, start, end in stages:
            learner, span = stage(network, album, settings), (0.95 * start, 0.95 * end)
            progress = progress.then(fit(learner, settings.part(end - start), job, name, span))
    negatives = min(sum(sample.is_blocked for sample in lessons.frames), MOST_HEAD_FRAMES // 2)
    positives = min(negatives * settings.positives_per_negative, MOST_HEAD_FRAMES - negatives)
    album = Album.of(thinned(lessons.frames, positives, negatives), job)
    return Learned(network, progress, fit_head(network, album, settings.features, job))


class _Stage:
    network: nn.Module

    def __init__(self, whole: Gonet, album: Album, settings: GonetTraining) -> None:
        self._whole, self._album, self._settings = (
            whole.to(memory_format=torch.channels_last),
            album,
            settings,
        )

    def optimisers(self) -> list[torch.optim.Optimizer]:
        rate, betas = self._settings.learning_rate, (self._settings.beta1, 0.999)
        return [torch.optim.Adam(self.network.parameters(), rate, betas, fused=True)]

    def batch(self, rng: np.random.Generator) -> Batch:
        pictures = self._album.pictures[rng.integers(len(self._album.pictures), size=self._settings.batch)]
        pictures[::2] = pictures[::2, :, ::-1]
        return [pictures]


class _GanStage(_Stage):
    def __init__(self, whole: Gonet, album: Album, settings: GonetTraining) -> None:
        super().__init__(whole, album, settings)
        self.network = whole.gan

    def losses(self, batch: Batch, rng: np.random.Generator, device: torch.device) -> dict[str, Tensor]:
        gan, real = self._whole.gan, 2 * as_images(batch[0]) - 1
        critic = nn.Sequential(gan.discriminator, gan.realness)
        with quick_floats(device):
            generated = gan.generator(real.new_tensor(rng.standard_normal((len(real), LATENT))))
            of_real, of_generated = critic(real).float(), critic(generated.detach()).float()
        # A block of its own, as autocast would hand back the weights that it cast with their gradients.
        with quick_floats(device), _frozen(critic):
            fooling = critic(generated).float()
        return {
            "discriminator": (functional.softplus(-of_real) + functional.softplus(of_generated)).mean(),
            "generator": functional.softplus(-fooling).mean(),
        }


class _InverseStage(_Stage):
    def __init__(self, whole: Gonet, album: Album, settings: GonetTraining) -> None:
        super().__init__(whole, album, settings)
        self.network, device = whole.inverse, best_device()
        # Two in three of the batches behind the discriminator's statistics were generated ones.
        discriminator, rng = whole.gan.to(device).discriminator.train(), np.random.default_rng(settings.seed)
        with torch.no_grad(), quick_floats(device):
            for _ in range(min(SETTLING_BATCHES, settings.steps + SETTLING_BATCHES * bool(settings.minutes))):
                discriminator(2 * as_images(torch.from_numpy(self.batch(rng)[0]).to(device)) - 1)
        whole.gan.eval().requires_grad_(False)

    def losses(self, batch: Batch, rng: np.random.Generator, device: torch.device) -> dict[str, Tensor]:
        with quick_floats(device):
            residual, difference, _ = self._whole.features(as_images(batch[0]))
        return {
            "residual": (1 - FEATURE_WEIGHT) * residual.float().mean(),
            "features": FEATURE_WEIGHT * difference.float().mean(),
        }


@contextmanager
def _frozen(network: nn.Module) -> Iterator[None]:
    network.requires_grad_(False)
    yield
    network.requires_grad_(True)
