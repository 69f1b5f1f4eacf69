"""Training a shape model, one network after another."""

import json

import torch

from pitsight.catalog import DEFAULT_SHAPE_MODEL
from pitsight.errors import InputError
from pitsight.inputs import read_input
from pitsight.items import Model
from pitsight.jobs import JobContext
from pitsight.runtime import onnx_network
from pitsight.shape.predictor import ShapePredictor, ShapeSpec
from pitsight.shape.rocks import LABEL, samples
from pitsight_training.loop import best_device, fit
from pitsight_training.model_files import read_weights, write_model_files
from pitsight_training.schedule import Progress
from pitsight_training.shape import sizing
from pitsight_training.shape.autoencoder_stage import AutoencoderStage, rescale
from pitsight_training.shape.diffusion import COMPACT_DESIGN, Diffusion
from pitsight_training.shape.diffusion_stage import DiffusionStage
from pitsight_training.shape.library import Library
from pitsight_training.shape.lift_stage import LiftStage
from pitsight_training.shape.networks import ShapeNetworks
from pitsight_training.shape.outline_stage import OutlineStage
from pitsight_training.shape.settings import STAGES, ShapeTraining, StageName
from pitsight_training.shape.stage import Stage
from pitsight_training.shape.zero123 import read_zero123
from pitsight_training.tasks import TrainPlan

DESIGN_FILE = "diffusion.json"


def train(plan: TrainPlan, job: JobContext) -> Model:
    chosen = ShapeTraining(**plan.settings)
    if chosen.weights and not plan.base:
        plan = plan.model_copy(update={"base": job.catalog.model(DEFAULT_SHAPE_MODEL)})
    rocks = [rock for dataset in plan.datasets for rock in samples(job.store, dataset)]
    training = [rock for rock in rocks if rock.frame.split == "train"]
    groups = {rock.frame.group for rock in training}
    validation = [rock for rock in rocks if rock.frame.split == "val" and rock.frame.group not in groups]
    torch.manual_seed(chosen.seed)
    networks, library = _networks(chosen, plan.base, job), Library(training)
    shares = _shares(chosen, library, plan.base, job)
    job.log(f"Training {chosen.recipe} on {len(training)} rocks, on the {best_device().type.upper()}.")
    progress = _fit_in_turn(networks, library, chosen, shares, job)

    job.report(1.0, "exporting to ONNX")
    lineage = plan.lineage(groups | {rock.frame.group for rock in validation}, chosen.recipe, progress)
    calibration = sizing.UNCALIBRATED if "lift" in shares or not plan.base else plan.base.predictor
    spec = ShapeSpec.model_validate({**calibration, "views": networks.view_spec(chosen)})
    model = Model(
        name=plan.name,
        task="shape",
        classes=[LABEL],
        data=job.job.data,
        settings=plan.settings,
        predictor=spec.model_dump(),
        threshold=0,
        metrics={},
        lineage=lineage.model_copy(update={"base": chosen.weights.name}) if chosen.weights else lineage,
    )
    graphs = networks.cpu().eval().vehicle_graphs()
    for name, data in networks.view_files():
        job.store.put(model.key(f"views/{name}"), data)
    job.store.put(model.key(DESIGN_FILE), json.dumps(networks.diffusion.design).encode())
    write_model_files(job.store, model, networks, graphs, progress.history, half=True)
    predictor = ShapePredictor(model, {"lift": onnx_network(graphs["lift"])})
    return sizing.calibrated(predictor, validation, job)


def _networks(chosen: ShapeTraining, base: Model | None, job: JobContext) -> ShapeNetworks:
    if not base:
        return ShapeNetworks(Diffusion(COMPACT_DESIGN))
    store = job.catalog.files_store(base)
    networks = ShapeNetworks(Diffusion(json.loads(store.get(base.key(DESIGN_FILE)))))
    networks.load_state_dict(read_weights(store, base))
    if chosen.weights:
        networks.diffusion = read_zero123(read_input(job.store, chosen.weights), chosen.weights.name)
    return networks


def _shares(
    chosen: ShapeTraining, library: Library, base: Model | None, job: JobContext
) -> dict[StageName, float]:
    """Of the stages that can run on these rocks, in their order."""
    lacks = {
        "lift": "true depths" * (not library.measured),
        "diffusion": "two views of a rock" * (not library.has_pairs),
    }
    weights = {}
    for stage in STAGES:
        if stage not in chosen.stages or not (chosen.steps or chosen.minutes):
            continue
        if not lacks.get(stage):
            weights[stage] = chosen.stages[stage]
        elif base and len(chosen.stages) > 1:
            job.log(f"The stage '{stage}' is left out, as it needs {lacks[stage]}.")
        else:
            raise InputError(
                f"The stage '{stage}' needs {lacks[stage]}, which these datasets lack; add simulated rocks, "
                f"or fine-tune with --from {DEFAULT_SHAPE_MODEL}."
            )
    return {stage: weight / sum(weights.values()) for stage, weight in weights.items()}


def _fit_in_turn(
    networks: ShapeNetworks,
    library: Library,
    chosen: ShapeTraining,
    shares: dict[StageName, float],
    job: JobContext,
) -> Progress:
    whole, done = Progress(), 0.0
    for name, share in shares.items():
        part = fit(
            _stage(name, networks, library, chosen), chosen.part(share), job, name, (done, done + share)
        )
        if name == "autoencoder" and networks.diffusion.denoiser.is_guided:
            rescale(networks.diffusion, library)
        whole = whole.then(part)
        done += share
    return whole


def _stage(name: StageName, networks: ShapeNetworks, library: Library, chosen: ShapeTraining) -> Stage:
    match name:
        case "outline":
            return OutlineStage(networks.outliner, library, chosen)
        case "lift":
            return LiftStage(networks.lifter, library, chosen)
        case "autoencoder":
            return AutoencoderStage(networks.diffusion.vae, library, chosen)
        case "diffusion":
            return DiffusionStage(networks.diffusion, networks.lifter, library, chosen)
