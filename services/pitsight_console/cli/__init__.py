"""The `pitsight` command. Its modules import anything heavy inside the command that needs it."""

import sys
from typing import NoReturn

import typer

from pitsight.errors import PitsightError
from pitsight_console.cli import detect, importing, listings, serving, shape, steps, traverse

EXTRAS = {
    "capture": ("collada", "scipy", "tifffile", "trimesh", "websockets", "yourdfpy"),
    "inference": ("jinja2", "plotly", "scipy", "skimage", "torch", "trimesh"),
    "training": (
        "diffusers",
        "huggingface_hub",
        "lpips",
        "skimage",
        "transformers",
        "jinja2",
        "onnx",
        "onnxscript",
        "plotly",
        "safetensors",
        "torch",
        "torchvision",
        "ultralytics",
    ),
    "console": ("grpc_health", "matplotlib", "minio", "pydantic_settings", "rattler", "redis", "urllib3"),
}

app = typer.Typer(
    help="Perception with no manual labelling: simulate a site, label it, train, detect.",
    no_args_is_help=True,
    add_completion=False,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
)
for group in (steps.app, importing.app, detect.app, shape.app, traverse.app, serving.app, listings.app):
    app.add_typer(group)


def main() -> None:
    try:
        app()
    except PitsightError as error:
        _fail(str(error))
    except ModuleNotFoundError as error:
        extras = " or ".join(f"'{extra}'" for extra, modules in EXTRAS.items() if error.name in modules)
        if not extras:
            raise
        _fail(f"This needs {error.name}; install Pitsight with its {extras} extra, or with '[all]'.")
    except OSError as error:
        _fail(f"{error.strerror or error}{f': {error.filename}' if error.filename else ''}.")


def _fail(sentence: str) -> NoReturn:
    print(f"Error: {sentence}", file=sys.stderr)
    sys.exit(1)
