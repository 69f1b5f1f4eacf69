"""Teaching the lifter the true depths and measures that simulation knows."""

import cv2
import numpy as np
import torch
from torch import Tensor

from pitsight.arrays import Array
from pitsight.geometry.transforms import pose
from pitsight.shape.cameras import Camera
from pitsight.shape.lifting import DEPTH_UNIT_PX, MAP_SIZE, area_px, logarithms
from pitsight.shape.measures import Measures
from pitsight.shape.rocks import View
from pitsight.shape.shots import SIZE, Shot, warped, with_alpha
from pitsight_training.batches import Batch
from pitsight_training.loop import quick_floats
from pitsight_training.shape import wear
from pitsight_training.shape.readers import Lifter
from pitsight_training.shape.stage import Stage

ROLL_RAD, WORN_SHARE = 0.12, 0.3
MEASURE_WEIGHTS = (0.2, 0.06, 0.06, 0.06, 0.06, 0.03)
SLOPE_WEIGHT = 4.0


class LiftStage(Stage):
    network: Lifter

    def batch(self, rng: np.random.Generator) -> Batch:
        measured, examples = self._library.measured, []
        for index in rng.integers(len(measured), size=self._settings.batch):
            views, measures = measured[index].views, measured[index].measures
            if measures:
                examples.append(_example(views[rng.integers(len(views))], measures, rng))
        return list(map(np.stack, zip(*examples, strict=True)))

    def losses(self, batch: Batch, rng: np.random.Generator, device: torch.device) -> dict[str, Tensor]:
        pixels, true_depths, true_logs = batch
        with quick_floats(device):
            depths, depth_errors, logs, log_errors = self.network.parts(pixels)
        known = true_depths.isfinite()
        gaps = (depths - true_depths.nan_to_num()) * known
        slopes = sum(
            (
                gaps.diff(dim=axis).abs()
                * (known.narrow(axis, 0, MAP_SIZE - 1) & known.narrow(axis, 1, MAP_SIZE - 1))
            ).sum()
            for axis in (2, 3)
        )
        return {
            "depths": (_laplace(gaps, depth_errors) * known).sum() / known.sum(),
            "slopes": SLOPE_WEIGHT * slopes / known.sum(),
            "measures": _laplace(logs - true_logs, log_errors).mean(dim=0) @ logs.new_tensor(MEASURE_WEIGHTS),
        }


def _laplace(gaps: Tensor, errors: Tensor) -> Tensor:
    """The negative log-likelihood, shifted to stay above 0."""
    return gaps.abs() / errors + torch.log(errors / 0.01)


def _example(view: View, measures: Measures, rng: np.random.Generator) -> tuple[Array, Array, Array]:
    shot = view.shot()
    upright = shot.framing()
    camera = Camera(upright.world_from_camera @ pose(roll=rng.normal(0, ROLL_RAD)), upright.lens)
    pixels = shot.seen_by(camera).pixels
    image, cover = wear.recoloured(np.ascontiguousarray(pixels[..., :3]), rng), pixels[..., 3].copy()
    if rng.random() < WORN_SHARE:
        image = wear.degraded(with_alpha(image, cover)[..., :3].copy(), SIZE // 4, rng)
        cover = wear.roughened(cover, rng)
    pixels = Shot(np.dstack([image, cover]), camera).levelled().pixels
    # NaN stays NaN, and 0 is no depth that a ray could have exactly.
    depths = warped(
        view.front_and_back(), shot.camera, camera.resized(MAP_SIZE / SIZE), MAP_SIZE, cv2.INTER_LINEAR
    )
    depths = np.where(
        depths == 0, np.nan, depths * (shot.camera.pixel_size / camera.pixel_size / DEPTH_UNIT_PX)
    )
    if rng.random() < 0.5:
        pixels, depths = pixels[:, ::-1], depths[:, ::-1]
    logs = logarithms(measures.scaled(1 / camera.pixel_size).values(), area_px(pixels))
    return pixels, depths.transpose(2, 0, 1).astype(np.float32), logs.astype(np.float32)
