"""OpenPCDet's checkpoints, in and out. Both run where the files are, never on a server."""

import pickle
from importlib.metadata import version
from pathlib import Path

import torch
import yaml

from pitsight.catalog import Catalog
from pitsight.errors import InputError
from pitsight.formats.openpcdet_config import read_model_config, training_config
from pitsight.items import Lineage, Model
from pitsight.jobs import JobContext, Plan, Step
from pitsight.jobs.requests import ImportModel
from pitsight.lidar.pointpillars_spec import PointPillarsSpec, Widths
from pitsight.store import Readable
from pitsight_training.lidar.pointpillars import graphs_of
from pitsight_training.lidar.pointpillars_network import PointPillars
from pitsight_training.model_files import read_weights, write_model_files
from pitsight_training.onnx_export import to_onnx
from pitsight_training.torch_files import read_torch_file

TASK = "lidar"
STEP_COUNTER = "global_step"


class ImportPlan(Plan):
    request: ImportModel

    @property
    def task(self) -> str:
        return "lidar"


def _plan(catalog: Catalog, request: ImportModel) -> ImportPlan:
    catalog.require_free(Model, request.name)
    read_model_config(Path(request.config))
    return ImportPlan(request=request)


def _import(plan: ImportPlan, job: JobContext) -> Model:
    path, described = Path(plan.request.source), read_model_config(Path(plan.request.config))
    network = PointPillars(described.spec, described.widths).eval()
    weights, wanted = _read_state(path), network.state_dict()
    for name in sorted(wanted.keys() | weights.keys()):
        shapes = [tuple(state[name].shape) if name in state else "nothing" for state in (weights, wanted)]
        if shapes[0] != shapes[1] and not name.endswith("num_batches_tracked"):
            raise InputError(
                f"{path} has {shapes[0]} for {name}, and the config needs {shapes[1]}; "
                "give the config that it was trained with."
            )
    if not all(value.isfinite().all() for value in weights.values()):
        raise InputError(f"{path} has weights that are NaN or infinite; its training diverged.")
    network.load_state_dict(weights, strict=False)
    model = Model(
        name=plan.request.name,
        task="lidar",
        classes=described.classes,
        data=job.job.data,
        settings={"recipe": "pointpillars", "widths": described.widths.model_dump(mode="json")},
        predictor=described.spec.model_dump(mode="json"),
        threshold=described.threshold,
        metrics={},
        lineage=Lineage(
            datasets=[],
            groups=[],
            recipe="pointpillars",
            seed=0,
            steps=0,
            minutes=0,
            device="unknown",
            package_version=version("pitsight"),
            base=f"imported from {path.name}",
        ),
    )
    job.report(0.5, "exporting to ONNX")
    graphs = {name: to_onnx(graph) for name, graph in graphs_of(network, described.spec).items()}
    write_model_files(job.store, model, network, graphs, history=[])
    return job.catalog.add_model(model)


def _read_state(path: Path) -> dict[str, torch.Tensor]:
    try:
        with path.open("rb") as file:
            saved = read_torch_file(file)
        state = saved.get("model_state", saved)
        weights = {name.removeprefix("module."): value.detach() for name, value in state.items()}
    except (FileNotFoundError, IsADirectoryError, PermissionError) as error:
        raise InputError(f"Cannot read {path}: {error.strerror}.") from error
    except pickle.UnpicklingError as error:
        raise InputError(
            f"{path} holds more than weights, or is damaged, and Pitsight runs no pickled code; "
            "save its 'model_state' alone, where you trust it."
        ) from error
    except Exception as error:  # PyTorch's readers each fail in their own ways.
        raise InputError(
            f"{path} is truncated, damaged or not an OpenPCDet checkpoint; copy it again."
        ) from error
    weights.pop(STEP_COUNTER, None)
    return weights


def write(store: Readable, model: Model, folder: Path, final: Path) -> int:
    if model.predictor["architecture"] != "pointpillars":
        raise InputError(
            f"OpenPCDet has no network like that of {model.reference}; train with --recipe pointpillars."
        )
    state = {**read_weights(store, model), STEP_COUNTER: torch.tensor([model.lineage.steps])}
    saved = {
        "epoch": 0,
        "it": model.lineage.steps,
        "model_state": state,
        "optimizer_state": None,
        "version": "pitsight",
    }
    torch.save(saved, folder / "checkpoint.pth")
    spec, widths = PointPillarsSpec.model_validate(model.predictor), Widths(**model.settings["widths"])
    config = training_config(spec, widths, model.classes, "../data/custom", threshold=model.threshold)
    (folder / "config.yaml").write_text(yaml.safe_dump(config, sort_keys=False, default_flow_style=None))
    return 0


IMPORT_MODEL = Step(ImportModel, ImportPlan, _plan, _import)
