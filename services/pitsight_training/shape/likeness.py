"""How like the true view a picture is: PSNR, SSIM and LPIPS, on the whole frame and on the rock alone."""

import warnings
from collections.abc import Callable
from typing import Any

import numpy as np
from skimage.metrics import structural_similarity

from pitsight.arrays import Floats, Mask
from pitsight.errors import UnavailableError

VGG_REPOSITORY = "timm/vgg16.tv_in1k"
"""Torchvision's VGG-16, on which LPIPS was calibrated."""
LEAST_ERROR = 1e-10

Distances = Callable[[Floats, Floats], Floats]
"""From pictures (N, H, W, 3) and the true one (H, W, 3) to a map (N, H, W) for each."""


def psnr_and_ssim(picture: Floats, true: Floats, is_rock: Mask) -> dict[str, float]:
    errors = np.square(picture - true).mean(axis=2)
    ssim, local = structural_similarity(picture, true, channel_axis=2, data_range=1, full=True)
    return {
        "psnr": float(-10 * np.log10(errors.mean() + LEAST_ERROR)),
        "ssim": float(ssim),
        "rock_psnr": float(-10 * np.log10(errors[is_rock].mean() + LEAST_ERROR)),
        "rock_ssim": float(local[is_rock].mean()),
    }


def load_lpips() -> Distances:
    """Downloads VGG-16, unless it is in the hub's cache."""
    import lpips
    import safetensors.torch
    import torch
    from huggingface_hub import hf_hub_download

    from pitsight_training.loop import best_device

    try:
        weights = safetensors.torch.load_file(hf_hub_download(VGG_REPOSITORY, "model.safetensors"))
    except Exception as error:  # The hub's errors share no base class.
        raise UnavailableError(f"{VGG_REPOSITORY} cannot be downloaded ({type(error).__name__})") from error
    with warnings.catch_warnings(action="ignore"):
        network: Any = lpips.LPIPS(net="vgg", pnet_rand=True, spatial=True, verbose=False)
    network.net.load_state_dict(
        {name: weights[f"features.{name.partition('.')[2]}"] for name in network.net.state_dict()}
    )
    network.to(device := best_device(), memory_format=torch.channels_last)

    @torch.no_grad()
    def distances(pictures: Floats, true: Floats) -> Floats:
        first, second = (
            torch.tensor(one, device=device).permute(0, 3, 1, 2) for one in (pictures, true[None])
        )
        maps: Floats = network(first, second, normalize=True)[:, 0].cpu().numpy()
        return maps

    return distances
