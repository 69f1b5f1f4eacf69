"""The default recipe. Both stages learn together, and the second learns from the first one's mistakes."""

import math
from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor, nn

from pitsight.arrays import Array, Floats, Ints
from pitsight.lidar import relief
from pitsight.lidar.answers import Found
from pitsight.lidar.cloud import Buckets, Cloud
from pitsight.lidar.relief_features import CHANNELS, CLOSE_UP_SHAPE
from pitsight_training.lidar import relief_targets as targets
from pitsight_training.lidar.augment import Scene, SceneSource
from pitsight_training.lidar.recipe import RecipeSettings, trained_range_m
from pitsight_training.lidar.relief_losses import proposal_losses, refinement_losses
from pitsight_training.lidar.relief_network import ReliefNetwork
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

Settings = RecipeSettings


@dataclass(frozen=True)
class _Frame:
    scene: Scene
    buckets: Buckets
    patches: list[targets.Patch]


class Learner:
    def __init__(self, settings: RecipeSettings, source: SceneSource) -> None:
        self._settings, self._source = settings, source
        lengths = [np.median(source.scored_boxes(label)[:, 3]) for label in source.classes]
        unit_m = round(float(max(lengths)) / OBJECT_LENGTH_UNITS, 3)
        self.spec = relief.ReliefSpec(unit_m=unit_m, range_m=trained_range_m(source.scored_boxes()))
        self._stages = ReliefNetwork(len(source.classes))
        self.network: nn.Module = self._stages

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
        return {
            "propose": Graph(self._stages.propose, (torch.rand(1, CHANNELS, 48, 40),), ((2, 3),)),
            "refine": Graph(self._stages.refine, (torch.rand(3, CHANNELS, *CLOSE_UP_SHAPE),), ((0,),)),
        }

    def losses(self, rng: np.random.Generator, device: torch.device) -> dict[str, Tensor]:
        def tensor(arrays: Iterable[Array]) -> Tensor:
            return torch.from_numpy(np.stack(list(arrays))).to(device)

        frames = [self._frame(rng) for _ in range(self._settings.frames_per_step)]
        patches = [patch for frame in frames for patch in frame.patches]
        fields = self._stages.propose(_channels_last(tensor(patch.features for patch in patches)))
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
        second = refinement_losses(self._stages.refine, images, views, labels, boxes, self.spec.unit_m)
        return proposal_losses(fields, wanted, counted) | second

    def _frame(self, rng: np.random.Generator) -> _Frame:
        unit = self.spec.unit_m
        scene = self._source.draw(rng)
        while len(scene.points) == 0:
            scene = self._source.draw(rng)
        buckets = Buckets(Cloud.of(scene.points), relief.BUCKET_UNITS * unit)
        centres = targets.patch_centres(scene, buckets, PATCHES_PER_FRAME, unit, rng)
        return _Frame(scene, buckets, [targets.patch_at(scene, buckets, centre, unit) for centre in centres])

    def _proposals(self, frame: _Frame, outputs: Floats, rng: np.random.Generator) -> Floats:
        """A few of the first stage's right proposals, and its most confident wrong ones."""
        proposed = [
            relief.decode_proposals(output, patch.level, patch.corner, self.spec.unit_m, relief.MIN_HEAT / 2)
            for patch, output in zip(frame.patches, outputs, strict=True)
        ]
        views, heat = map(np.concatenate, zip(*proposed, strict=True))
        return views[targets.select(frame.scene, views, heat, WRONG_LOOKS_PER_FRAME, RIGHT_PER_FRAME, rng)]

    @torch.no_grad()
    def _first_looks(
        self, frames: list[_Frame], proposals: list[Floats], device: torch.device
    ) -> list[Found]:
        unit, refiner = self.spec.unit_m, self._stages.refine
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
        scene, unit = frame.scene, self.spec.unit_m
        second = rng.random((len(proposals), 1)) < SECOND_LOOK_SHARE
        views = np.where(second, np.nan_to_num(looks.boxes[:, [0, 1, 2, 6]]), proposals)
        views = views[targets.select(scene, views, looks.scores, WRONG_PER_FRAME, RIGHT_PER_FRAME, rng)]
        views = np.concatenate([views, targets.jittered_views(scene, OBJECTS_PER_FRAME, rng)])
        # Background before there are proposals, and the two views at least that batch normalisation needs.
        count = max(int(len(proposals) < WRONG_PER_FRAME), 2 - len(views))
        anywhere = np.column_stack([rng.choice(scene.points, count), rng.uniform(0, np.pi, count)])
        views = np.concatenate([views, anywhere])
        return views, relief.close_ups(frame.buckets, views, unit), *targets.match_views(scene, views)


def _channels_last(images: Tensor) -> Tensor:
    return images.contiguous(memory_format=torch.channels_last)
