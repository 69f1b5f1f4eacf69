"""A dataset's pictures as files for other tools."""

import io
from pathlib import Path

from PIL import Image

from pitsight.camera.dataset import Sample
from pitsight.camera.images import decode, orientation_of


def write_picture(sample: Sample, folder: Path) -> Path:
    """As it was stored, unless tools disagree on how to show it: then as an upright 8-bit PNG."""
    data, path = sample.image_bytes(), folder / (sample.frame.id + Path(sample.frame.file).suffix)
    folder.mkdir(parents=True, exist_ok=True)
    image = Image.open(io.BytesIO(data))
    if orientation_of(data) == 1 and image.format in ("JPEG", "PNG") and ";16" not in str(image.tile):
        path.write_bytes(data)
    else:
        path = path.with_suffix(".png")
        Image.fromarray(decode(data, sample.frame.id)).save(path)
    return path
