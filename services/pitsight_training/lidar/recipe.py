"""What the LiDAR recipes have in common."""

from typing import Protocol

import numpy as np
from pydantic import Field

from pitsight.arrays import Floats
from pitsight.items import Record
from pitsight_training.lidar.augment import Augmentations
from pitsight_training.loop import Learner
from pitsight_training.onnx_export import Graph
from pitsight_training.schedule import Schedule


class RecipeSettings(Schedule):
    recipe: str
    frames_per_step: int = Field(ge=1, le=256)
    augment: Augmentations
    classes: list[str] | None = None
    """Those to learn. By default all that the datasets have."""
    threshold: float | None = Field(None, ge=0, le=1)
    """The model's operating threshold, instead of the one that validation would choose."""


class LidarLearner(Learner, Protocol):
    @property
    def spec(self) -> Record:
        """What the predictor needs besides the networks."""

    @property
    def classes(self) -> list[str]:
        """Those that it learns."""

    def graphs(self) -> dict[str, Graph]: ...


def trained_range_m(boxes: Floats) -> float:
    """The distance within which 99 % of the objects were."""
    return float(np.percentile(np.hypot(boxes[:, 0], boxes[:, 1]), 99).round())
