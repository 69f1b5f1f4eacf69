"""A tiny checkpoint with Zero123's layout and random weights."""

import safetensors.torch
import torch
from diffusers import AutoencoderKL, DDIMScheduler, UNet2DConditionModel
from transformers import CLIPVisionConfig, CLIPVisionModelWithProjection


def save_zero123(folder):
    torch.manual_seed(0)
    parts = {
        "vae": AutoencoderKL(
            down_block_types=["DownEncoderBlock2D"] * 4,
            up_block_types=["UpDecoderBlock2D"] * 4,
            block_out_channels=[8] * 4,
            norm_num_groups=4,
        ),
        "unet": UNet2DConditionModel(
            sample_size=8,
            in_channels=8,
            down_block_types=["CrossAttnDownBlock2D", "DownBlock2D"],
            up_block_types=["UpBlock2D", "CrossAttnUpBlock2D"],
            block_out_channels=[8, 16],
            layers_per_block=1,
            norm_num_groups=4,
            cross_attention_dim=12,
            attention_head_dim=2,
        ),
        "image_encoder": CLIPVisionModelWithProjection(
            CLIPVisionConfig(
                hidden_size=16,
                intermediate_size=16,
                projection_dim=12,
                num_hidden_layers=1,
                num_attention_heads=2,
                image_size=28,
                patch_size=14,
            )
        ),
        "scheduler": DDIMScheduler(
            beta_start=0.00085,
            beta_end=0.012,
            beta_schedule="scaled_linear",
            clip_sample=False,
            set_alpha_to_one=False,
            steps_offset=1,
        ),
    }
    for name, part in parts.items():
        part.save_pretrained(folder / name)
    parts["cc_projection"] = torch.nn.Linear(16, 12)
    (folder / "cc_projection").mkdir()
    weights = {f"projection.{name}": value for name, value in parts["cc_projection"].state_dict().items()}
    safetensors.torch.save_file(weights, folder / "cc_projection" / "diffusion_pytorch_model.safetensors")
    return parts
