"""Boxes or heat maps over their pictures."""

from dataclasses import dataclass
from pathlib import Path
from typing import Self

from matplotlib.axes import Axes
from matplotlib.patches import Rectangle

from pitsight.arrays import Array
from pitsight.camera.answers import ImageAnswer
from pitsight.camera.dataset import Sample
from pitsight.camera.images import ImageSource, shown
from pitsight.palette import class_hex
from pitsight.traverse.answers import TraverseAnswer
from pitsight.traverse.heat import heat_map


@dataclass(frozen=True)
class PicturePanel:
    title: str
    image: Array
    size: tuple[int, int]
    classes: list[str]
    boxes: list[tuple[str, tuple[float, float, float, float], str]]
    """Each with its class and a caption."""

    @classmethod
    def of(cls, answer: ImageAnswer, source: ImageSource, frame: int | None = None) -> Self:
        boxes = [(item.label, item.box, f"{item.label} {item.score:.2f}") for item in answer.detections]
        return cls(_name(answer.source, frame), *shown(source), answer.classes, boxes)

    @classmethod
    def judged(cls, answer: TraverseAnswer, source: ImageSource, frame: int | None = None) -> Self:
        image, size = shown(source)
        title = f"{_name(answer.source, frame)}\n{answer.verdict}, score {answer.score:.3f}"
        return cls(title, heat_map(image, answer), size, [], [])

    @classmethod
    def labelled(cls, sample: Sample, classes: list[str]) -> Self:
        frame = sample.frame
        title = ", ".join(filter(None, [frame.id[:30], frame.split, frame.weather, frame.time]))
        boxes = [(item.label, item.box, item.kind.replace("_", " ") or item.label) for item in frame.objects]
        return cls(title, *shown(sample.image_bytes()), classes, boxes)

    @property
    def aspect(self) -> float:
        return min(max(self.size[1] / self.size[0], 0.3), 1.5) + 0.05 + 0.08 * self.title.count("\n")

    def draw(self, axes: Axes) -> None:
        axes.imshow(self.image, extent=(0, self.size[0], self.size[1], 0))
        for label, (left, top, right, bottom), caption in reversed(self.boxes):
            colour = class_hex(self.classes.index(label))
            axes.add_patch(
                Rectangle((left, top), right - left, bottom - top, fill=False, color=colour, linewidth=1.4)
            )
            tag = {"facecolor": colour, "linewidth": 0, "pad": 1, "alpha": 0.85}
            is_high = top < 0.04 * self.size[1]
            axes.text(
                left,
                top,
                caption,
                color="white",
                fontsize=7,
                va="top" if is_high else "bottom",
                bbox=tag,
                parse_math=False,
                clip_on=True,
            )
        axes.set_title(self.title, parse_math=False, fontsize=10)
        axes.axis("off")


def _name(source: str | None, frame: int | None) -> str:
    return Path(source or "picture").name + ("" if frame is None else f", frame {frame}")
