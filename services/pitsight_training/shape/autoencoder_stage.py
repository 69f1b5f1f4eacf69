"""Teaching the VAE to pack pictures of rocks."""

import cv2
import numpy as np
import torch
from torch import Tensor

from pitsight.arrays import Floats
from pitsight.shape.shots import SIZE, Shot
from pitsight.shape.views import planes
from pitsight_training.batches import Batch
from pitsight_training.loop import quick_floats
from pitsight_training.shape.diffusion import Decoder, Diffusion, Encoder
from pitsight_training.shape.library import Library
from pitsight_training.shape.stage import Stage
from pitsight_training.shape.wear import recoloured

KL_WEIGHT, SCALING_PICTURES = 1e-8, 64


class AutoencoderStage(Stage):
    def batch(self, rng: np.random.Generator) -> Batch:
        return [np.stack([_picture(self._library, rng) for _ in range(max(self._settings.batch // 4, 2))])]

    def losses(self, batch: Batch, rng: np.random.Generator, device: torch.device) -> dict[str, Tensor]:
        [pictures] = batch
        with quick_floats(device):
            posterior = Encoder(self.network).distribution(pictures)
            sampler = torch.Generator().manual_seed(int(rng.integers(2**62)))
            latents = posterior.sample(sampler)
            # A blend of latents is to give that blend of pictures, so that an uncertain view stays calm.
            shares = pictures.new_tensor(rng.uniform(-0.3, 0.5, (len(pictures), 1, 1, 1)).clip(0))
            blend, true = (
                torch.lerp(one.float(), one.float().roll(1, 0), shares) for one in (latents, pictures)
            )
            gaps = Decoder(self.network)(blend) - true
        return {"picture": gaps.square().mean().sqrt(), "KL": KL_WEIGHT * posterior.kl().float().mean()}


@torch.no_grad()
def rescale(diffusion: Diffusion, library: Library) -> None:
    """So that latents have unit variance."""
    rng = np.random.default_rng(0)
    pictures = torch.from_numpy(np.stack([_picture(library, rng) for _ in range(SCALING_PICTURES)]))
    diffusion.denoiser.scale.fill_(1 / Encoder(diffusion.vae)(pictures).var(dim=(0, 2, 3)).mean().sqrt())


def _picture(library: Library, rng: np.random.Generator) -> Floats:
    """Some have the soft edges that guides and uncertain views have."""
    shot = library.view(rng).shot().resized(SIZE)
    pixels = np.dstack([recoloured(shot.pixels[..., :3].copy(), rng), shot.pixels[..., 3]])
    picture = planes(Shot(pixels, shot.camera).on_white())
    if rng.random() < 0.25:
        blur = rng.uniform(0.5, 6)
        return np.array([cv2.GaussianBlur(plane, (0, 0), blur) for plane in picture])
    return picture
