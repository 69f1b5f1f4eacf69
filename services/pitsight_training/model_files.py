"""The files of a model: its weights, its loss history and its ONNX graphs."""

import json
from collections.abc import Mapping

import safetensors.torch
from torch import Tensor, nn

from pitsight.items import Model
from pitsight.store import Readable, Store


def write_model_files(
    store: Store,
    model: Model,
    network: nn.Module,
    graphs: Mapping[str, bytes],
    history: list[dict[str, float]],
    half: bool = False,
) -> None:
    """`half` stores kernels in float16, which halves their file."""
    weights = {
        name: (value.half() if half and value.ndim > 1 else value).contiguous()
        for name, value in network.state_dict().items()
    }
    store.put(model.key("weights.safetensors"), safetensors.torch.save(weights))
    store.put(model.key("history.json"), json.dumps(history).encode())
    for name, graph in graphs.items():
        store.put(model.key(f"onnx/{name}.onnx"), graph)


def load_fitting(network: nn.Module, weights: Mapping[str, Tensor]) -> None:
    """Layers of another shape, as for other classes, stay as they are."""
    own = network.state_dict()
    fitting = {
        name: value for name, value in weights.items() if name in own and own[name].shape == value.shape
    }
    network.load_state_dict(fitting, strict=False)


def read_weights(store: Readable, model: Model) -> dict[str, Tensor]:
    return safetensors.torch.load(store.get(model.key("weights.safetensors")))
