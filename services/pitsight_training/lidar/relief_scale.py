"""One scale of the default recipe. Its second stage learns from the first one's mistakes."""

from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor

from pitsight.arrays import Floats, Ints
from pitsight.lidar import relief
from pitsight.lidar.answers import Found
from pitsight.lidar.cloud import Buckets, Cloud
from pitsight_training.batches import Batch
from pitsight_training.lidar import relief_targets as targets
from pitsight_training.lidar.augment import Scene, SceneSource
from pitsight_training.lidar.relief_losses import proposal_losses, refinement_losses
from pitsight_training.lidar.relief_network import Proposer, Refiner

PATCHES_PER_FRAME = 7
WRONG_LOOKS_PER_FRAME, WRONG_PER_FRAME, RIGHT_PER_FRAME = 9, 5, 3
SECOND_LOOK_SHARE = 0.6
OBJECTS_PER_FRAME = 12


@dataclass(frozen=True)
class _Frame:
    scenes: list[Scene]
    """With the objects of each lens."""
    buckets: Buckets
    patches: list[targets.Patch]


class ScaleLearner:
    def __init__(self, scale: relief.Scale, source: SceneSource, frames_per_step: int) -> None:
        self._scale, self._frames_per_step = scale, frames_per_step
        labels = [source.classes[index] for lens in scale.lenses for index in lens.classes]
        self._source = source.narrowed(labels, scale.reach_m or np.inf)
        self.propose = Proposer(len(scale.lenses))
        self.second_stages = [
            _SecondStage(number, lens, scale.unit_m) for number, lens in enumerate(scale.lenses)
        ]

    def batch(self, rng: np.random.Generator) -> Batch:
        frames = [self._frame(rng) for _ in range(self._frames_per_step)]
        parts = [(patch.features, patch.fields, patch.counted) for frame in frames for patch in frame.patches]
        return frames, *map(np.stack, zip(*parts, strict=True))

    def losses(self, batch: Batch, rng: np.random.Generator, device: torch.device) -> dict[str, Tensor]:
        frames, features, wanted, counted = batch
        fields = self.propose(_channels_last(features)).reshape(wanted.shape)
        losses = proposal_losses(*(values.flatten(0, 1) for values in (fields, wanted, counted)))
        outputs = np.split(fields.detach().cpu().numpy(), len(frames))
        for stage in self.second_stages:
            for name, loss in stage.losses(frames, outputs, rng, device).items():
                losses[name] = losses.get(name, 0) + loss / len(self.second_stages)
        return losses

    def _frame(self, rng: np.random.Generator) -> _Frame:
        unit, lenses = self._scale.unit_m, self._scale.lenses
        scene = self._source.draw(rng)
        while len(scene.points) == 0:
            scene = self._source.draw(rng)
        buckets = Buckets(Cloud.of(scene.points), relief.BUCKET_UNITS * unit)
        counts = [len(lens.classes) for lens in lenses]
        scenes = [scene.of_labels(sum(counts[:number]), count) for number, count in enumerate(counts)]
        centres = targets.patch_centres(scene, buckets, PATCHES_PER_FRAME, unit, rng)
        return _Frame(
            scenes, buckets, [targets.patch_at(scenes, lenses, buckets, centre, unit) for centre in centres]
        )


class _SecondStage:
    def __init__(self, number: int, lens: relief.Lens, overview_unit_m: float) -> None:
        self._number, self._overview_unit = number, overview_unit_m
        self.lens, self.refine = lens, Refiner(lens)

    def losses(
        self, frames: list[_Frame], outputs: list[Floats], rng: np.random.Generator, device: torch.device
    ) -> dict[str, Tensor]:
        proposals = [self._proposals(frame, own, rng) for frame, own in zip(frames, outputs, strict=True)]
        looks = self._first_looks(frames, proposals, device)
        examples = [self._close_ups(*parts, rng) for parts in zip(frames, proposals, looks, strict=True)]
        views, close_ups, labels, boxes = map(np.concatenate, zip(*examples, strict=True))
        images = _channels_last(torch.from_numpy(close_ups).to(device))
        return refinement_losses(self.refine, images, views, labels, boxes, self.lens.unit_m)

    def _proposals(self, frame: _Frame, outputs: Floats, rng: np.random.Generator) -> Floats:
        """A few of the first stage's right proposals, and its most confident wrong ones."""
        lens, scene = self.lens, frame.scenes[self._number]
        proposed = [
            relief.decode_proposals(
                output, patch.level, patch.corner, self._overview_unit, relief.MIN_HEAT / 2, lens.peak_cells
            )
            for patch, output in zip(frame.patches, outputs[:, self._number], strict=True)
        ]
        views, heat = map(np.concatenate, zip(*proposed, strict=True))
        return views[
            targets.select(scene, views, heat, WRONG_LOOKS_PER_FRAME, RIGHT_PER_FRAME, lens.unit_m, rng)
        ]

    @torch.no_grad()
    def _first_looks(
        self, frames: list[_Frame], proposals: list[Floats], device: torch.device
    ) -> list[Found]:
        close_ups = [
            relief.close_ups(frame.buckets, views, self.lens)
            for frame, views in zip(frames, proposals, strict=True)
        ]
        output = self.refine.eval()(_channels_last(torch.from_numpy(np.concatenate(close_ups)).to(device)))
        self.refine.train()
        parts = output.cpu().split([len(views) for views in proposals])
        return [
            relief.decode_close_ups(part.numpy(), views, self.lens.unit_m)
            for part, views in zip(parts, proposals, strict=True)
        ]

    def _close_ups(
        self, frame: _Frame, proposals: Floats, looks: Found, rng: np.random.Generator
    ) -> tuple[Floats, Floats, Ints, Floats]:
        """Of jittered truths, and of the places where the detector now looks, first or second.

        A second look lines up with whatever is there. Without such views of clutter, the network would take
        being lined up as the sign of a machine.
        """
        scene, unit = frame.scenes[self._number], self.lens.unit_m
        second = rng.random((len(proposals), 1)) < SECOND_LOOK_SHARE
        views = np.where(second, np.nan_to_num(looks.boxes[:, [0, 1, 2, 6]]), proposals)
        views = views[targets.select(scene, views, looks.scores, WRONG_PER_FRAME, RIGHT_PER_FRAME, unit, rng)]
        views = np.concatenate([views, targets.jittered_views(scene, OBJECTS_PER_FRAME, unit, rng)])
        # Background before there are proposals, and the two views at least that batch normalisation needs.
        count = max(int(len(proposals) < WRONG_PER_FRAME), 2 - len(views))
        anywhere = np.column_stack([rng.choice(scene.points, count), rng.uniform(0, np.pi, count)])
        views = np.concatenate([views, anywhere])
        return (
            views,
            relief.close_ups(frame.buckets, views, self.lens),
            *targets.match_views(scene, views, unit),
        )


def _channels_last(images: Tensor) -> Tensor:
    return images.contiguous(memory_format=torch.channels_last)
