"""Cloud in, boxes out. Evaluation, the command line and Python all run this."""

import os
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any, Protocol

import numpy as np
from numpy.typing import ArrayLike

from pitsight.arrays import Floats
from pitsight.errors import BlindError
from pitsight.geometry.transforms import wrap_angle
from pitsight.items import Model
from pitsight.lidar import pointpillars, relief
from pitsight.lidar.answers import CloudAnswer, Detection, Found, Search, Sight
from pitsight.lidar.cloud import Cloud
from pitsight.lidar.mounting import Mounting, Volume, levelled
from pitsight.lidar.sight import require_sight
from pitsight.lidar.tiling import FEWEST_POINTS, Tile, tiles
from pitsight.runtime import Networks
from pitsight.scores import check_score
from pitsight.settings import choose
from pitsight.sources import source_name

CloudSource = ArrayLike | Cloud | str | os.PathLike[str]
"""Points, or the path of a file that holds them."""


class Detector(Protocol):
    """One architecture's pre- and post-processing, for one window and one scale."""

    window_m: float
    margin_m: float
    sight: Sight
    same_class_iou: float
    other_class_iou: float

    def prepared(self, cloud: Cloud) -> Cloud:
        """The same number of points, still in the sensor's frame, as this detector wants them."""

    def visible(self, cloud: Cloud) -> Cloud:
        """The points of a level cloud that it can see."""

    def warm_up(self, cloud: Cloud) -> None:
        """Run whatever a search that finds nothing leaves out."""

    def window_centre(self, cloud: Cloud) -> Floats: ...

    def find(self, tile: Tile, min_score: float) -> Found:
        """The boxes that this tile answers for."""


DETECTORS: dict[str, Callable[[dict[str, Any], Networks], Sequence[Detector]]] = {
    "relief": relief.detectors,
    "pointpillars": pointpillars.detectors,
}


class LidarPredictor:
    def __init__(self, model: Model, networks: Networks) -> None:
        self.model = model
        self._detectors = choose("architecture", model.predictor["architecture"], DETECTORS)(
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
        return detect_in(load_cloud(source), [self], min_score, source_name(source), mounting, ignore)

    def warm_up(self) -> None:
        """Load every compiled loop and run every network, so that the first real frame waits for neither."""
        z = float(np.mean(self._detectors[0].sight.z_range_m or 0.0))
        rows = np.random.default_rng(0).normal((0, 0, z, 0), (8, 8, 0.01, 0), (2000, 4))
        cloud = Cloud.of(rows.astype(np.float32))
        self.search(cloud, None, Mounting(yaw=1), [Volume((0, 0, 0), (1, 1, 1))])
        for detector in self._detectors:
            detector.warm_up(cloud)

    def find(self, cloud: Cloud, min_score: float) -> Found:
        cloud = self._detectors[0].prepared(cloud)
        return Found.joined(_found_by(one, one.visible(cloud), min_score) for one in self._detectors)

    def search(
        self, whole: Cloud, min_score: float | None, mounting: Mounting | None, ignore: Sequence[Volume]
    ) -> tuple[list[Search], list[Detection], int]:
        """What was looked for, what was found, and how many points were ignored."""
        model, min_score = self.model, self.model.threshold if min_score is None else min_score
        cloud = levelled(self._detectors[0].prepared(whole), mounting, ignore)
        if ignore and len(cloud.points) < FEWEST_POINTS:
            raise BlindError("The volumes to ignore leave no points to search; make them smaller.")
        searches, parts = [], []
        for detector in self._detectors:
            seen, sight = detector.visible(cloud), detector.sight
            is_blind = len(seen.points) < FEWEST_POINTS <= len(cloud.points)
            searches.append(
                Search(
                    model=model.reference,
                    classes=[] if is_blind else [model.classes[index] for index in sight.classes],
                    min_score=min_score,
                    range_m=sight.range_m,
                    reach_m=sight.reach_m,
                    z_range_m=sight.z_range_m,
                    points_outside=len(cloud.points) - len(seen.points),
                )
            )
            parts.append(_found_by(detector, seen, min_score))
        found = Found.joined(parts)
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
                model=model.reference,
            )
            for box, score, label in rows
        ]
        return searches, detections, len(whole.points) - len(cloud.points)


def _found_by(detector: Detector, cloud: Cloud, min_score: float) -> Found:
    windows = tiles(cloud, detector.window_centre(cloud), detector.window_m, detector.margin_m)
    found = Found.joined(detector.find(tile, min_score) for tile in windows)
    found = found[found.scores >= min_score].distinct(detector.same_class_iou, detector.other_class_iou)
    found.boxes[:, 6] = wrap_angle(found.boxes[:, 6])
    return Found(found.boxes, found.scores, np.array(detector.sight.classes)[found.labels])


def load_cloud(source: CloudSource) -> Cloud:
    if isinstance(source, Cloud):
        return source
    if not isinstance(source, str | os.PathLike):
        return Cloud.of(source)
    from pitsight.formats.clouds import read_cloud

    return read_cloud(Path(source))


def detect_in(
    cloud: Cloud,
    predictors: Sequence[LidarPredictor],
    min_score: float | None,
    source: str | None,
    mounting: Mounting | None = None,
    ignore: Sequence[Volume] = (),
) -> CloudAnswer:
    """One answer from several models."""
    answer = partial_answer(cloud, predictors, min_score, source, mounting, ignore)
    require_sight(answer.searched)
    return answer


def partial_answer(
    cloud: Cloud,
    predictors: Sequence[LidarPredictor],
    min_score: float | None,
    source: str | None,
    mounting: Mounting | None,
    ignore: Sequence[Volume],
) -> CloudAnswer:
    """It may have looked at nothing, and is to be merged with others."""
    check_score(min_score)
    results = [predictor.search(cloud, min_score, mounting, ignore) for predictor in predictors]
    return CloudAnswer.of(
        [search for searches, _, _ in results for search in searches],
        [item for _, found, _ in results for item in found],
        source=source,
        points=len(cloud.points),
        dropped=cloud.dropped,
        ignored=max(ignored for _, _, ignored in results),
        source_units_m=cloud.source_units_m,
    )
