"""Cloud in, boxes out. Evaluation, the command line and Python all run this."""

import os
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any, Protocol

import numpy as np
from numpy.typing import ArrayLike

from pitsight.arrays import Floats
from pitsight.errors import BlindError, InputError
from pitsight.geometry.transforms import wrap_angle
from pitsight.items import Model
from pitsight.lidar.answers import CloudAnswer, Detection, Found, Search
from pitsight.lidar.cloud import Cloud
from pitsight.lidar.mounting import Mounting, Volume, levelled
from pitsight.lidar.pointpillars import PointPillarsDetector
from pitsight.lidar.relief import ReliefDetector
from pitsight.lidar.tiling import FEWEST_POINTS, Tile, tiles
from pitsight.runtime import Networks
from pitsight.settings import choose

CloudSource = ArrayLike | str | os.PathLike[str]
"""Points, or the path of a file that holds them."""


class Detector(Protocol):
    """One architecture's pre- and post-processing, for one window."""

    window_m: float
    margin_m: float
    z_range_m: tuple[float, float] | None
    same_class_iou: float

    def prepared(self, cloud: Cloud) -> Cloud:
        """The same number of points, still in the sensor's frame, as this detector wants them."""

    def warm_up(self, cloud: Cloud) -> None:
        """Run whatever a search that finds nothing leaves out."""

    def window_centre(self, cloud: Cloud) -> Floats: ...

    def find(self, tile: Tile, min_score: float) -> Found:
        """The boxes that this tile answers for."""


DETECTORS: dict[str, Callable[[dict[str, Any], Networks], Detector]] = {
    "relief": ReliefDetector,
    "pointpillars": PointPillarsDetector,
}


class LidarPredictor:
    def __init__(self, model: Model, networks: Networks) -> None:
        self.model = model
        self._detector = choose("architecture", model.predictor["architecture"], DETECTORS)(
            model.predictor, networks
        )

    def detect(
        self,
        source: CloudSource,
        min_score: float | None = None,
        *,
        mounting: Mounting | None = None,
        ignore: Sequence[Volume] = (),
    ) -> CloudAnswer:
        """Boxes, best first, in the cloud's frame or, given a mounting, in the vehicle's.

        The model's threshold is the default `min_score`.
        """
        name = os.fspath(source) if isinstance(source, str | os.PathLike) else None
        return detect_in(load_cloud(source), [self], min_score, name, mounting, ignore)

    def warm_up(self) -> None:
        """Load every compiled loop and run every network, so that the first real frame waits for neither."""
        z = float(np.mean(self._detector.z_range_m or 0.0))
        cloud = Cloud.of(
            np.random.default_rng(0).normal((0, 0, z), (8, 8, 0.01), (2000, 3)).astype(np.float32)
        )
        detect_in(cloud, [self], None, None, Mounting(yaw=1), [Volume((0, 0, 0), (1, 1, 1))])
        self._detector.warm_up(cloud)

    def find(self, cloud: Cloud, min_score: float) -> Found:
        return self._find(self._detector.prepared(cloud), min_score)

    def _find(self, cloud: Cloud, min_score: float) -> Found:
        detector = self._detector
        windows = tiles(cloud, detector.window_centre(cloud), detector.window_m, detector.margin_m)
        found = Found.joined(detector.find(tile, min_score) for tile in windows)
        found = found[found.scores >= min_score]
        found.boxes[:, 6] = wrap_angle(found.boxes[:, 6])
        return found.distinct(detector.same_class_iou)

    def search(
        self, whole: Cloud, min_score: float | None, mounting: Mounting | None, ignore: Sequence[Volume]
    ) -> tuple[Search, list[Detection], int]:
        """What was looked for, what was found, and how many points were ignored."""
        model, z_range = self.model, self._detector.z_range_m
        cloud = levelled(self._detector.prepared(whole), mounting, ignore)
        if ignore and len(cloud.points) < FEWEST_POINTS:
            raise BlindError("The volumes to ignore leave no points to search; make them smaller.")
        heights = cloud.points[:, 2]
        outside = int(np.count_nonzero((heights < z_range[0]) | (heights >= z_range[1]))) if z_range else 0
        if z_range and outside == len(heights) > 0:
            raise InputError(
                f"No point lies in the heights that {model.reference} can see "
                f"({z_range[0]:g} to {z_range[1]:g} m); "
                "give the cloud in the sensor's frame, or use a model of the default recipe."
            )
        search = Search(
            model=model.reference,
            classes=model.classes,
            min_score=model.threshold if min_score is None else min_score,
            range_m=model.predictor["range_m"],
            z_range_m=z_range,
            points_outside=outside,
        )
        found = self._find(cloud, search.min_score)
        if mounting:
            found.boxes[:, :3] += mounting.position
        rows = zip(found.boxes.round(4).tolist(), found.scores.tolist(), found.labels.tolist(), strict=True)
        detections = [
            Detection(
                label=model.classes[label],
                score=score,
                center=box[:3],
                size=box[3:6],
                yaw=box[6],
                model=search.model,
            )
            for box, score, label in rows
        ]
        return search, detections, len(whole.points) - len(cloud.points)


def load_cloud(source: CloudSource) -> Cloud:
    if not isinstance(source, str | os.PathLike):
        return Cloud.of(source)
    from pitsight.formats.clouds import read_cloud

    return read_cloud(Path(source))


def check_score(min_score: float | None) -> None:
    if min_score is not None and not 0 <= min_score <= 1:
        raise InputError(f"The minimum score must be between 0 and 1, not {min_score}.")


def detect_in(
    cloud: Cloud,
    predictors: Sequence[LidarPredictor],
    min_score: float | None,
    source: str | None,
    mounting: Mounting | None = None,
    ignore: Sequence[Volume] = (),
) -> CloudAnswer:
    """One answer from several models."""
    check_score(min_score)
    results = [predictor.search(cloud, min_score, mounting, ignore) for predictor in predictors]
    return CloudAnswer.of(
        [search for search, _, _ in results],
        [item for _, found, _ in results for item in found],
        source=source,
        points=len(cloud.points),
        dropped=cloud.dropped,
        ignored=max(ignored for _, _, ignored in results),
        source_units_m=cloud.source_units_m,
    )
