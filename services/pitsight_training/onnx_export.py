"""From a trained network to an ONNX graph that has been checked against it."""

import logging
import warnings
from dataclasses import dataclass
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from pitsight.errors import PitsightError
from pitsight.runtime import onnx_network

OPSET = 18
DISAGREES = "The exported network disagrees with the trained one, so no model was registered."


@dataclass(frozen=True)
class Graph:
    network: nn.Module
    example: tuple[Tensor, ...]
    free_axes: tuple[tuple[int, ...], ...]
    """For each input, the axes whose length may vary."""


def to_onnx(graph: Graph) -> bytes:
    shapes = tuple(dict.fromkeys(axes, torch.export.Dim.DYNAMIC) for axes in graph.free_axes)
    logging.getLogger("torch.onnx").setLevel(logging.ERROR)
    with warnings.catch_warnings(action="ignore"):
        program: Any = torch.onnx.export(
            graph.network.eval(), graph.example, dynamic_shapes=shapes, opset_version=OPSET, verbose=False
        )
    model = program.model_proto
    # The exporter notes the stack trace of every node, with the paths of the machine that trained.
    for node in model.graph.node:
        node.ClearField("metadata_props")
    data: bytes = model.SerializeToString()
    with torch.no_grad():
        expected = graph.network(*graph.example).numpy()
    actual = onnx_network(data)(*(tensor.numpy() for tensor in graph.example))
    if not np.allclose(actual, expected, atol=1e-3 * max(abs(expected).max(), 1)):
        raise PitsightError(DISAGREES)
    return data
