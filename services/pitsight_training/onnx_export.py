"""From a trained network to an ONNX graph that has been checked against it."""

import logging
import warnings
from dataclasses import dataclass
from typing import Any

import numpy as np
import onnx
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


def to_onnx(graph: Graph, half: bool = False) -> bytes:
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
    if half:
        _halve(model.graph)
    data: bytes = model.SerializeToString()
    with torch.no_grad():
        expected = graph.network(*graph.example).numpy()
    actual = onnx_network(data)(*(tensor.numpy() for tensor in graph.example))
    if not np.allclose(actual, expected, atol=(1e-2 if half else 1e-3) * max(abs(expected).max(), 1)):
        raise PitsightError(DISAGREES)
    return data


def _halve(graph: Any) -> None:
    """Store each kernel in float16 behind a cast, which ONNX Runtime folds when it loads the graph."""
    for tensor in graph.initializer:
        if tensor.data_type == onnx.TensorProto.FLOAT and len(tensor.dims) > 1:
            name, values = tensor.name, onnx.numpy_helper.to_array(tensor)
            tensor.CopyFrom(onnx.numpy_helper.from_array(values.astype(np.float16), f"{name}.half"))
            graph.node.insert(
                0, onnx.helper.make_node("Cast", [tensor.name], [name], to=onnx.TensorProto.FLOAT)
            )
