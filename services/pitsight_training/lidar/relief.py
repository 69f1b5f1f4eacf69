"""The default recipe. Both stages learn together, and the second learns from the first one's mistakes."""

import math

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from pitsight.arrays import Array, Floats, Ints
from pitsight.geometry.boxes import paired_iou
from pitsight.lidar import relief
from pitsight.lidar.cloud import Buckets, Cloud
from pitsight.lidar.relief_features import CHANNELS, CLOSE_UP_SHAPE
from pitsight_training.lidar import relief_targets as targets
from pitsight_training.lidar.augment import Scene, SceneSource
from pitsight_training.lidar.recipe import RecipeSettings, trained_range_m
from pitsight_training.lidar.relief_network import ReliefNetwork
from pitsight_training.muon import Muon
from pitsight_training.onnx_export import Graph

DEFAULTS = {
    "steps": 5000,
    "learning_rate": 0.006,
    "frames_per_step": 8,
    "augment": {"flip": True, "rotation_rad": math.pi, "scaling": (0.95, 1.05), "thinning_share": 0.15},
}

OBJECT_LENGTH_UNITS = 25.0
PATCHES_PER_FRAME = 5
PROPOSALS_PER_FRAME = 5
OBJECTS_PER_FRAME = 7
BOX_WEIGHTS = (2.0, 2.0, 2.0, 3.0, 3.0, 3.0, 1.5, 1.5)
WEIGHT_DECAY = 0.05

Settings = RecipeSettings


class Learner:
    def __init__(self, settings: RecipeSettings, source: SceneSource) -> None:
        self._settings, self._source = settings, source
        lengths = [
            np.median(boxes[:, 3]) for label in source.classes if len(boxes := source.scored_boxes(label))
        ]
        unit_m = round(float(max(lengths)) / OBJECT_LENGTH_UNITS, 3)
        self.spec = relief.ReliefSpec(unit_m=unit_m, range_m=trained_range_m(source.scored_boxes()))
        self._stages = ReliefNetwork(len(source.classes))
        self.network: nn.Module = self._stages

    def optimisers(self) -> list[torch.optim.Optimizer]:
        named = list(self.network.named_parameters())
        hidden = {name: weight for name, weight in named if weight.ndim > 1 and ".head." not in name}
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
        def tensor(array: Array) -> Tensor:
            return torch.from_numpy(array).to(device)

        def images(array: Array) -> Tensor:
            return tensor(array).contiguous(memory_format=torch.channels_last)

        unit, classes = self.spec.unit_m, len(self._source.classes)
        frames = [self._frame(rng) for _ in range(self._settings.frames_per_step)]
        patches = [
            targets.patch_at(scene, buckets, centre, classes, unit)
            for scene, buckets in frames
            for centre in targets.patch_centres(scene, buckets, PATCHES_PER_FRAME, unit, rng)
        ]
        fields = self._stages.propose(images(np.stack([patch.features for patch in patches])))
        wanted = tensor(np.stack([patch.fields for patch in patches]))
        losses = _proposal_losses(
            fields.reshape(wanted.shape), wanted, tensor(np.stack([p.counted for p in patches]))
        )

        outputs, examples = fields.detach().cpu().numpy(), []
        for index, (scene, buckets) in enumerate(frames):
            own = slice(index * PATCHES_PER_FRAME, (index + 1) * PATCHES_PER_FRAME)
            views = _views(scene, patches[own], outputs[own], unit, rng)
            examples.append(
                (views, relief.close_ups(buckets, views, unit), *targets.match_views(scene, views))
            )
        views, close_ups, labels, boxes = map(np.concatenate, zip(*examples, strict=True))
        return losses | _refinement_losses(self._stages.refine(images(close_ups)), views, labels, boxes, unit)

    def _frame(self, rng: np.random.Generator) -> tuple[Scene, Buckets]:
        while True:
            scene = self._source.draw(rng)
            cloud = Cloud.of(scene.points)
            if len(cloud.points):
                return scene, Buckets(cloud, relief.BUCKET_UNITS * self.spec.unit_m)


