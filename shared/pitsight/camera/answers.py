"""What a camera predictor tells its user."""

from typing import Self

from pitsight.items import Record
from pitsight.sources import source_name


class ImageDetection(Record):
    label: str
    score: float
    box: tuple[float, float, float, float]
    """Left, top, right and bottom, in the upright picture's pixels."""
    model: str


class ImageSearch(Record):
    """What one model looked for. Anything else may be there unreported."""

    model: str
    classes: list[str]
    min_score: float
    smallest_px: float
    """Objects whose longer side is below this are mostly missed, as the picture is shrunk for the network."""


class ImageAnswer(Record):
    source: str | None
    classes: list[str]
    width: int
    height: int
    detections: list[ImageDetection]
    searched: list[ImageSearch]

    @property
    def models(self) -> list[str]:
        """The versions that answered, as NAME:3."""
        return [search.model for search in self.searched]

    @classmethod
    def of(
        cls,
        searched: list[ImageSearch],
        found: list[ImageDetection],
        source: str | None,
        width: int,
        height: int,
    ) -> Self:
        return cls(
            source=source_name(source),
            classes=list(dict.fromkeys(label for search in searched for label in search.classes)),
            width=width,
            height=height,
            detections=sorted(found, key=lambda item: -item.score),
            searched=searched,
        )
