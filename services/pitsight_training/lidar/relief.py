"""The default recipe: which scales a dataset needs, and their optimisers."""

import math

import numpy as np
import torch
from pydantic import Field
from torch import Tensor, nn

from pitsight.items import Model
from pitsight.lidar import relief
from pitsight.lidar.relief_features import CHANNELS
from pitsight_training.batches import Batch
from pitsight_training.lidar.augment import SceneSource
from pitsight_training.lidar.recipe import RecipeSettings, trained_range_m
from pitsight_training.lidar.relief_scale import ScaleLearner
from pitsight_training.muon import Muon
from pitsight_training.onnx_export import Graph

DEFAULTS = {
    "steps": 5000,
    "learning_rate": 0.007,
    "frames_per_step": 6,
    "augment": {"flip": True, "rotation_rad": math.pi, "scaling": (0.95, 1.05), "thinning_share": 0.15},
}

OBJECT_LENGTH_UNITS = 25.0
WEIGHT_DECAY = 0.03

SMALLEST_SHARE = 0.3
"""A class that is smaller than this, beside the largest of a scale, starts a scale of its own."""
SMALLEST_UNIT_M = 0.15
SLIM_UNITS = 7.0
REACH_RANGES = 1.1


class Settings(RecipeSettings):
    reach_m: float | None = Field(None, gt=0)
    """Search only this far from the sensor. By default only the finer scales are limited."""


class Learner:
    """Each step trains one scale."""

    def __init__(self, settings: Settings, source: SceneSource, base: Model | None) -> None:
        self._settings, self.classes = settings, source.classes
        self.spec = relief.ReliefSpec(scales=_scales(source, settings.reach_m))
        if base and base.classes == source.classes:
            self.spec = _refitted(relief.ReliefSpec.model_validate(base.predictor), source, settings.reach_m)
        self._scales = [ScaleLearner(scale, source, settings.frames_per_step) for scale in self.spec.scales]
        self.network: nn.Module = nn.ModuleDict(
            {name: graph.network for name, graph in self.graphs().items()}
        )

    def optimisers(self) -> list[torch.optim.Optimizer]:
        named = list(self.network.named_parameters())
        hidden = {name: weight for name, weight in named if weight.ndim > 1 and "head." not in name}
        rest = [weight for name, weight in named if name not in hidden]
        rate = self._settings.learning_rate
        return [
            Muon(hidden.values(), rate, WEIGHT_DECAY),
            torch.optim.AdamW(rest, rate, weight_decay=0, fused=True),
        ]

    def graphs(self) -> dict[str, Graph]:
        graphs = {}
        for index, scale in enumerate(self._scales):
            propose, *refiners = relief.network_names(index, self.spec.scales[index])
            graphs[propose] = Graph(scale.propose, (torch.rand(1, CHANNELS, 48, 40),), ((2, 3),))
            for name, second in zip(refiners, scale.second_stages, strict=True):
                graphs[name] = Graph(second.refine, (torch.rand(3, CHANNELS, *second.lens.shape),), ((0,),))
        return graphs

    def batch(self, rng: np.random.Generator) -> Batch:
        scale = int(rng.integers(len(self._scales)))
        return scale, *self._scales[scale].batch(rng)

    def losses(self, batch: Batch, rng: np.random.Generator, device: torch.device) -> dict[str, Tensor]:
        return self._scales[batch[0]].losses(batch[1:], rng, device)


def _scales(source: SceneSource, reach_m: float | None) -> list[relief.Scale]:
    """Largest first. A grid that suits an excavator cannot show a person."""
    # A close-up is half as long again as it is wide or high.
    sizes = np.array([np.median(source.scored_boxes(label)[:, 3:6], axis=0) for label in source.classes]) * (
        1,
        1.5,
        1,
    )
    extents, groups = sizes.max(axis=1), list[list[int]]()
    for index in np.argsort(-extents).tolist():
        if not groups or extents[index] < SMALLEST_SHARE * extents[groups[-1][0]]:
            groups.append([])
        groups[-1].append(index)
    scales = []
    for group in groups:
        unit_m = max(round(float(extents[group[0]]) / OBJECT_LENGTH_UNITS, 3), SMALLEST_UNIT_M)
        slim = {
            index for index in group[1:] if sizes[index, :2].max() < SLIM_UNITS * unit_m > sizes[index, 2] / 2
        }
        scales.append(
            relief.Scale(
                unit_m=unit_m, classes=sorted(set(group) - slim), slim_classes=sorted(slim), range_m=0
            )
        )
    return _refitted(relief.ReliefSpec(scales=scales), source, reach_m).scales


def _refitted(spec: relief.ReliefSpec, source: SceneSource, reach_m: float | None) -> relief.ReliefSpec:
    """With the ranges of these frames. A fine grid over a whole scan would be slow, and mostly empty."""
    scales = []
    for place, scale in enumerate(spec.scales):
        boxes = np.concatenate(
            [source.scored_boxes(source.classes[index]) for index in (*scale.classes, *scale.slim_classes)]
        )
        range_m = min(trained_range_m(boxes), reach_m or np.inf)
        reach = reach_m or (round(REACH_RANGES * range_m) if place or scale.reach_m else None)
        scales.append(scale.model_copy(update={"range_m": range_m, "reach_m": reach}))
    return relief.ReliefSpec(scales=scales)
