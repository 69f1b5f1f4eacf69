"""What can be set about training a camera model."""

from collections.abc import Mapping
from typing import Annotated, Any

from pydantic import Field

from pitsight.errors import InputError
from pitsight.inputs import InputFile
from pitsight.items import Model
from pitsight.settings import Names, Settings, Span, choose, parse
from pitsight_training.folds import HoldOut
from pitsight_training.schedule import Schedule

PRETRAINED = "yolov5-mobilenet"
RECIPES = {name: name for name in (*(f"yolov5{size}" for size in "nsmlx"), PRETRAINED)}
FINE_TUNING = {"steps": 500, "learning_rate": 1e-3}


class AugmentSettings(Settings):
    zoom: Span[Annotated[float, Field(ge=0.1, le=10)]] = (0.55, 1.6)
    stretch: float = Field(0.2, ge=0, le=1)
    flip: bool = True
    colour: float = Field(1.0, ge=0, le=3)
    """A factor on the changes of brightness, contrast, hue and saturation."""
    degrade: float = Field(0.5, ge=0, le=1)
    """The share of crops that get blur, sharpening, noise or JPEG artefacts."""


class CameraTraining(Schedule):
    recipe: str = "yolov5n"
    steps: int = Field(3000, ge=1)
    learning_rate: float = Field(4e-3, gt=0)
    input_px: int = Field(640, ge=64, le=2560, multiple_of=32)
    batch: int = Field(12, ge=2, le=512)
    """Crops of half the input's side in one step; fewer when they are larger."""
    weights: InputFile | None = None
    mix: dict[str, Annotated[float, Field(gt=0, le=1e6)]] = {}
    """For a dataset, how many times likelier each of its frames is to be drawn."""
    hold_out: HoldOut | None = None
    classes: Names | None = None
    threshold: float | None = Field(None, ge=0, le=1)
    int8: bool = True
    augment: AugmentSettings = AugmentSettings()


def training_settings(values: Mapping[str, Any], base: Model | None) -> CameraTraining:
    inherited = {key: base.settings[key] for key in ("recipe", "input_px")} if base else {}
    values = {**(FINE_TUNING if base else {}), **inherited, **values}
    recipe = choose("camera recipe", values.get("recipe", "yolov5n"), RECIPES)
    if base and (recipe != inherited["recipe"] or values.get("weights")):
        raise InputError(
            f"Fine-tuning keeps the recipe and weights of {base.reference}; leave those settings out."
        )
    return parse(CameraTraining, {**values, "recipe": recipe})
