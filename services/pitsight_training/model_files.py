"""The files of a model: its weights, its loss history and its ONNX graphs."""

import json
from collections.abc import Mapping

import safetensors.torch
from torch import Tensor, nn

from pitsight.items import Model
from pitsight.store import Readable, Store
from pitsight_training.onnx_export import Graph, to_onnx


def write_model_files(
    store: Store,
    model: Model,
    network: nn.Module,
    graphs: Mapping[str, Graph],
    history: list[dict[str, float]],
) -> None:
    store.put(model.key("weights.safetensors"), safetensors.torch.save(network.state_dict()))
    store.put(model.key("history.json"), json.dumps(history).encode())
    for name, graph in graphs.items():
        store.put(model.key(f"onnx/{name}.onnx"), to_onnx(graph))


def read_weights(store: Readable, model: Model) -> dict[str, Tensor]:
    return safetensors.torch.load(store.get(model.key("weights.safetensors")))
