"""What Pitsight's speed is compared with. None needs to be trained, as weights do not change its time."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import safetensors.torch
import torch

from pitsight.camera.predictor import Found
from pitsight.lidar.pointpillars_spec import PointPillarsSpec, Widths
from pitsight.lidar.predictor import LidarPredictor
from pitsight.traverse.looks import network_input
from pitsight_console import Workspace
from pitsight_training.camera import networks
from pitsight_training.lidar.pointpillars_network import PointPillars
from pitsight_training.model_files import read_weights
from pitsight_training.traverse.gonet_network import Gonet


def eager_pointpillars(workspace: Workspace, dataset: str) -> LidarPredictor:
    """Trained only briefly: that changes its boxes, but not the time that its network takes."""
    model = workspace.train(dataset, name="baseline", recipe="pointpillars", steps=40)
    network = PointPillars(PointPillarsSpec(**model.predictor), Widths()).eval()
    network.load_state_dict(safetensors.torch.load(workspace.store.get(model.key("weights.safetensors"))))

    @torch.inference_mode()
    def run(*inputs: np.ndarray) -> np.ndarray:
        return network(*map(torch.from_numpy, inputs)).numpy()

    return LidarPredictor(model, {"pointpillars": run})


def ultralytics_of(workspace: Workspace, ours: Any) -> Callable[[np.ndarray | Path, float], Found]:
    """Its `predict` with our weights, for a file or a BGR array."""
    from ultralytics import YOLO

    model, threads, peer = ours.model, torch.get_num_threads(), YOLO("yolov5n.yaml")
    network = networks.build(model.settings["recipe"], len(model.classes))
    network.load_state_dict(read_weights(workspace.files(model), model))
    network.args, network.task, peer.model = peer.model.args, "detect", network

    def predict(source: np.ndarray | Path, min_score: float) -> Found:
        torch.set_num_threads(threads)  # It would otherwise take one core fewer than there are.
        (result,) = peer.predict(
            source, conf=min_score, iou=ours.spec.same_object_iou, imgsz=ours.spec.input_px, verbose=False
        )
        rows = result.boxes.data.numpy().astype(np.float64)
        return Found(rows[:, :4], rows[:, 4], rows[:, 5].astype(int))

    return predict


def eager_gonet() -> Callable[[Path | bytes], object]:
    gonet = Gonet(64).eval()
    return torch.inference_mode()(lambda file: gonet(torch.from_numpy(network_input(file))[None]))
