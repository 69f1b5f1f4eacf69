"""The baseline recipe of SimMining-3D: PointPillars with anchors, in a fixed range of heights."""

import math
from typing import Self

import numpy as np
import torch
from pydantic import Field, model_validator
from torch import Tensor, nn
from torch.nn import functional

from pitsight.arrays import Floats, Ints, Mask
from pitsight.errors import InputError
from pitsight.items import Model
from pitsight.lidar import pointpillars
from pitsight.lidar.pointpillars_spec import ANCHOR_YAWS, Anchor, PointPillarsSpec, Widths
from pitsight.settings import Span
from pitsight_training.batches import Batch
from pitsight_training.lidar.augment import Scene, SceneSource
from pitsight_training.lidar.pointpillars_network import PointPillars
from pitsight_training.lidar.recipe import RecipeSettings, trained_range_m
from pitsight_training.lidar.relief_targets import BACKGROUND_LABEL, FEWEST_HITS, IGNORED_LABEL
from pitsight_training.onnx_export import Graph

DEFAULTS = {
    "steps": 12_000,
    "learning_rate": 0.003,
    "frames_per_step": 2,
    "augment": {"flip": True, "scaling": (0.95, 1.05)},
}

MATCHED_IOU, UNMATCHED_IOU = 0.5, 0.35
SHORTEST_PILLARS = 2.5


class Settings(RecipeSettings):
    half_window_m: float = Field(175.2, gt=0)
    z_range_m: Span[float] = (-12.0, 4.0)
    pillar_m: float = Field(2.19, gt=0)
    points_per_pillar: int = Field(32, ge=1, le=256)
    widths: Widths = Widths()

    @model_validator(mode="after")
    def _whole_grid(self) -> Self:
        cells, stride = 2 * self.half_window_m / self.pillar_m, math.prod(self.widths.strides)
        if abs(cells - stride * round(cells / stride)) > 1e-3 or not 16 <= round(cells) <= 2048:
            raise ValueError(
                f"twice 'half_window_m' must be 16 to 2048 times 'pillar_m', and a multiple of {stride} times"
            )
        return self


class Learner:
    def __init__(self, settings: Settings, source: SceneSource, base: Model | None) -> None:
        self._settings = settings
        if base and base.classes == source.classes:
            self.spec, self.classes = PointPillarsSpec.model_validate(base.predictor), source.classes
        else:
            window = PointPillarsSpec.model_validate(base.predictor) if base else _window(settings)
            self.spec, self.classes = _anchored(window, source)
        self._source = source.narrowed(self.classes, with_intensity=self.spec.uses_intensity)
        self._anchors = pointpillars.anchor_boxes(self.spec)
        self._anchor_labels = np.resize([anchor.label for anchor in self.spec.anchors], len(self._anchors))
        self.network: nn.Module = PointPillars(self.spec, settings.widths)

    def optimisers(self) -> list[torch.optim.Optimizer]:
        return [
            torch.optim.AdamW(
                self.network.parameters(), self._settings.learning_rate, (0.9, 0.99), fused=True
            )
        ]

    def graphs(self) -> dict[str, Graph]:
        return graphs_of(self.network, self.spec)

    def batch(self, rng: np.random.Generator) -> Batch:
        frames, examples = self._settings.frames_per_step, []
        for frame in range(frames):
            scene = self._source.draw(rng)
            features, cells = pointpillars.pillars(
                scene.points[rng.permutation(len(scene.points))], self.spec
            )
            examples.append((features, cells + frame * math.prod(self.spec.cells), *self._assign(scene)))
        return [np.concatenate(column) for column in zip(*examples, strict=True)]

    def losses(self, batch: Batch, rng: np.random.Generator, device: torch.device) -> dict[str, Tensor]:
        points, cell_ids, labels, wanted = batch
        outputs = self.network(points, cell_ids, self._settings.frames_per_step)
        return _losses(outputs.flatten(0, 1), labels, wanted.float())

    def _assign(self, scene: Scene) -> tuple[Ints, Floats]:
        """Each anchor's label (1 + class, background or ignored), and the matched anchors' residuals."""
        anchors = self._anchors
        anchor_class = self._anchor_labels
        best, owner = np.zeros(len(anchors)), np.zeros(len(anchors), int)
        labels = np.full(len(anchors), BACKGROUND_LABEL)
        for index in np.flatnonzero(_in_view(scene.boxes, self.spec)):
            box = scene.boxes[index : index + 1]
            reach = box[0, 3:5].max() + self.spec.head_stride * max(self.spec.pillar_m)
            rows = np.arange(*np.searchsorted(anchors[:, 1], box[0, 1] + np.array([-reach, reach])))
            near = rows[
                (abs(anchors[rows, 0] - box[0, 0]) < reach) & (anchor_class[rows] == scene.labels[index])
            ]
            overlap = _upright_iou(anchors[near], box)
            overlap[overlap.argmax()] = 1  # Every object gets at least its best anchor.
            owner[near[overlap > best[near]]], best[near] = index, np.maximum(best[near], overlap)
        labels[best >= UNMATCHED_IOU] = IGNORED_LABEL
        matched = np.flatnonzero(best >= MATCHED_IOU)
        matched = matched[scene.hits[owner[matched]] >= FEWEST_HITS]
        labels[matched] = anchor_class[matched] + 1
        return labels, pointpillars.encode_residuals(scene.boxes[owner[matched]], anchors[matched], self.spec)


