"""Installing MinIO, Redis and Triton, without root, into a cache that all workspaces share."""

import asyncio
import hashlib
import importlib.util
import os
import platform
import shutil
import subprocess
import sys
from collections.abc import Callable
from dataclasses import dataclass
from importlib.metadata import version
from pathlib import Path

from filelock import FileLock

from pitsight.catalog import DEFAULT_SHAPE_MODEL
from pitsight.errors import PitsightError

SERVERS = ("minio-server=2025.01.20.14.49.07", "redis-server=8.8")
TRITON_WHEEL = "nvidia-pytriton==0.7.0"
PREDICTOR_NEEDS = ("filelock", "grpcio", "numba", "pillow", "protobuf", "pydantic", "pyyaml", "zstandard")
OPENCV = "opencv-python-headless"
PYTHON = "3.12"
"""Triton's own: the last for which there is a NumPy 1."""
WITHOUT_TRITON = "run `pitsight up --no-triton`, which predicts in the gateway"


def _installed(name: str, recipe: list[str], install: Callable[[Path], None]) -> Path:
    """A folder named after its recipe, so that a changed recipe is installed afresh."""
    tools = Path(os.environ.get("XDG_CACHE_HOME") or "~/.cache").expanduser() / "pitsight"
    folder = tools / f"{name}-{hashlib.sha256(repr(recipe).encode()).hexdigest()[:10]}"
    with FileLock(f"{folder}.lock"):
        if not (folder / ".complete").exists():
            print(f"Installing {name} in {folder}", file=sys.stderr, flush=True)
            shutil.rmtree(folder, ignore_errors=True)
            install(folder)
            (folder / ".complete").touch()
    return folder


def conda_programs(*packages: str) -> Path:
    """The folder that holds these conda-forge packages' programs."""

    async def install(folder: Path) -> None:
        import rattler

        try:
            system = rattler.VirtualPackage.detect()
            records = await rattler.solve(["conda-forge"], packages, virtual_packages=system)
            await rattler.install(records, folder, show_progress=False)
        except Exception as error:  # Rattler's errors share no base class.
            raise PitsightError(
                f"Cannot install {', '.join(packages)} from conda-forge ({error}); "
                "the first start needs the internet."
            ) from error

    name = "+".join(package.partition("=")[0] for package in packages)
    return _installed(name, list(packages), lambda folder: asyncio.run(install(folder))) / "bin"


@dataclass(frozen=True)
class Triton:
    """NVIDIA's server, and an environment for its Python back end, which returns nothing under NumPy 2."""

    folder: Path
    python: Path
    """The folder of the Python on which that environment stands."""

    @property
    def packages(self) -> Path:
        return self.folder / "lib" / f"python{PYTHON}" / "site-packages"

    @property
    def root(self) -> Path:
        return self.packages / "pytriton" / "tritonserver"

    def environment(self) -> dict[str, str]:
        libraries = [self.python / "lib", self.packages / "nvidia_pytriton.libs"]
        return {
            "PATH": os.pathsep.join([str(self.folder / "bin"), os.environ.get("PATH", os.defpath)]),
            "LD_LIBRARY_PATH": os.pathsep.join(
                map(str, filter(None, [*libraries, os.environ.get("LD_LIBRARY_PATH")]))
            ),
            "NUMBA_CACHE_DIR": str(self.folder / "numba-cache"),
            "AWS_EC2_METADATA_DISABLED": "true",
        }


def triton() -> Triton:
    if sys.platform != "linux" or platform.libc_ver()[1].split(".") < ["2", "35"]:
        raise PitsightError(f"Triton's build needs Linux with glibc 2.35 or newer; {WITHOUT_TRITON}.")
    runtime = "onnxruntime-gpu[cuda,cudnn]" if shutil.which("nvidia-smi") else "onnxruntime"
    needs = ["numpy==1.26.4", runtime + _runtime_pin(), *(f"{n}=={version(n)}" for n in PREDICTOR_NEEDS)]
    opencv = f"{OPENCV}=={version(OPENCV)}"
    sources = [_package_folder(name) for name in ("pitsight", "pitsight_inference")]
    base = conda_programs(f"python={PYTHON}").parent

    def install(folder: Path) -> None:
        made, python = Triton(folder, base), folder / "bin" / "python"
        _run(base / "bin" / "python", "-m", "venv", folder)
        _run(python, "-m", "pip", "install", "--no-deps", TRITON_WHEEL)
        _run(python, "-m", "pip", "install", *needs)
        # Its wheel asks for NumPy 2, and runs on NumPy 1 as well.
        _run(python, "-m", "pip", "install", "--no-deps", opencv)
        # Links, so that Triton runs this very predictor and sees none of the caller's other packages.
        for source in sources:
            (made.packages / source.name).symlink_to(source)
        stub = made.root / "python_backend_stubs" / PYTHON / "triton_python_backend_stub"
        shutil.copy(stub, made.root / "backends" / "python")
        compile_loops = (
            "import pitsight.lidar.wire as wire, pitsight.models as models; wire.warm_up(); "
            "[models.load_model(name).warm_up() for name in (*models.DEFAULT_CLOUD_MODELS, "
            f"{DEFAULT_SHAPE_MODEL!r})]"
        )
        _run(python, "-c", compile_loops, **made.environment())

    recipe = [TRITON_WHEEL, opencv, *needs, str(base), *map(str, sources)]
    return Triton(_installed("triton", recipe, install), base)


def _runtime_pin() -> str:
    import pitsight.runtime  # noqa: F401  It silences ONNX Runtime's telemetry.

    return f"=={importlib.import_module('onnxruntime').__version__}"


def _package_folder(name: str) -> Path:
    return Path(importlib.import_module(name).__path__[0]).resolve()


def _run(*command: str | Path, **environment: str) -> None:
    done = subprocess.run(command, env={**os.environ, **environment}, capture_output=True, text=True)
    if done.returncode:
        cause = (done.stderr or done.stdout or "no message").strip().splitlines()[-1]
        raise PitsightError(f"Cannot install Triton ({cause}); check the network, or {WITHOUT_TRITON}.")
