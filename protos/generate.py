"""Lint the API with buf, and write its Python code. With --check, fail if that code is stale instead."""

import filecmp
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from pitsight_console.up.install import conda_programs

PROTOS = Path(__file__).parent
GENERATED = PROTOS.parent / "shared" / "pitsight" / "v1"


def generate(root: Path) -> Path:
    plugins = Path(sys.executable).parent
    subprocess.run(
        [
            *(sys.executable, "-m", "grpc_tools.protoc", f"--proto_path={PROTOS}"),
            *(f"--plugin={plugins}/protoc-gen-{name}" for name in ("mypy", "mypy_grpc")),
            *(f"--{name}_out={root}" for name in ("python", "grpc_python")),
            *(f"--{name}_out=quiet:{root}" for name in ("mypy", "mypy_grpc")),
            *sorted(PROTOS.rglob("*.proto")),
        ],
        check=True,
    )
    folder = root / "pitsight" / "v1"
    (folder / "__init__.py").write_text('"""Generated from protos/ by `make protos`. Do not edit."""\n')
    for stubs in folder.glob("*_grpc.py"):
        if "class " not in stubs.read_text():
            stubs.unlink()
            stubs.with_suffix(".pyi").unlink()
    return folder


def main() -> None:
    buf = conda_programs("buf=1.66") / "buf"
    subprocess.run([buf, "lint", PROTOS], check=True)
    subprocess.run([buf, "format", "--diff", "--exit-code", PROTOS], check=True)
    with tempfile.TemporaryDirectory() as root:
        fresh = generate(Path(root))
        if "--check" not in sys.argv:
            shutil.rmtree(GENERATED, ignore_errors=True)
            shutil.copytree(fresh, GENERATED)
        changes = filecmp.dircmp(fresh, GENERATED)
        if stale := changes.left_only + changes.right_only + changes.diff_files:
            sys.exit(f"The generated code is stale ({', '.join(stale)}); run `make protos`.")


if __name__ == "__main__":
    main()