def graphs_of(network: nn.Module, spec: PointPillarsSpec) -> dict[str, Graph]:
    example = (torch.rand(50, spec.points_per_pillar, spec.point_features), torch.arange(50))
    return {"pointpillars": Graph(network, example, ((0,), (0,)))}


def _window(settings: Settings) -> PointPillarsSpec:
    half, (low, high) = settings.half_window_m, settings.z_range_m
    return PointPillarsSpec(
        range_m=half,
        low_m=(-half, -half, low),
        high_m=(half, half, high),
        pillar_m=(settings.pillar_m, settings.pillar_m),
        points_per_pillar=settings.points_per_pillar,
        head_stride=settings.widths.head_stride,
        anchors=[],
    )


def _anchored(window: PointPillarsSpec, source: SceneSource) -> tuple[PointPillarsSpec, list[str]]:
    """With each class's mean box as its anchor. Classes that would slip between the anchors are left out."""
    anchors: list[Anchor] = []
    classes: list[str] = []
    for label in source.classes:
        boxes = source.scored_boxes(label)
        if np.median(boxes[:, 3:5].max(axis=1)) >= SHORTEST_PILLARS * max(window.pillar_m):
            if not (seen := _in_view(boxes, window)).any():
                raise InputError(f"No {label} lies within 'z_range_m' and 'half_window_m'; widen them.")
            mean = boxes[seen, 2:6].mean(axis=0).round(3).tolist()
            anchors += [Anchor(label=len(classes), box=(*mean, yaw)) for yaw in ANCHOR_YAWS]
            classes.append(label)
    if not classes:
        raise InputError("Every class is too small for the pillars; lower 'pillar_m' and 'half_window_m'.")
    range_m = min(trained_range_m(source.narrowed(classes).scored_boxes()), max(window.high_m[:2]))
    return window.model_copy(update={"anchors": anchors, "range_m": range_m}), classes


def _in_view(boxes: Floats, spec: PointPillarsSpec) -> Mask:
    """Whether any of each box is in the range of heights, and its centre in the window."""
    in_window = ((boxes[:, :2] >= spec.low_m[:2]) & (boxes[:, :2] <= spec.high_m[:2])).all(axis=1)
    top, bottom = boxes[:, 2] + boxes[:, 5] / 2, boxes[:, 2] - boxes[:, 5] / 2
    return in_window & (top > spec.low_m[2]) & (bottom < spec.high_m[2])


def _upright_iou(anchors: Floats, box: Floats) -> Floats:
    """Bird's-eye IoU after turning each box to the nearer of the x and y axes."""

    def extent(boxes: Floats) -> Floats:
        return np.where(abs(np.sin(boxes[:, 6:])) > np.sqrt(0.5), boxes[:, [4, 3]], boxes[:, [3, 4]])

    a, b = extent(anchors), extent(box)
    shared = np.clip((a + b) / 2 - abs(anchors[:, :2] - box[:, :2]), 0, np.minimum(a, b)).prod(axis=1)
    iou: Floats = shared / (a.prod(axis=1) + b.prod(axis=1) - shared)
    return iou


def _losses(output: Tensor, labels: Tensor, wanted: Tensor) -> dict[str, Tensor]:
    """Focal loss on the classes, smooth L1 on the residuals (for yaw, the error's sine), and direction."""
    classes, count = output.shape[1] - 9, max(len(wanted), 1)
    logits, matched = output[labels != IGNORED_LABEL, :classes], output[labels > 0, classes:]
    truth = functional.one_hot(labels[labels != IGNORED_LABEL], classes + 1)[:, 1:].float()
    focus = (0.25 * truth + 0.75 * (1 - truth)) * (truth - logits.sigmoid()) ** 2
    error = torch.cat([matched[:, :6] - wanted[:, :6], torch.sin(matched[:, 6:7] - wanted[:, 6:7])], dim=1)
    return {
        "class": (focus * functional.binary_cross_entropy_with_logits(logits, truth, reduction="none")).sum()
        / count,
        "box": 2
        * functional.smooth_l1_loss(error, torch.zeros_like(error), reduction="sum", beta=1 / 9)
        / count,
        "direction": 0.2
        * functional.cross_entropy(matched[:, 7:], wanted[:, 7].long(), reduction="sum")
        / count,
    }
