"""MobileNetV3 as ImageNet left it, which the camera and traverse tasks keep frozen."""

from pathlib import Path
from typing import cast

import safetensors.torch
from torch import Tensor, nn
from torchvision.models import mobilenet_v3_large

from pitsight.errors import InputError, UnavailableError

REPOSITORY = "timm/mobilenetv3_large_100.ra_in1k"
IMAGENET_MEAN, IMAGENET_DEVIATION = (0.485, 0.456, 0.406), (0.229, 0.224, 0.225)
FIELDS = ("weight", "bias", "running_mean", "running_var", "num_batches_tracked")
LAYERS = ("conv_stem", "conv_pw", "bn1", "conv_dw", "bn2", "conv_reduce", "conv_expand", "conv_pwl", "bn3")
FIRST_BLOCK = ("conv_dw", "bn1", "conv_pw", "bn2")
"""timm's names, in the order in which torchvision has the same tensors."""


def first_blocks(count: int) -> nn.Sequential:
    """With random weights."""
    return cast(nn.Sequential, mobilenet_v3_large().features[:count])


def fused(backbone: nn.Module) -> nn.Module:
    """With each normalisation folded into its convolution."""
    for block in list(backbone.eval().modules()):
        if isinstance(block, nn.Sequential) and len(block) > 1 and isinstance(block[1], nn.BatchNorm2d):
            block[1].eps = 1e-5
            block[0], block[1] = (
                nn.utils.fuse_conv_bn_eval(cast(nn.Conv2d, block[0]), block[1]),
                nn.Identity(),
            )
    return backbone


def as_imagenet(images: Tensor) -> Tensor:
    """From (N, 3, H, W) between 0 and 1."""
    mean, deviation = (
        images.new_tensor(values).view(1, 3, 1, 1) for values in (IMAGENET_MEAN, IMAGENET_DEVIATION)
    )
    return images * (1 / deviation) - mean / deviation


def imagenet_weights(plain: nn.Module, data: bytes | None) -> dict[str, Tensor]:
    """For the fused form of these blocks: from the bytes of timm's file, or else from the model hub."""
    try:
        given = safetensors.torch.load(data or _downloaded())
        prefixes = ("conv_stem", "bn1", *(f"blocks.{stage}" for stage in range(6)))
        names = sorted((name for name in given if name.startswith(prefixes)), key=_place)
        plain.load_state_dict(
            {key: given[name] for key, name in zip(plain.state_dict(), names, strict=False)}
        )
    except (safetensors.SafetensorError, RuntimeError, ValueError) as error:
        raise InputError(f"The backbone's weights must be model.safetensors of {REPOSITORY}.") from error
    return fused(plain).state_dict()


def _place(name: str) -> tuple[int, ...]:
    *path, layer, field = name.split(".")
    order = FIRST_BLOCK if path[1:] == ["0", "0"] else LAYERS
    return *(map(int, path[1:3]) if path else (-1, -1)), order.index(layer), FIELDS.index(field)


def _downloaded() -> bytes:
    from huggingface_hub import hf_hub_download

    try:
        return Path(hf_hub_download(REPOSITORY, "model.safetensors")).read_bytes()
    except Exception as error:  # The hub's client fails in many ways.
        raise UnavailableError(
            f"Cannot download {REPOSITORY}; give its model.safetensors as 'weights', or start --from a "
            "starter model, which holds it."
        ) from error
