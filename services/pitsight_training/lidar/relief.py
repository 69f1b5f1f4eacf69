"""The default recipe. Both stages learn together, and the second learns from the first one's mistakes."""

import math
from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
import torch
from pydantic import Field
from torch import Tensor, nn

from pitsight.arrays import Array, Floats, Ints
from pitsight.items import Model
from pitsight.lidar import relief
from pitsight.lidar.answers import Found
from pitsight.lidar.cloud import Buckets, Cloud
from pitsight.lidar.relief_features import CHANNELS, CLOSE_UP_SHAPE
from pitsight_training.lidar import relief_targets as targets
from pitsight_training.lidar.augment import Scene, SceneSource
from pitsight_training.lidar.recipe import RecipeSettings, trained_range_m
from pitsight_training.lidar.relief_losses import proposal_losses, refinement_losses
from pitsight_training.lidar.relief_network import Proposer, Refiner
from pitsight_training.muon import Muon
from pitsight_training.onnx_export import Graph

DEFAULTS = {
    "steps": 5000,
    "learning_rate": 0.007,
    "frames_per_step": 6,
    "augment": {"flip": True, "rotation_rad": math.pi, "scaling": (0.95, 1.05), "thinning_share": 0.15},
}

OBJECT_LENGTH_UNITS = 25.0
PATCHES_PER_FRAME = 7
WRONG_LOOKS_PER_FRAME, WRONG_PER_FRAME, RIGHT_PER_FRAME = 9, 5, 3
SECOND_LOOK_SHARE = 0.6
OBJECTS_PER_FRAME = 12
WEIGHT_DECAY = 0.03

SMALLEST_SHARE = 0.3
"""A class that is smaller than this, beside the largest of a scale, starts a scale of its own."""
SMALLEST_UNIT_M = 0.15
REACH_RANGES = 1.1


class Settings(RecipeSettings):
    reach_m: float | None = Field(None, gt=0)
    """Search only this far from the sensor. By default only the finer scales are limited."""


@dataclass(frozen=True)
class _Frame:
    scene: Scene
    buckets: Buckets
    patches: list[targets.Patch]


class Learner:
    """Each step trains one scale."""

    def __init__(self, settings: Settings, source: SceneSource, base: Model | None) -> None:
        self._settings, self.classes = settings, source.classes
        self.spec = relief.ReliefSpec(scales=_scales(source, settings.reach_m))
        if base and base.classes == source.classes:
            self.spec = _refitted(relief.ReliefSpec.model_validate(base.predictor), source, settings.reach_m)
        self._scales = [_ScaleLearner(scale, source, settings.frames_per_step) for scale in self.spec.scales]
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
            propose, refine = relief.network_names(index)
            graphs[propose] = Graph(scale.propose, (torch.rand(1, CHANNELS, 48, 40),), ((2, 3),))
            graphs[refine] = Graph(scale.refine, (torch.rand(3, CHANNELS, *CLOSE_UP_SHAPE),), ((0,),))
        return graphs

    def losses(self, rng: np.random.Generator, device: torch.device) -> dict[str, Tensor]:
        return self._scales[int(rng.integers(len(self._scales)))].losses(rng, device)


def _scales(source: SceneSource, reach_m: float | None) -> list[relief.Scale]:
    """Largest first. A grid that suits an excavator cannot show a person."""
    # A close-up is half as long again as it is wide or high.
    sizes = [
        (np.median(source.scored_boxes(label)[:, 3:6], axis=0) * (1, 1.5, 1)).max()
        for label in source.classes
    ]
    groups: list[list[int]] = []
    for index in np.argsort(sizes)[::-1].tolist():
        if not groups or sizes[index] < SMALLEST_SHARE * sizes[groups[-1][0]]:
            groups.append([])
        groups[-1].append(index)
    units = [max(round(float(sizes[group[0]]) / OBJECT_LENGTH_UNITS, 3), SMALLEST_UNIT_M) for group in groups]
    scales = [
        relief.Scale(unit_m=unit, classes=sorted(group), range_m=0)
        for unit, group in zip(units, groups, strict=True)
    ]
    return _refitted(relief.ReliefSpec(scales=scales), source, reach_m).scales


def _refitted(spec: relief.ReliefSpec, source: SceneSource, reach_m: float | None) -> relief.ReliefSpec:
    """With the ranges of these frames. A fine grid over a whole scan would be slow, and mostly empty."""
    scales = []
    for place, scale in enumerate(spec.scales):
        boxes = np.concatenate([source.scored_boxes(source.classes[index]) for index in scale.classes])
        range_m = min(trained_range_m(boxes), reach_m or np.inf)
        reach = reach_m or (round(REACH_RANGES * range_m) if place or scale.reach_m else None)
        scales.append(scale.model_copy(update={"range_m": range_m, "reach_m": reach}))
    return relief.ReliefSpec(scales=scales)


