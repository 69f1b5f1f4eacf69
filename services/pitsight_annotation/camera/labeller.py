"""Boxes from a recording's exact instance masks."""

from pydantic import Field

from pitsight.camera.dataset import DatasetFiles, Frame, LabelledObject
from pitsight.camera.recording import CameraFiles
from pitsight.items import Recording
from pitsight.parts import put_frames
from pitsight.settings import Settings
from pitsight.store import Store
from pitsight_annotation.annotate import SiteSummary
from pitsight_annotation.camera.instances import instance_boxes
from pitsight_annotation.splits import SplitSettings, split_of_site, split_sizes


class LabelSettings(Settings):
    min_pixels: int = Field(4, ge=1)
    """An object that shows fewer gets no label."""
    splits: SplitSettings = SplitSettings()


def label_site(recording: Recording, rules: LabelSettings, site: int, store: Store, data: str) -> SiteSummary:
    source, target = CameraFiles(store, recording.data), DatasetFiles(store, data)
    filmed, frames = source.site(site), []
    for picture in filmed.pictures:
        mask = source.mask(picture.id)
        boxes = instance_boxes(mask).tolist()
        objects = [
            LabelledObject(
                label=item.label,
                kind=item.kind,
                box=box,
                visible=round(pixels / max(item.whole_pixels, pixels), 3),
            )
            for item in picture.objects
            for *box, pixels in [boxes[item.instance]]
            if pixels >= rules.min_pixels
        ]
        frame = Frame(
            id=picture.id,
            file=f"{picture.id}.jpg",
            group=filmed.name,
            split=split_of_site(site, rules.splits),
            width=mask.shape[1],
            height=mask.shape[0],
            weather=picture.weather,
            time=picture.time,
            objects=objects,
        )
        store.copy(source.image_key(picture.id), target.image_key(frame))
        frames.append(frame)
    put_frames(store, data, site, frames)
    return SiteSummary(splits=split_sizes(frames))
