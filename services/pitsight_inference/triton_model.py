"""The model.py that Triton's Python back end runs for every model."""

from pathlib import Path
from typing import Any

import numpy as np
import triton_python_backend_utils as triton

from pitsight.serving import load_bundle, outcome


class TritonPythonModel:
    def initialize(self, arguments: dict[str, str]) -> None:
        """Triton calls a model ready only after this, so a ready model is a warm one."""
        folder = Path(arguments["model_repository"], arguments["model_version"])
        self._predictor = load_bundle((folder / "bundle.pb").read_bytes())

    def execute(self, requests: list[Any]) -> list[Any]:
        given = (triton.get_input_tensor_by_name(request, "request").as_numpy() for request in requests)
        outcomes = (np.frombuffer(outcome(self._predictor, data.tobytes()), np.uint8) for data in given)
        return [triton.InferenceResponse([triton.Tensor("outcome", data)]) for data in outcomes]
