"""Reading another project's PyTorch file without running code from it."""

import pickle
from collections import OrderedDict
from dataclasses import dataclass
from typing import IO, Any

import numpy as np
import torch

_SCALAR = np.float64(0).__reduce__()[0]
_SCALAR_NAMES = [f"numpy.{core}.multiarray.scalar" for core in ("core", "_core")]
PLAIN_NUMBERS: list[Any] = [
    *((_SCALAR, name) for name in _SCALAR_NAMES),
    *(np.dtype, np.dtypes.Float32DType, np.dtypes.Float64DType, np.dtypes.Int64DType),
]
"""OpenPCDet's optimiser keeps its learning rate as a NumPy number."""
STORAGES = {
    f"torch.{name}Storage": getattr(torch, name.lower())
    for name in ("Float", "Double", "Half", "BFloat16", "Int", "Long", "Bool")
} | {"torch.ByteStorage": torch.uint8}


def read_torch_file(file: IO[bytes]) -> Any:
    """Anything but tensors and plain values raises `pickle.UnpicklingError`."""
    is_zip = file.read(2) == b"PK"
    file.seek(0)
    if not is_zip:
        return _read_unzipped(file)
    with torch.serialization.safe_globals(PLAIN_NUMBERS):
        return torch.load(file, map_location="cpu", weights_only=True)


@dataclass
class _View:
    key: str
    offset: int
    shape: tuple[int, ...]
    strides: tuple[int, ...]


class _Skipped:
    def __setstate__(self, _: object) -> None:
        pass


class _Unpickler(pickle.Unpickler):
    """It calls nothing that the file names."""

    def __init__(self, file: IO[bytes], dtypes: dict[str, torch.dtype]) -> None:
        super().__init__(file, encoding="latin-1")
        self._dtypes = dtypes

    def find_class(self, module: str, name: str) -> Any:
        whole = f"{module}.{name}"
        stand_ins: dict[str, Any] = {
            **STORAGES,
            **dict.fromkeys((*_SCALAR_NAMES, "numpy.dtype", "_codecs.encode"), lambda *_: _Skipped()),
            "collections.OrderedDict": lambda *items: OrderedDict(*items),
            "torch._utils._rebuild_parameter": lambda view, *_: view,
            "torch._utils._rebuild_tensor_v2": lambda *given: _View(*given[:4]),
        }
        if whole not in stand_ins:
            raise pickle.UnpicklingError(f"{whole} is not a weight")
        return stand_ins[whole]

    def persistent_load(self, pid: Any) -> str:
        _, dtype, key, _, _, part = pid
        if part is not None:
            raise ValueError("a part of a storage")
        self._dtypes[key] = dtype
        return str(key)


def _read_unzipped(file: IO[bytes]) -> Any:
    """OpenPCDet saves in this older format, which PyTorch reads only by running what is in it."""
    dtypes: dict[str, torch.dtype] = {}
    magic, _, _, content, keys = (_Unpickler(file, dtypes).load() for _ in range(5))
    if magic != torch.serialization.MAGIC_NUMBER:
        raise ValueError("not PyTorch's")
    storages = {}
    for key in keys:
        size = int.from_bytes(file.read(8), "little") * dtypes[key].itemsize
        if len(data := bytearray(file.read(size))) < size:
            raise EOFError
        storages[key] = torch.frombuffer(data, dtype=dtypes[key]) if data else torch.empty(0)
    return _with_tensors(content, storages)


def _with_tensors(value: Any, storages: dict[str, torch.Tensor]) -> Any:
    if isinstance(value, dict):
        return {name: _with_tensors(one, storages) for name, one in value.items()}
    if isinstance(value, _View):
        return storages[value.key].as_strided(value.shape, value.strides, value.offset)
    return value
