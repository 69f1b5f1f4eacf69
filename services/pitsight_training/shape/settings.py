"""What can be set about training a shape model."""

from collections.abc import Mapping
from typing import Annotated, Any, Literal, get_args

from pydantic import Field

from pitsight.errors import InputError
from pitsight.inputs import InputFile
from pitsight.items import Model
from pitsight.settings import Settings, choose, parse
from pitsight_training.schedule import Schedule

COMPACT, ZERO123 = "compact", "zero123"
StageName = Literal["outline", "lift", "autoencoder", "diffusion"]
STAGES: tuple[StageName, ...] = get_args(StageName)
RECIPES: dict[str, dict[str, Any]] = {
    COMPACT: {},
    ZERO123: {
        "stages": {"diffusion": 1},
        "learning_rate": 1e-4,
        "sampling_steps": 25,
        "guidance": 3.0,
        "noise": 1.0,
    },
}
FINE_TUNING = {"steps": 600, "learning_rate": 1e-3, "stages": {"lift": 1, "diffusion": 1}}
INHERITED = ("recipe", "sampling_steps", "guidance", "noise")


class ShapeTraining(Schedule):
    recipe: str = COMPACT
    steps: int = Field(4000, ge=0)
    learning_rate: float = Field(4e-3, gt=0)
    stages: dict[StageName, Annotated[float, Field(gt=0, le=1e9)]] = Field(
        {"outline": 2, "lift": 3, "autoencoder": 2, "diffusion": 3}, min_length=1
    )
    """Their shares of the steps or the minutes. One that is left out keeps its network as it is."""
    batch: int = Field(32, ge=2, le=1024)
    ssim_weight: float = Field(0.1, ge=0, le=100)
    weights: InputFile | None = None
    """A Zero123 checkpoint."""
    sampling_steps: int = Field(1, ge=1, le=200)
    guidance: float = Field(1.0, ge=1, le=20)
    noise: float = Field(0.0, ge=0, le=1)
    """A factor on the noise that sampling starts from."""


class ShapeScoring(Settings):
    lpips: bool = False
    """It downloads VGG-16."""
    posing: bool = False
    sources: int = Field(300, ge=1, le=10_000)
    """How many pictures get new views."""


def training_settings(values: Mapping[str, Any], base: Model | None) -> ShapeTraining:
    recipe = values.get(
        "recipe", ZERO123 if values.get("weights") else base.settings["recipe"] if base else COMPACT
    )
    defaults, recipe = choose("shape recipe", recipe, RECIPES), recipe.lower()
    if values.get("weights"):
        if recipe != ZERO123:
            raise InputError("'weights' is a Zero123 checkpoint; to start from a model, use --base.")
    elif base and recipe == base.settings["recipe"]:
        defaults = {**FINE_TUNING, **defaults, **{key: base.settings[key] for key in INHERITED}}
    elif recipe == ZERO123:
        raise InputError("The zero123 recipe needs --weights: a checkpoint's folder, or its name on the hub.")
    elif base:
        raise InputError(f"Fine-tuning keeps the recipe of {base.reference}; leave that setting out.")
    chosen = parse(ShapeTraining, {**defaults, **values, "recipe": recipe})
    if not (base or chosen.weights) and (len(chosen.stages) < len(STAGES) or not chosen.steps):
        raise InputError("A new model needs steps in every stage; to train only some, start --from a model.")
    if "autoencoder" in chosen.stages and "diffusion" not in chosen.stages:
        raise InputError("The stage 'autoencoder' changes the latents, so 'diffusion' must follow it.")
    if chosen.guidance > 1 and recipe == COMPACT:
        raise InputError("'guidance' is for the zero123 recipe; leave it out.")
    return chosen
