"""From a user's pictures of a rock to the job that makes its mesh, and from that job to their folder."""

import os
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, Protocol

from pitsight.errors import InputError
from pitsight.jobs import Job
from pitsight.sources import source_name
from pitsight.store import checked_key
from pitsight_console.folders import filling

if TYPE_CHECKING:
    from pitsight.camera.images import ImageSource
    from pitsight.shape.answers import RockAnswer
    from pitsight.shape.blender import PosedFile
    from pitsight.shape.cutout import Box
    from pitsight.shape.shots import Shot

SCALES = ("metres_per_pixel", "range_m", "metres_per_unit")


class RockReader(Protocol):
    """As `ShapePredictor`, here or on a server."""

    def measure(
        self,
        image: "ImageSource",
        *,
        mask: "ImageSource | None" = None,
        box: "Box | None" = None,
        **question: Any,
    ) -> "RockAnswer": ...

    def views(
        self,
        image: "ImageSource",
        directions_deg: Sequence[tuple[float, float]],
        *,
        mask: "ImageSource | None" = None,
        box: "Box | None" = None,
        **question: Any,
    ) -> "list[Shot]": ...


def mesh_settings(
    image: "ImageSource | Sequence[ImageSource]",
    poses: str | os.PathLike[str] | None,
    mask: "ImageSource | None",
    box: "Box | None",
    question: Mapping[str, Any],
    put: Callable[[bytes], str],
) -> dict[str, Any]:
    """`put` stores bytes and gives their SHA-256."""
    from pitsight.camera.images import file_bytes
    from pitsight.shape.blender import read_transforms

    def stored(source: "ImageSource | None") -> dict[str, str] | None:
        if source is None:
            return None
        return {"name": Path(source_name(source) or "the picture").name, "sha256": put(file_bytes(source))}

    images: list[Any] = list(image) if isinstance(image, list | tuple) else [image]
    if poses is None:
        if len(images) != 1:
            raise InputError("Give one picture, or poses that tie several together.")
        return {
            "pictures": [{"image": stored(images[0]), "mask": stored(mask), "box": box}],
            "question": dict(question),
        }
    if mask is not None or box is not None:
        raise InputError(
            "With poses, give each picture transparency or a 'mask_path' instead of one mask or box."
        )
    frames, shared = read_transforms(Path(poses))
    pictures = [
        {
            "image": stored(frame.image),
            "mask": stored(frame.mask),
            "pose": frame.pose.model_dump(exclude_defaults=True),
        }
        for frame in [_frame_of(one, frames, poses) for one in images] or frames
    ]
    has_scale = any(question.get(key) is not None for key in SCALES)
    return {
        "pictures": pictures,
        "question": {**question, **({} if has_scale else {"metres_per_unit": shared.get("metres_per_unit")})},
    }


def _frame_of(image: "ImageSource", frames: "list[PosedFile]", poses: object) -> "PosedFile":
    """By its path, or else by its name alone, as pictures get moved."""
    path = Path(image if isinstance(image, str | os.PathLike) else "")
    same = [frame for frame in frames if frame.image.resolve() == path.resolve()]
    found = same or [frame for frame in frames if path.stem in (frame.image.stem, frame.image.name)]
    if len(found) != 1:
        raise InputError(
            f"{poses} has {len(found) or 'no'} frames for {source_name(image) or 'a picture with no name'}."
        )
    return found[0].model_copy(update={"image": path})


def written(
    job: Job, read: Callable[[str], bytes], source: str | None, out: str | os.PathLike[str] | None
) -> "RockAnswer":
    from pitsight.shape.answers import RockAnswer

    answer = RockAnswer.model_validate({**(job.result or {}), "source": source})
    if out is None:
        return answer
    with filling(Path(out)) as partial:
        for name in answer.files:
            (path := partial / checked_key(name)).parent.mkdir(exist_ok=True)
            path.write_bytes(read(name))
    return answer.model_copy(
        update={"files": [source_name(Path(out, name)) for name in answer.files if "/" not in name]}
    )
