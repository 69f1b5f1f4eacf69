"""A camera recording as plain files: pictures, instance masks, depth, and what the world knew."""

from pathlib import Path

from PIL import Image

from pitsight.camera.recording import CameraFiles
from pitsight.items import Recording
from pitsight.store import Readable

TASK = "camera"


def write(store: Readable, recording: Recording, folder: Path, final: Path) -> int:
    files = CameraFiles(store, recording.data)
    for name in ("images", "masks", "depth"):
        (folder / name).mkdir()
    pictures = [picture for site in range(len(recording.sites)) for picture in files.site(site).pictures]
    for picture in pictures:
        (folder / "images" / f"{picture.id}.jpg").write_bytes(store.get(files.image_key(picture.id)))
        (folder / "masks" / f"{picture.id}.png").write_bytes(store.get(files.mask_key(picture.id)))
        Image.fromarray(files.depth_m(picture.id)).save(
            folder / "depth" / f"{picture.id}.tiff", compression="tiff_deflate"
        )
    (folder / "pictures.jsonl").write_text(
        "".join(f"{picture.model_dump_json()}\n" for picture in pictures), "utf-8"
    )
    return len(pictures)
