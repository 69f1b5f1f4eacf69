"""Running a model's networks. Predictors see only `Network`, whatever runs it."""

import os
from collections.abc import Callable, Iterable, Mapping
from functools import cache, partial

from pitsight.arrays import Array
from pitsight.settings import choose

# ONNX Runtime reports usage to its maker unless this is set before anything imports it.
os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")

ACCELERATORS = {"cpu": ["CPU"], "cuda": ["CUDA", "CPU"], "tensorrt": ["Tensorrt", "CUDA", "CPU"]}
"""The first that is there is used. TensorRT is not the default: it stalls on each new shape."""

MOST_THREADS = 8
WEIGHTS_FILE = "weights"

Network = Callable[..., Array]
"""Takes the graph's inputs in order, and gives its one output."""

Networks = Mapping[str, Network]


def onnx_network(graph: bytes, sharers: int = 1, weights: bytes = b"") -> Network:
    """`sharers` is how many such networks are to run on this machine at once.

    `weights` is the WEIGHTS_FILE of a graph that keeps them apart.
    """
    import onnxruntime

    options = onnxruntime.SessionOptions()
    options.log_severity_level = 3
    if weights:
        options.add_external_initializers_from_files_in_memory([WEIGHTS_FILE], [weights], [len(weights)])
    # Each network has its own threads, which would otherwise spin while the next one needs the cores.
    options.add_session_config_entry("session.force_spinning_stop", "1")
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    threads = int(os.environ.get("PITSIGHT_THREADS") or min(cores, MOST_THREADS))
    # Left at 0, ONNX Runtime takes every core and pins its threads, which is steadier.
    threads = max(threads // sharers, 1)
    options.intra_op_num_threads = 0 if threads == os.cpu_count() else threads
    available = onnxruntime.get_available_providers()
    wanted = choose("accelerator", os.environ.get("PITSIGHT_ACCELERATOR") or "cuda", ACCELERATORS)
    providers = [name for part in wanted if (name := f"{part}ExecutionProvider") in available]
    if "CUDAExecutionProvider" in providers:
        # CUDA's libraries come as wheels, where the system's loader does not look.
        onnxruntime.preload_dlls()
    session = onnxruntime.InferenceSession(graph, options, providers=providers)
    names = [entry.name for entry in session.get_inputs()]

    def run(*inputs: Array) -> Array:
        output: Array = session.run(None, dict(zip(names, inputs, strict=True)))[0]
        return output

    return run


def deferred_networks(names: Iterable[str], read: Callable[[str], bytes], sharers: int = 1) -> Networks:
    """Each is loaded at its first use, from `name.onnx` and `name.weights`. `names` are those files'."""

    @cache
    def load(name: str) -> Network:
        return onnx_network(read(f"{name}.onnx"), sharers, read(f"{name}.weights"))

    def run(name: str, *inputs: Array) -> Array:
        return load(name)(*inputs)

    return {name: partial(run, name) for name in {file.partition(".")[0] for file in names}}
