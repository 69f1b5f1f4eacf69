"""The manifests of recordings, datasets and models. They are the same for every task."""

import json
import re
from datetime import UTC, datetime
from typing import Annotated, Any, ClassVar, Literal, NamedTuple, Self

from pydantic import AfterValidator, BaseModel, ConfigDict, Field, ValidationError

from pitsight.errors import InputError

FORMAT_VERSION = 1

Split = Literal["train", "val", "test"]
SPLITS: tuple[Split, ...] = ("train", "val", "test")


def checked_name(name: str) -> str:
    if not re.fullmatch(r"[A-Za-z0-9][A-Za-z0-9._-]{0,62}", name):
        raise InputError(
            f"{name[:80]!r} cannot be a name: use up to 63 letters (a to z), digits, dots, dashes and "
            "underscores, starting with a letter or digit."
        )
    return name


def checked_label(label: str) -> str:
    if not (0 < len(label) <= 64 and label.isprintable() and label == label.strip()):
        raise InputError(f"{label[:80]!r} cannot be a class name: use 1 to 64 printable characters.")
    return label


Label = Annotated[str, AfterValidator(checked_label)]


class Record(BaseModel):
    """Something that is stored as JSON and never changed in place."""

    model_config = ConfigDict(frozen=True)

    def to_bytes(self) -> bytes:
        return self.model_dump_json().encode()


class Versioned(Record):
    """A record that states its format, so that older code refuses it instead of misreading it."""

    format: int = FORMAT_VERSION
    created: datetime = Field(default_factory=lambda: datetime.now(UTC))

    @classmethod
    def from_bytes(cls, data: bytes, key: str) -> Self:
        try:
            values = json.loads(data)
            if values["format"] > FORMAT_VERSION:
                raise InputError(
                    f"{key} has format {values['format']} and this Pitsight reads up to "
                    f"{FORMAT_VERSION}; upgrade Pitsight."
                )
            return cls.model_validate(values)
        except (ValueError, KeyError, TypeError, ValidationError) as error:
            raise InputError(f"{key} in the workspace is damaged; restore or remove that file.") from error


class Item(Versioned):
    kind: ClassVar[str]

    name: str
    task: str
    classes: list[str]
    data: str
    """The prefix in the store that holds the item's files and nothing else."""
    settings: dict[str, Any]
    """Every setting that it was made with, defaults included."""

    @property
    def reference(self) -> str:
        return self.name

    def key(self, file: str) -> str:
        return f"{self.data}/{file}"


class Recording(Item):
    """Sensor frames, and what the world knew when each was taken."""

    kind = "recording"

    source: str
    frames: int
    sites: list[str]
    """Equal names mean the same place, in any recording."""
    other_tasks: list[str] = []
    """What else it can be annotated for, having a second kind of sensor."""
    knows_objects: bool = True
    """False for bare scans, which come with nothing to make labels from."""
    notes: list[str] = []
    """What its import left out or assumed."""


class SplitSize(Record):
    frames: int = 0
    objects: dict[str, int] = {}
    """How many of each class are visible enough to be scored."""


class Dataset(Item):
    """Frames, labels and splits. It keeps working when its recording is deleted."""

    kind = "dataset"

    recording: str
    sites: list[str]
    splits: dict[Split, SplitSize]
    notes: list[str] = []
    """What its import left out, or doubts."""

    def require_objects(self, split: Split | None = None) -> None:
        if not any(size.objects for name, size in self.splits.items() if split in (None, name)):
            where = f" in its {split} split" if split else ""
            raise InputError(
                f"Dataset '{self.name}' has no objects{where}; record more frames, with objects in view."
            )


class Lineage(Record):
    datasets: list[str]
    groups: list[str]
    """The sites that training or the choice of threshold saw."""
    recipe: str
    seed: int
    steps: int
    minutes: float
    device: str
    package_version: str
    base: str | None = None
    """The model that it was fine-tuned from."""


class Spread(NamedTuple):
    """The 5th, 50th and 95th percentile."""

    low: float
    median: float
    high: float


class Model(Item):
    """One immutable version of a trained model."""

    kind = "model"

    version: int = 0
    """Given by the catalog, from 1."""
    predictor: dict[str, Any]
    """All that pre- and post-processing need."""
    threshold: float
    """The lowest score that is reported unless the user asks for another."""
    metrics: dict[str, float]
    """On the validation split; empty if there was none."""
    lineage: Lineage
    baseline: dict[str, Spread] = {}
    """Of `pitsight.drift`'s measures, on frames like those that it learned from."""

    @property
    def reference(self) -> str:
        return f"{self.name}:{self.version}"


KINDS: dict[str, type[Item]] = {kind.kind: kind for kind in (Recording, Dataset, Model)}


class Promotions(Versioned):
    """Which version of a model vehicles get, and which they got before."""

    name: str
    versions: list[int] = []
    """The promoted one last."""
    revision: int = 0
    requests: list[str] = []
    """The latest request ids, so that a repeated rollback goes back only once."""
