"""Picture in, boxes out. Evaluation, the command line and Triton all run this."""

from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np

from pitsight.arrays import Array, Floats, Ints, sigmoid
from pitsight.camera.answers import ImageAnswer, ImageDetection, ImageSearch
from pitsight.camera.images import ImageSource, load_reduced, resized
from pitsight.errors import BlindError
from pitsight.items import Model, Record
from pitsight.runtime import Network, Networks
from pitsight.scores import check_score
from pitsight.sources import source_name

FINEST_STRIDE, COARSEST_STRIDE, PADDING = 8, 32, 114
MOST_BOXES = 300


class CameraSpec(Record):
    architecture: str = "yolov5"
    input_px: int
    """The picture's longer side, as the network sees it."""
    same_object_iou: float = 0.6


@dataclass(frozen=True)
class Found:
    """Best first."""

    boxes: Floats
    scores: Floats
    labels: Ints


class CameraPredictor:
    def __init__(self, model: Model, networks: Networks) -> None:
        self.model, self.spec = model, CameraSpec.model_validate(model.predictor)
        self._network = networks["detect"]

    def detect(self, source: ImageSource, min_score: float | None = None) -> ImageAnswer:
        """`source` is a path, a file's bytes or an RGB array. `min_score` defaults to the model's."""
        return detect_in(source, [self], min_score)

    def search(self, image: Array, size: tuple[int, int], min_score: float | None) -> ImageAnswer:
        """In a picture of that width and height, of which `image` may be a smaller copy."""
        check_score(min_score)
        if (image[::16, ::16] == image[0, 0]).all() and (image == image[0, 0]).all():
            raise BlindError("The picture is all one colour, so it shows nothing; check the camera.")
        model, min_score = self.model, self.model.threshold if min_score is None else min_score
        found = self.find(image, size, min_score)
        rows = zip(found.boxes.round(2).tolist(), found.scores.tolist(), found.labels.tolist(), strict=True)
        detections = [
            ImageDetection(label=model.classes[label], score=score, box=box, model=model.reference)
            for box, score, label in rows
        ]
        smallest_px = round(FINEST_STRIDE * max(size) / min(self.spec.input_px, max(image.shape[:2])), 1)
        search = ImageSearch(
            model=model.reference, classes=model.classes, min_score=min_score, smallest_px=smallest_px
        )
        return ImageAnswer.of([search], detections, None, *size)

    def warm_up(self) -> None:
        """So that the first real frame does not wait for the network's buffers."""
        self.find(np.zeros((360, 640, 3), np.uint8), (640, 360), 0.5)

    def find(self, image: Array, size: tuple[int, int], min_score: float) -> Found:
        batch, fitted = network_input(image, size, self.spec.input_px)
        found = candidates(self._network, batch, min_score)
        boxes = (found.boxes * np.tile(np.divide(size, fitted), 2)).clip(0, np.tile(size, 2))
        extents = boxes[:, 2:] - boxes[:, :2]
        real = np.flatnonzero(extents.min(axis=1, initial=1) > 0)
        rectangles = np.hstack([boxes[:, :2], extents])[real].tolist()
        distinct = cv2.dnn.NMSBoxesBatched(
            rectangles, found.scores[real].tolist(), found.labels[real].tolist(), 0, self.spec.same_object_iou
        )
        kept = real[np.array(distinct, int)][:MOST_BOXES]
        return Found(boxes[kept], found.scores[kept], found.labels[kept])


def detect_in(
    source: ImageSource, predictors: Sequence[CameraPredictor], min_score: float | None
) -> ImageAnswer:
    """One answer from several models."""
    image, size = load_reduced(source, max(predictor.spec.input_px for predictor in predictors))
    parts = [predictor.search(image, size, min_score) for predictor in predictors]
    return ImageAnswer.of(
        [one for part in parts for one in part.searched],
        [one for part in parts for one in part.detections],
        source_name(source),
        *size,
    )


def network_input(image: Array, size: tuple[int, int], input_px: int) -> tuple[Array, tuple[int, int]]:
    """A batch of one, padded right and below, and the width and height of the picture in it."""
    width, height = (max(round(side * input_px / max(size)), 1) for side in size)
    padding = 0, -height % COARSEST_STRIDE, 0, -width % COARSEST_STRIDE
    padded = cv2.copyMakeBorder(
        resized(image, width, height), *padding, cv2.BORDER_CONSTANT, value=(PADDING,) * 3
    )
    return padded[None], (width, height)


def candidates(network: Network, batch: Array, min_score: float) -> Found:
    """In the batch's pixels, with every duplicate."""
    odds = min(max(min_score, 1e-9), 1 - 1e-9)
    rows = network(batch, np.array([np.log(odds / (1 - odds)) - 0.01], np.float32)).astype(np.float64)
    scores = sigmoid(rows[:, 4:].max(axis=1))
    order = np.argsort(-scores, kind="stable")[: np.count_nonzero(scores >= min_score)]
    return Found(rows[order, :4], scores[order], rows[order, 4:].argmax(axis=1))
