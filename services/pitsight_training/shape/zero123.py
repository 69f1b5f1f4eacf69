"""Reading a Zero123 checkpoint in diffusers' layout, from the ZIP file that the console makes of it."""

import io
import json
import pickle
import zipfile
from typing import Any

import safetensors.torch
from torch import Tensor

from pitsight.errors import InputError
from pitsight_training.shape.diffusion import Diffusion
from pitsight_training.torch_files import read_torch_file

OLD_ATTENTION = {".query.": ".to_q.", ".key.": ".to_k.", ".value.": ".to_v.", ".proj_attn.": ".to_out.0."}
"""As diffusers named a VAE's layers when Zero123 came out."""


def read_zero123(data: bytes, name: str) -> Diffusion:
    try:
        archive = zipfile.ZipFile(io.BytesIO(data))
        design: dict[str, Any] = {
            part: _config(archive, part) for part in ("vae", "unet", "image_encoder", "scheduler")
        }
        unet, vae = design["unet"], design["vae"]
        if (
            unet["in_channels"] != 2 * unet["out_channels"]
            or design["scheduler"].get("prediction_type", "epsilon") != "epsilon"
        ):
            raise InputError(f"{name} is no Zero123: its U-Net must take two latents, and predict noise.")
        design["size"] = unet["sample_size"] * 2 ** (len(vae["block_out_channels"]) - 1)
        diffusion = Diffusion(design)
        for part, network in {
            "vae": diffusion.vae,
            "unet": diffusion.denoiser.unet,
            "image_encoder": diffusion.embedder.get_submodule("clip"),
            "cc_projection": diffusion.denoiser.projection,
        }.items():
            network.load_state_dict(_weights(archive, part))
    except (
        KeyError,
        ValueError,
        TypeError,
        RuntimeError,
        StopIteration,
        zipfile.BadZipFile,
        pickle.UnpicklingError,
        safetensors.SafetensorError,
    ) as error:
        cause = " ".join(str(error).split())[:200]
        raise InputError(
            f"{name} is damaged, or not a Zero123 checkpoint in diffusers' layout: {cause}"
        ) from error
    return diffusion


def _config(archive: zipfile.ZipFile, part: str) -> dict[str, Any]:
    values = json.loads(archive.read(f"{part}/config.json"))
    return {key: value for key, value in values.items() if not key.startswith("_")}


def _weights(archive: zipfile.ZipFile, part: str) -> dict[str, Tensor]:
    if f"{part}/weights.safetensors" in archive.namelist():
        weights = safetensors.torch.load(archive.read(f"{part}/weights.safetensors"))
    else:
        weights = read_torch_file(io.BytesIO(archive.read(f"{part}/weights.bin")))
    if part == "cc_projection":
        return {name.rpartition(".")[2]: value for name, value in weights.items()}
    for old, new in OLD_ATTENTION.items():
        weights = {name.replace(old, new): value for name, value in weights.items()}
    return {name: value for name, value in weights.items() if not name.endswith("position_ids")}
