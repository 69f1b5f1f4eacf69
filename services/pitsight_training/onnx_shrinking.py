"""Smaller and quicker forms of an ONNX graph. Whoever uses one checks its answers."""

import logging
import tempfile
from collections.abc import Iterable
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import onnx

import pitsight.runtime  # noqa: F401  It silences ONNX Runtime's telemetry.
from pitsight.arrays import Array

FEWEST_CHANNELS = 16


def halved(data: bytes) -> bytes:
    halve(model := onnx.load_from_string(data))
    return bytes(model.SerializeToString())


def halve(model: onnx.ModelProto) -> None:
    """Each kernel in float16 behind a cast, which ONNX Runtime folds as it loads the graph."""
    for tensor in model.graph.initializer:
        if tensor.data_type == onnx.TensorProto.FLOAT and len(tensor.dims) > 1:
            name, values = tensor.name, onnx.numpy_helper.to_array(tensor)
            tensor.CopyFrom(onnx.numpy_helper.from_array(values.astype(np.float16), f"{name}.half"))
            model.graph.node.insert(
                0, onnx.helper.make_node("Cast", [tensor.name], [name], to=onnx.TensorProto.FLOAT)
            )


def quantised(data: bytes, examples: Iterable[tuple[Array, ...]]) -> bytes:
    """The full 3 × 3 convolutions in 8 bits. They take the most time, and lose the least by it."""
    from onnxruntime import quantization

    model = onnx.load_from_string(data)
    shapes = {tensor.name: tuple(tensor.dims) for tensor in model.graph.initializer}
    chosen = [
        node.name
        for node in model.graph.node
        if node.op_type == "Conv"
        and shapes[node.input[1]][1] >= FEWEST_CHANNELS
        and shapes[node.input[1]][2] == 3
    ]
    names = [entry.name for entry in model.graph.input]
    feeds = (dict(zip(names, example, strict=True)) for example in examples)
    # It logs advice through the root logger, which it would set up if that had no handler.
    logging.root.addHandler(silence := logging.NullHandler())
    try:
        with tempfile.TemporaryDirectory() as folder:
            quantization.quantize_static(
                model,
                path := Path(folder, "quantised.onnx"),
                SimpleNamespace(get_next=lambda: next(feeds, None)),
                per_channel=True,
                reduce_range=True,  # Without it, sums overflow on processors that lack VNNI.
                activation_type=quantization.QuantType.QUInt8,
                nodes_to_quantize=chosen,
            )
            return path.read_bytes()
    finally:
        logging.root.removeHandler(silence)
