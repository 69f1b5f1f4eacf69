"""What can be set about training and scoring a traverse model."""

from collections.abc import Mapping
from typing import Annotated, Any

from pydantic import BeforeValidator, Field

from pitsight.errors import InputError
from pitsight.inputs import InputFile
from pitsight.items import Model
from pitsight.settings import Settings, choose, parse
from pitsight_training.folds import HoldOut
from pitsight_training.schedule import Schedule

PATCHES, FRESH, GONET = "patches", "patches-imagenet", "gonet"


def _feature_set(given: object) -> str:
    letters = str(given).upper().replace("+", "").replace(" ", "")
    if not letters or not set(letters) <= set("RDF"):
        raise ValueError("give some of R, D and F, as in R+F")
    return "+".join(letter for letter in "RDF" if letter in letters)


class TraverseTraining(Schedule):
    recipe: str
    hold_out: HoldOut | None = None
    false_go_rate: float | None = Field(0.01, gt=0, lt=1)
    """The threshold is set for at most this share of NO GO pictures to pass. Without it, it is 0.5."""

    @property
    def tunes(self) -> bool:
        """Whether the networks learn, and not only what reads them out."""
        return bool(self.steps or self.minutes)


class PatchTraining(TraverseTraining):
    steps: int = Field(0, ge=0)
    learning_rate: float = Field(1e-3, gt=0)
    batch: int = Field(48, ge=2, le=1024, multiple_of=2)
    weights: InputFile | None = None


class GonetTraining(TraverseTraining):
    steps: int = Field(1000, ge=0)
    """Of the GAN and then the inverse generator."""
    learning_rate: float = Field(2e-4, gt=0)
    beta1: float = Field(0.5, ge=0, lt=1)
    batch: int = Field(16, ge=2, le=1024)
    channels: int = Field(64, ge=2, le=128)
    """Of the outermost convolutions."""
    features: Annotated[str, BeforeValidator(_feature_set)] = "R+D+F"
    positives_per_negative: int = Field(1, ge=1, le=100)
    """For the head."""


class TraverseScoring(Settings):
    most_frames: int | None = Field(None, ge=1)
    """Of each class, spread evenly. By default all."""


RECIPES: dict[str, tuple[type[TraverseTraining], dict[str, Any]]] = {
    PATCHES: (PatchTraining, {}),
    FRESH: (PatchTraining, {"steps": 4000, "learning_rate": 3e-3}),
    GONET: (GonetTraining, {}),
}


def training_settings(values: Mapping[str, Any], base: Model | None) -> TraverseTraining:
    kept = base and (GONET if base.lineage.recipe == GONET else PATCHES)
    recipe = values.get("recipe", kept or PATCHES)
    kind, defaults = choose("traverse recipe", recipe, RECIPES)
    inherited = {"channels": base.settings["channels"]} if base and kept == GONET else {}
    is_changed = any(values.get(key, value) != value for key, value in inherited.items())
    if base and (recipe.lower() != kept or is_changed):
        raise InputError(
            f"Fine-tuning keeps the recipe and size of {base.reference}; leave those settings out."
        )
    chosen = parse(kind, {**defaults, **inherited, **values, "recipe": recipe.lower()})
    if chosen.recipe == PATCHES and values.get("weights"):
        raise InputError(
            f"'weights' is the backbone of a new network; add --recipe {FRESH}, or leave it out."
        )
    if not (base or chosen.tunes or chosen.recipe == PATCHES):
        raise InputError(f"The recipe {chosen.recipe} starts a new network, so it needs steps or minutes.")
    return chosen