class _ScaleLearner:
    def __init__(self, scale: relief.Scale, source: SceneSource, frames_per_step: int) -> None:
        self._unit, self._frames_per_step = scale.unit_m, frames_per_step
        self._source = source.narrowed(
            [source.classes[index] for index in scale.classes], scale.reach_m or np.inf
        )
        self.propose, self.refine = Proposer(), Refiner(len(scale.classes))

    def losses(self, rng: np.random.Generator, device: torch.device) -> dict[str, Tensor]:
        def tensor(arrays: Iterable[Array]) -> Tensor:
            return torch.from_numpy(np.stack(list(arrays))).to(device)

        frames = [self._frame(rng) for _ in range(self._frames_per_step)]
        patches = [patch for frame in frames for patch in frame.patches]
        fields = self.propose(_channels_last(tensor(patch.features for patch in patches)))
        wanted, counted = (
            tensor(patch.fields for patch in patches),
            tensor(patch.counted for patch in patches),
        )

        outputs = np.split(fields.detach().cpu().numpy(), len(frames))
        proposals = [self._proposals(frame, own, rng) for frame, own in zip(frames, outputs, strict=True)]
        looks = self._first_looks(frames, proposals, device)
        examples = [self._close_ups(*parts, rng) for parts in zip(frames, proposals, looks, strict=True)]
        views, close_ups, labels, boxes = map(np.concatenate, zip(*examples, strict=True))
        images = _channels_last(torch.from_numpy(close_ups).to(device))
        second = refinement_losses(self.refine, images, views, labels, boxes, self._unit)
        return proposal_losses(fields, wanted, counted) | second

    def _frame(self, rng: np.random.Generator) -> _Frame:
        unit = self._unit
        scene = self._source.draw(rng)
        while len(scene.points) == 0:
            scene = self._source.draw(rng)
        buckets = Buckets(Cloud.of(scene.points), relief.BUCKET_UNITS * unit)
        centres = targets.patch_centres(scene, buckets, PATCHES_PER_FRAME, unit, rng)
        return _Frame(scene, buckets, [targets.patch_at(scene, buckets, centre, unit) for centre in centres])

    def _proposals(self, frame: _Frame, outputs: Floats, rng: np.random.Generator) -> Floats:
        """A few of the first stage's right proposals, and its most confident wrong ones."""
        proposed = [
            relief.decode_proposals(output, patch.level, patch.corner, self._unit, relief.MIN_HEAT / 2)
            for patch, output in zip(frame.patches, outputs, strict=True)
        ]
        views, heat = map(np.concatenate, zip(*proposed, strict=True))
        return views[
            targets.select(frame.scene, views, heat, WRONG_LOOKS_PER_FRAME, RIGHT_PER_FRAME, self._unit, rng)
        ]

    @torch.no_grad()
    def _first_looks(
        self, frames: list[_Frame], proposals: list[Floats], device: torch.device
    ) -> list[Found]:
        unit, refiner = self._unit, self.refine
        close_ups = [
            relief.close_ups(frame.buckets, views, unit)
            for frame, views in zip(frames, proposals, strict=True)
        ]
        output = refiner.eval()(_channels_last(torch.from_numpy(np.concatenate(close_ups)).to(device)))
        refiner.train()
        parts = output.cpu().split([len(views) for views in proposals])
        return [
            relief.decode_close_ups(part.numpy(), views, unit)
            for part, views in zip(parts, proposals, strict=True)
        ]

    def _close_ups(
        self, frame: _Frame, proposals: Floats, looks: Found, rng: np.random.Generator
    ) -> tuple[Floats, Floats, Ints, Floats]:
        """Of jittered truths, and of the places where the detector now looks, first or second.

        A second look lines up with whatever is there. Without such views of clutter, the network would take
        being lined up as the sign of a machine.
        """
        scene, unit = frame.scene, self._unit
        second = rng.random((len(proposals), 1)) < SECOND_LOOK_SHARE
        views = np.where(second, np.nan_to_num(looks.boxes[:, [0, 1, 2, 6]]), proposals)
        views = views[
            targets.select(scene, views, looks.scores, WRONG_PER_FRAME, RIGHT_PER_FRAME, self._unit, rng)
        ]
        views = np.concatenate([views, targets.jittered_views(scene, OBJECTS_PER_FRAME, unit, rng)])
        # Background before there are proposals, and the two views at least that batch normalisation needs.
        count = max(int(len(proposals) < WRONG_PER_FRAME), 2 - len(views))
        anywhere = np.column_stack([rng.choice(scene.points, count), rng.uniform(0, np.pi, count)])
        views = np.concatenate([views, anywhere])
        return views, relief.close_ups(frame.buckets, views, unit), *targets.match_views(scene, views, unit)


def _channels_last(images: Tensor) -> Tensor:
    return images.contiguous(memory_format=torch.channels_last)
