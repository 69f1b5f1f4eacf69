"""Pose-conditioned latent diffusion, from diffusers' parts: the compact model, or Zero123."""

import math
from typing import Any

import torch
from diffusers import AutoencoderKL, DDIMScheduler, UNet2DConditionModel
from torch import Tensor, nn
from torch.nn import functional

from pitsight.shape.guide import HINTS
from pitsight.shape.shots import SIZE
from pitsight.shape.views import POSE_NUMBERS

LATENTS, EMBEDDING, CONTEXT = 8, 32, 64
RESIDUAL = 0.6
"""The deviation of a true view's latent from its guide's."""
FIRST_LOG_VARIANCE, ZERO123_POSE = -8.0, 4
CLIP_MEAN, CLIP_DEVIATION = (0.48145466, 0.4578275, 0.40821073), (0.26862954, 0.26130258, 0.27577711)

COMPACT_DESIGN: dict[str, Any] = {
    "size": SIZE,
    # It takes 4 × 4 patches as channels, and so shrinks by 4 with no costly layer at full size.
    "vae": {
        "in_channels": 48, "out_channels": 48, "block_out_channels": [48], "latent_channels": LATENTS,
        "norm_num_groups": 4, "mid_block_add_attention": False, "scaling_factor": 1.0,
    },
    "unet": {
        "in_channels": 3 * LATENTS + HINTS, "out_channels": LATENTS, "block_out_channels": [32, 48, 80],
        "down_block_types": ["DownBlock2D"] * 3, "up_block_types": ["UpBlock2D"] * 3, "layers_per_block": 1,
        "norm_num_groups": 8, "cross_attention_dim": CONTEXT, "attention_head_dim": 2,
        "class_embed_type": "projection", "projection_class_embeddings_input_dim": CONTEXT,
        "time_embedding_dim": 64,
    },
    "scheduler": {"num_train_timesteps": 1000, "beta_schedule": "linear"},
}  # fmt: skip


class Encoder(nn.Module):
    """From pictures (N, 3, H, W) that run from 0 to 1 to the unscaled modes of their latents."""

    def __init__(self, vae: Any) -> None:
        super().__init__()
        self.vae, self.patch = vae, math.isqrt(vae.config.in_channels // 3)

    def distribution(self, pictures: Tensor) -> Any:
        patches = functional.pixel_unshuffle(2 * pictures - 1, self.patch)
        return self.vae.encode(patches.contiguous(memory_format=torch.channels_last)).latent_dist

    def forward(self, pictures: Tensor) -> Tensor:
        mode: Tensor = self.distribution(pictures).mode().float()
        return mode


class Decoder(Encoder):
    def forward(self, latents: Tensor) -> Tensor:
        return functional.pixel_shuffle(self.vae.decode(latents).sample.float(), self.patch) / 2 + 0.5


class ClipEmbedder(nn.Module):
    def __init__(self, config: dict[str, Any]) -> None:
        from transformers import CLIPVisionConfig, CLIPVisionModelWithProjection

        super().__init__()
        self.clip: Any = CLIPVisionModelWithProjection(CLIPVisionConfig.from_dict(config))

    def forward(self, pictures: Tensor) -> Tensor:
        mean, deviation = (
            pictures.new_tensor(values).view(3, 1, 1) for values in (CLIP_MEAN, CLIP_DEVIATION)
        )
        small = functional.interpolate(
            pictures, self.clip.config.image_size, mode="bicubic", align_corners=True
        )
        embedding: Tensor = self.clip((small - mean) / deviation).image_embeds
        return embedding


def _small_embedder() -> nn.Module:
    layers = [nn.Conv2d(3, 16, 4, 4), nn.SiLU(), nn.Conv2d(16, 16, 2, 2), nn.SiLU(), nn.Flatten()]
    return nn.Sequential(nn.AvgPool2d(4), *layers, nn.Linear(16 * (SIZE // 32) ** 2, EMBEDDING))


class Denoiser(nn.Module):
    """Predicts the noise in a latent. Where `keep` is 0, it is told nothing of the input."""

    alphas: Tensor
    scale: Tensor

    def __init__(self, design: dict[str, Any], alphas: Tensor, scale: float) -> None:
        super().__init__()
        self.unet: Any = UNet2DConditionModel.from_config(design["unet"])
        self.is_guided = "image_encoder" not in design
        self.pose_numbers = POSE_NUMBERS if self.is_guided else ZERO123_POSE
        embedding = EMBEDDING if self.is_guided else design["image_encoder"]["projection_dim"]
        self.projection = nn.Linear(embedding + self.pose_numbers, self.unet.config.cross_attention_dim)
        self.register_buffer("alphas", alphas, persistent=False)
        self.register_buffer("scale", torch.tensor(scale))
        for values in self.unet.conv_out.parameters():
            nn.init.zeros_(values)

    def forward(
        self, noisy: Tensor, steps: Tensor, condition: Tensor, embedding: Tensor, poses: Tensor, keep: Tensor
    ) -> Tensor:
        context = (
            self.projection(torch.cat([embedding, poses[:, : self.pose_numbers]], dim=1)) * keep[:, None]
        )
        condition = condition * keep[:, None, None, None]
        if not self.is_guided:
            noise: Tensor = self.unet(torch.cat([noisy, condition], dim=1), steps, context[:, None]).sample
            return noise.float()
        # The U-Net is left only what the guide does not explain, at unit variance (Karras et al., 2022).
        latents, hints = condition[:, : 2 * LATENTS] * self.scale, condition[:, 2 * LATENTS :]
        alphas = self.alphas[steps][:, None, None, None]
        variance = (1 - alphas) / alphas
        total = torch.sqrt(variance + RESIDUAL**2)
        rest = (noisy / alphas.sqrt() - latents[:, LATENTS:]) / total
        # Under heavy noise the rest says nothing, and the U-Net need not learn to ignore it.
        inputs = torch.cat([rest * (10 * RESIDUAL / total).clamp(max=1), latents, hints], dim=1)
        inputs = inputs.contiguous(memory_format=torch.channels_last)
        learnt: Tensor = self.unet(inputs, steps, context[:, None], class_labels=context).sample
        return (variance.sqrt() * rest + RESIDUAL * learnt.float()) / total

    def step_weights(self, steps: Tensor) -> Tensor:
        """Under heavy noise any error in the noise is tiny, though that is where a view takes shape."""
        alphas = self.alphas[steps]
        return 1 + (1 - alphas) / alphas / RESIDUAL**2 if self.is_guided else torch.ones_like(alphas)


class Diffusion(nn.Module):
    """`design` holds the configurations of its parts."""

    def __init__(self, design: dict[str, Any]) -> None:
        super().__init__()
        self.design = design
        self.scheduler: Any = DDIMScheduler.from_config(
            design["scheduler"], clip_sample=False, timestep_spacing="trailing"
        )
        self.vae: Any = AutoencoderKL.from_config(design["vae"])
        # A posterior that starts wide drowns the channels, and most are then never used.
        nn.init.constant_(self.vae.quant_conv.bias[self.vae.config.latent_channels :], FIRST_LOG_VARIANCE)
        self.embedder = (
            ClipEmbedder(design["image_encoder"]) if "image_encoder" in design else _small_embedder()
        )
        self.denoiser = Denoiser(design, self.scheduler.alphas_cumprod, self.vae.config.scaling_factor)
