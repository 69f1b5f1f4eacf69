"""Teaching the diffusion to predict the noise in a new view's latent."""

import numpy as np
import torch
from torch import Tensor, nn

from pitsight.shape.lifting import Lifted
from pitsight.shape.shots import Shot
from pitsight.shape.views import Conditions, planes
from pitsight_training.batches import Batch
from pitsight_training.loop import quick_floats
from pitsight_training.shape.diffusion import Diffusion, Encoder
from pitsight_training.shape.library import Library
from pitsight_training.shape.readers import Lifter
from pitsight_training.shape.settings import ShapeTraining
from pitsight_training.shape.stage import Stage

TARGETS_OF_A_SOURCE, NEAR_RAD = 4, 0.35
UNTOLD_SHARE = 0.05
"""Of Zero123's examples, which keeps its classifier-free guidance working."""
SSIM_WINDOW, SSIM_RANGE = 7, 8.0
"""Noise runs from about −4 to 4."""


def ssim_loss(first: Tensor, second: Tensor) -> Tensor:
    """1 − SSIM for each of a batch. In float64, as it can be a millionth."""
    a, b = first.double(), second.double()
    places = torch.arange(a.shape[-1], device=a.device)
    windows = (
        (places[SSIM_WINDOW - 1 :, None] - places - SSIM_WINDOW // 2).abs() <= SSIM_WINDOW // 2
    ).double() / SSIM_WINDOW
    mean_a, mean_b, squares, product = (windows @ one @ windows.T for one in (a, b, a * a + b * b, a * b))
    low, high = (0.01 * SSIM_RANGE) ** 2, (0.03 * SSIM_RANGE) ** 2
    both, each = mean_a * mean_b, mean_a**2 + mean_b**2
    similarity = (2 * both + low) * (2 * (product - both) + high) / ((each + low) * (squares - each + high))
    return (1 - similarity).mean(dim=(1, 2, 3)).float()


class DiffusionStage(Stage):
    def __init__(
        self, diffusion: Diffusion, lifter: Lifter, library: Library, settings: ShapeTraining
    ) -> None:
        self._diffusion, self._is_guided = diffusion, diffusion.denoiser.is_guided
        learning = [diffusion.denoiser, *[diffusion.embedder] * self._is_guided]
        super().__init__(nn.ModuleList(learning), library, settings)
        self._encoder, self._lifter = Encoder(diffusion.vae).eval(), lifter.eval()
        self._encoder.to(memory_format=torch.channels_last)

    def optimisers(self) -> list[torch.optim.Optimizer]:
        if self._is_guided:
            return super().optimisers()
        return [torch.optim.Adam(self.network.parameters(), self._settings.learning_rate)]

    def losses(self, batch: Batch, rng: np.random.Generator, device: torch.device) -> dict[str, Tensor]:
        denoiser, scheduler = self._diffusion.denoiser, self._diffusion.scheduler
        with torch.no_grad():
            latents, condition, sources, poses = self._encoded(batch, device)
        count, total = len(latents), scheduler.config.num_train_timesteps
        shares = rng.permutation(count) + rng.random(count)
        # A guided view takes shape under heavy noise, so that is drawn more often.
        steps = (
            torch.as_tensor(total * (shares / count) ** (0.5 if self._is_guided else 1), device=device)
            .long()
            .clamp(max=total - 1)
        )
        noise = torch.as_tensor(rng.standard_normal(latents.shape, np.float32), device=device)
        keep = torch.as_tensor(
            rng.random(count) >= (0 if self._is_guided else UNTOLD_SHARE), device=device
        ).float()
        with quick_floats(device):
            with torch.set_grad_enabled(self._is_guided):
                embedding = self._diffusion.embedder.to(device)(sources).repeat_interleave(
                    TARGETS_OF_A_SOURCE, 0
                )
            predicted = denoiser(
                scheduler.add_noise(latents, noise, steps), steps, condition, embedding, poses, keep
            )
        weights = denoiser.step_weights(steps)
        losses = {"noise MSE": (weights * (predicted - noise).square().mean(dim=(1, 2, 3))).mean()}
        if self._settings.ssim_weight:
            losses["noise SSIM"] = self._settings.ssim_weight * (weights * ssim_loss(predicted, noise)).mean()
        return losses

    @torch.no_grad()
    def batch(self, rng: np.random.Generator) -> Batch:
        """The sources' and targets' pictures and the poses, and any guides and hints."""
        groups = [self._group(rng) for _ in range(max(self._settings.batch // 2 // TARGETS_OF_A_SOURCE, 1))]
        lifts: list[Lifted | None] = [None] * len(groups)
        if self._is_guided:
            framed = [group[0].framed() for group in groups]
            pixels = torch.from_numpy(np.stack([shot.levelled().pixels for shot in framed]))
            with quick_floats(pixels.device):
                lifts = list(map(Lifted.of, framed, self._lifter(pixels).numpy()))
        told = [
            Conditions.of(source, [target.camera for target in targets], lifted)
            for (source, *targets), lifted in zip(groups, lifts, strict=True)
        ]
        for_targets = [
            [part for part in (one.poses, one.guides, one.hints) if part is not None] for one in told
        ]
        return (
            np.stack([one.source for one in told]),
            np.stack([planes(target.on_white()) for group in groups for target in group[1:]]),
            *map(np.concatenate, zip(*for_targets, strict=True)),
        )

    def _encoded(self, batch: Batch, device: torch.device) -> tuple[Tensor, Tensor, Tensor, Tensor]:
        """The targets' latents, their conditions, the sources' pictures, and the poses."""

        def encoded(pictures: Tensor) -> Tensor:
            with quick_floats(device):
                latents: Tensor = self._encoder.to(device)(pictures)
            return latents

        sources, targets, poses, *guidance = batch
        parts = [encoded(sources).repeat_interleave(TARGETS_OF_A_SOURCE, 0)]
        if self._is_guided:
            parts += [encoded(guidance[0]), guidance[1]]
        return self._diffusion.denoiser.scale * encoded(targets), torch.cat(parts, dim=1), sources, poses

    def _group(self, rng: np.random.Generator) -> list[Shot]:
        """A source and its targets, about half of them near it."""
        views = list(self._library.paired(rng).views)
        source = views.pop(rng.integers(len(views)))
        nearness = np.exp(-np.square([source.camera.angle_to(view.camera) / NEAR_RAD for view in views]) / 2)
        chances = (nearness + 1e-9) / (nearness + 1e-9).sum() + 1 / len(views)
        chosen = rng.choice(len(views), TARGETS_OF_A_SOURCE, len(views) < TARGETS_OF_A_SOURCE, chances / 2)
        return [
            view.shot().resized(self._diffusion.design["size"])
            for view in (source, *(views[n] for n in chosen))
        ]
