"""Weights that a user names, as one file that any worker can read."""

import io
import re
import zipfile
from pathlib import Path

from pitsight.errors import InputError, UnavailableError

ZERO123_PARTS = {
    "vae": ["vae"],
    "unet": ["unet"],
    "image_encoder": ["image_encoder"],
    "cc_projection": ["cc_projection", "clip_camera_projection"],
    "scheduler": ["scheduler"],
}
"""With the names that their folders go by."""


def read_checkpoint(name: str, folder: Path, may_download: bool) -> bytes:
    """A file as it is, or a Zero123 checkpoint's folder or hub name as a ZIP file."""
    path = folder / Path(name).expanduser()
    if path.is_file():
        return path.read_bytes()
    if path.is_dir():
        return _zipped(path, name)
    if may_download and re.fullmatch(r"\w[\w.-]*/\w[\w.-]*", name):
        return _zipped(_downloaded(name), name)
    raise InputError(
        f"{path} does not exist. Name a file that you have; only --recipe zero123 downloads a checkpoint."
    )


def _downloaded(name: str) -> Path:
    from huggingface_hub import snapshot_download

    def fetch(folders: list[str], ending: str) -> Path:
        patterns = [f"{folder}/*.{kind}" for folder in folders for kind in ("json", ending)]
        return Path(snapshot_download(name, allow_patterns=patterns))

    folders = [folder for names in ZERO123_PARTS.values() for folder in names]
    try:
        root = fetch(folders, "safetensors")
        return fetch([folder for folder in folders if not any(root.glob(f"{folder}/*.safetensors"))], "bin")
    except Exception as error:  # The hub's errors share no base class.
        raise UnavailableError(
            f"There is no folder {name}, and the model hub does not give it ({type(error).__name__})."
        ) from error


def _zipped(root: Path, name: str) -> bytes:
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        for part, folders in ZERO123_PARTS.items():
            files = [file for folder in folders for file in root.glob(f"{folder}/*")]
            # The shortest name is the one without a variant such as .fp16.
            files.sort(key=lambda file: (file.suffix != ".safetensors", len(file.name)))
            config = [file for file in files if file.name.endswith("config.json")][:1]
            weights = [file for file in files if file.suffix in (".safetensors", ".bin")][:1]
            if not (config or part == "cc_projection") or not (weights or part == "scheduler"):
                raise InputError(
                    f"{name} lacks the files of '{part}', so it is no Zero123 in diffusers' layout."
                )
            for file in (*config, *weights):
                # With no date, so that one checkpoint is always the same file.
                entry = zipfile.ZipInfo(f"{part}/{'weights' if file in weights else 'config'}{file.suffix}")
                archive.writestr(entry, file.read_bytes())
    return buffer.getvalue()
