"""A trained camera network as an ONNX graph, checked against Ultralytics' own prediction."""

from typing import Any

import numpy as np
import torch

from pitsight.arrays import Array
from pitsight.camera.predictor import candidates
from pitsight.errors import PitsightError
from pitsight.runtime import onnx_network
from pitsight_training.camera.deployed import Deployed
from pitsight_training.onnx_export import DISAGREES, Graph, to_onnx
from pitsight_training.onnx_shrinking import halved

SCORE_TOLERANCE, SIDE_TOLERANCE, CHECKED_BOXES = 0.02, 0.02, 50
"""A side's tolerance is a share of the box's size, and half a pixel more."""
EVERY_CELL = -1e3


def checked_graph(network: Any, batches: list[Array]) -> bytes:
    """In float32, though it is checked as it will be stored. `batches` are real inputs of the network."""
    network.to(memory_format=torch.contiguous_format)
    example = torch.from_numpy(np.resize(batches[0], (1, 128, 192, 3))), torch.tensor([EVERY_CELL])
    graph = to_onnx(Graph(Deployed(network), example, ((1, 2), ())))
    exported = onnx_network(halved(graph))
    for batch in batches:
        found = candidates(exported, batch, 0)
        with torch.no_grad():
            trained = network(torch.from_numpy(batch).permute(0, 3, 1, 2) / 255)[0][0].T.numpy()
        boxes = np.hstack([trained[:, :2] - trained[:, 2:4] / 2, trained[:, :2] + trained[:, 2:4] / 2])
        slack = 0.5 + SIDE_TOLERANCE * trained[:, 2:4].max(axis=1)
        agrees = abs(found.scores.max(initial=0) - trained[:, 4:].max()) <= SCORE_TOLERANCE
        for box, score, label in zip(found.boxes[:CHECKED_BOXES], found.scores, found.labels, strict=False):
            agrees &= (
                (abs(boxes - box).max(axis=1) <= slack)
                & (abs(trained[:, 4 + label] - score) <= SCORE_TOLERANCE)
            ).any()
        if not agrees:
            raise PitsightError(DISAGREES)
    return graph
