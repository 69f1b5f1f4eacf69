"""From a trained network to an ONNX graph that has been checked against it."""

import io
import logging
import warnings
from dataclasses import dataclass
from typing import Any

import numpy as np
import torch
from onnx.external_data_helper import set_external_data
from torch import Tensor, nn

from pitsight.errors import PitsightError
from pitsight.runtime import WEIGHTS_FILE, Network, onnx_network
from pitsight_training.onnx_shrinking import halve

OPSET, MOST_INLINE_BYTES = 18, 1024
DISAGREES = "The exported network disagrees with the trained one, so no model was registered."


@dataclass(frozen=True)
class Graph:
    network: nn.Module
    example: tuple[Tensor, ...]
    free_axes: tuple[tuple[int, ...], ...]
    """For each input, the axes whose length may vary."""


def to_onnx(graph: Graph) -> bytes:
    data: bytes = _exported(graph).SerializeToString()
    _check(graph, onnx_network(data), 1e-3)
    return data


def to_onnx_and_weights(graph: Graph) -> tuple[bytes, bytes]:
    """With its kernels in float16 and in a file of their own, as one ONNX file cannot pass 2 GB."""
    model, weights = _exported(graph), io.BytesIO()
    halve(model)
    for tensor in model.graph.initializer:
        if len(tensor.raw_data) > MOST_INLINE_BYTES:
            set_external_data(tensor, WEIGHTS_FILE, weights.tell(), len(tensor.raw_data))
            weights.write(tensor.raw_data + bytes(-len(tensor.raw_data) % 8))
            tensor.ClearField("raw_data")
    files = model.SerializeToString(), weights.getvalue()
    _check(graph, onnx_network(files[0], weights=files[1]), 2e-2)
    return files


def _exported(graph: Graph) -> Any:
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
    return model


def _check(graph: Graph, network: Network, tolerance: float) -> None:
    with torch.no_grad():
        expected = graph.network(*graph.example).numpy()
    actual = network(*(tensor.numpy() for tensor in graph.example))
    if not np.allclose(actual, expected, atol=tolerance * max(abs(expected).max(), 1)):
        raise PitsightError(DISAGREES)
