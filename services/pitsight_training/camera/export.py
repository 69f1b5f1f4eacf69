"""A trained camera network as files, checked against Ultralytics' own prediction."""

import numpy as np
import torch

from pitsight.arrays import Array
from pitsight.camera.predictor import decoded
from pitsight.errors import PitsightError
from pitsight.items import Model
from pitsight.jobs import JobContext
from pitsight.models import load_networks
from pitsight_training.camera.networks import Deployed
from pitsight_training.model_files import write_model_files
from pitsight_training.onnx_export import DISAGREES, Graph

SCORE_TOLERANCE, SIDE_TOLERANCE, CHECKED_BOXES = 0.02, 0.02, 50
"""A side's tolerance is a share of the box's size, and half a pixel more."""


def export(
    network: torch.nn.Module,
    model: Model,
    history: list[dict[str, float]],
    batches: list[Array],
    job: JobContext,
) -> None:
    """`batches` are real inputs of the network."""
    network.to(memory_format=torch.contiguous_format)
    example = torch.from_numpy(np.resize(batches[0], (1, 192, 256, 3)))
    write_model_files(
        job.store,
        model,
        network,
        {"detect": Graph(Deployed(network), (example,), ((1, 2),))},
        history,
        half=True,
    )
    exported = load_networks(job.catalog, model)["detect"]
    for batch in batches:
        found = decoded(exported(batch)[0], batch.shape[1:3], 0)
        with torch.no_grad():
            trained = network(torch.from_numpy(batch).permute(0, 3, 1, 2) / 255)[0][0].T.numpy()
        boxes = np.hstack([trained[:, :2] - trained[:, 2:4] / 2, trained[:, :2] + trained[:, 2:4] / 2])
        slack = 0.5 + SIDE_TOLERANCE * trained[:, 2:4].max(axis=1)
        for box, score, label in zip(found.boxes[:CHECKED_BOXES], found.scores, found.labels, strict=False):
            is_same = (abs(boxes - box).max(axis=1) <= slack) & (
                abs(trained[:, 4 + label] - score) <= SCORE_TOLERANCE
            )
            if not is_same.any():
                raise PitsightError(DISAGREES)
