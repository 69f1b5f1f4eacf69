"""The model.py that Triton's Python back end runs for every model."""

import json
from pathlib import Path
from typing import Any

import numpy as np
import triton_python_backend_utils as triton

from pitsight.serving import ServedModel


class TritonPythonModel:
    def initialize(self, arguments: dict[str, str]) -> None:
        """Triton calls a model ready only after this, so a ready model is a warm one."""
        folder = Path(arguments["model_repository"], arguments["model_version"])
        instances = json.loads(arguments["model_config"])["instance_group"][0]["count"]
        views = {file.name: file for file in folder.glob("views/*")}
        self._model = ServedModel(
            (folder / "bundle.pb").read_bytes(), instances, views, lambda name: views[name].read_bytes()
        )

    def execute(self, requests: list[Any]) -> list[Any]:
        return [self._response(request) for request in requests]

    def _response(self, request: Any) -> Any:
        data, crowded = (
            triton.get_input_tensor_by_name(request, n).as_numpy() for n in ("request", "crowded")
        )
        outcome = self._model.outcome(data.tobytes(), bool(crowded[0]))
        return triton.InferenceResponse([triton.Tensor("outcome", np.frombuffer(outcome, np.uint8))])