def _views(
    scene: Scene, patches: list[targets.Patch], outputs: Floats, unit: float, rng: np.random.Generator
) -> Floats:
    """Jittered truths, and what the first stage proposes now, right or wrong."""
    proposed = [
        relief.decode_proposals(output, patch.level, patch.corner, unit)
        for patch, output in zip(patches, outputs, strict=True)
    ]
    views, heat = map(np.concatenate, zip(*proposed, strict=True))
    labels, _ = targets.match_views(scene, views)
    wrong = np.flatnonzero(labels == targets.BACKGROUND_LABEL)
    wrong = wrong[np.argsort(-heat[wrong])][: PROPOSALS_PER_FRAME - 2]
    right = rng.permutation(np.flatnonzero(labels > 0))[:2]
    truths = rng.permutation(scene.boxes[scene.hits >= targets.FEWEST_HITS])[:OBJECTS_PER_FRAME]
    # Background before there are proposals, and the two views at least that batch normalisation needs.
    count = 1 if len(wrong) + len(truths) else 2
    anywhere = np.column_stack([rng.choice(scene.points, count), rng.uniform(0, np.pi, count)])
    return np.concatenate([views[wrong], views[right], targets.jittered_views(truths, rng), anywhere])


def _proposal_losses(fields: Tensor, wanted: Tensor, counted: Tensor) -> dict[str, Tensor]:
    """CenterNet's focal loss on the heat, and L1 on the pose near each centre."""
    logits, heat = fields[:, :, 0], wanted[:, :, 0]
    centre, chance = heat == 1, logits.sigmoid()
    missed = -functional.logsigmoid(logits) * (1 - chance) ** 2
    invented = -functional.logsigmoid(-logits) * chance**2 * (1 - heat) ** 4 * counted
    near = heat * (heat > 0.2)
    pose_error = (fields[:, :, 1:] - wanted[:, :, 1:]).abs().sum(dim=2)
    return {
        "heat": torch.where(centre, missed, invented).sum() / centre.sum().clamp(min=1),
        "proposal": 0.5 * (pose_error * near).sum() / near.sum().clamp(min=1),
    }


def _refinement_losses(
    output: Tensor, views: Floats, labels: Ints, boxes: Floats, unit: float
) -> dict[str, Tensor]:
    classes = torch.from_numpy(labels).to(output.device)
    surprise = functional.cross_entropy(
        output[:, relief.BACKGROUND :], classes, ignore_index=targets.IGNORED_LABEL, reduction="sum"
    )
    on_object = labels > 0
    matched, views, boxes, count = (
        output[classes > 0],
        views[on_object],
        boxes[on_object],
        max(on_object.sum(), 1),
    )
    wanted = matched.new_tensor(relief.encode_boxes(boxes, views, unit))
    error = functional.smooth_l1_loss(
        matched[:, : relief.BOX_FIELDS], wanted[:, :-1], reduction="none", beta=0.02
    )
    # A diverged network must reach the loop's check for NaN, and not fail in the geometry library.
    decoded = relief.decode_close_ups(matched.detach().nan_to_num(0, 0, 0).cpu().numpy(), views, unit)
    fit = matched.new_tensor(np.clip((paired_iou(decoded.boxes, boxes)[1] - 0.5) / 0.4, 0, 1))
    binary = functional.binary_cross_entropy_with_logits
    return {
        "class": 2 * surprise / len(labels),
        "box": (error * error.new_tensor(BOX_WEIGHTS)).sum() / count,
        "direction": 0.3 * binary(matched[:, relief.REVERSED], wanted[:, -1], reduction="sum") / count,
        "quality": binary(matched[:, relief.QUALITY], fit, reduction="sum") / count,
    }
