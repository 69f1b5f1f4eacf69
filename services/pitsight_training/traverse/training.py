"""What every traverse recipe shares: its frames, its threshold, its limits and its files."""

import time

import torch

from pitsight.items import Model
from pitsight.jobs import JobContext
from pitsight.traverse.dataset import CLASSES
from pitsight.traverse.looks import Limits
from pitsight.traverse.predictor import NETWORK
from pitsight_training.model_files import write_model_files
from pitsight_training.onnx_export import Graph, to_onnx
from pitsight_training.onnx_shrinking import halved
from pitsight_training.tasks import TrainPlan
from pitsight_training.traverse import gonet, patches
from pitsight_training.traverse.album import Album
from pitsight_training.traverse.choosing import thinned
from pitsight_training.traverse.lessons import Lessons
from pitsight_training.traverse.settings import GONET, PATCHES, GonetTraining, PatchTraining

MOST_LIMITING_FRAMES = 5000


def train(plan: TrainPlan, job: JobContext) -> Model:
    started = time.monotonic()
    chosen = (GonetTraining if plan.settings["recipe"] == GONET else PatchTraining)(**plan.settings)
    lessons = Lessons.of(plan.datasets, chosen.hold_out, job)
    if chosen.recipe == PATCHES and not plan.base:
        plan = plan.model_copy(update={"base": patches.best_starter(lessons.frames, job)})
    job.log(f"Training {chosen.recipe}{f' from {plan.base.reference}' if plan.base else ''}.")
    torch.manual_seed(chosen.seed)
    if isinstance(chosen, GonetTraining):
        learned = gonet.learn(lessons, chosen, plan.base, job)
    else:
        learned = patches.learn(lessons, chosen, plan.base, job)
    learned.progress.seconds = max(learned.progress.seconds, time.monotonic() - started)
    clear = Album.of(thinned(lessons.frames, MOST_LIMITING_FRAMES, 0), job).pictures
    threshold = learned.held_out.threshold(chosen.false_go_rate)
    figures = learned.held_out.figures(threshold)
    job.log(
        f"Held out in turn, {figures['false_go']:.1f} % of {figures['no_go_frames']} NO GO pictures pass, "
        f"and {figures['false_no_go']:.1f} % of {figures['go_frames']} GO pictures are stopped. If "
        "they are independent, "
        f"the false-GO rate is under {figures['false_go_at_most']:.1f} %, with 90 % confidence."
    )
    model = Model(
        name=plan.name,
        task="traverse",
        classes=CLASSES,
        data=job.job.data,
        settings=plan.settings,
        predictor=learned.held_out.spec(Limits.of(clear), lessons.reach_m).model_dump(),
        threshold=threshold,
        metrics=figures,
        lineage=plan.lineage(lessons.groups, chosen.recipe, learned.progress),
    )
    job.report(1.0, "exporting to ONNX")
    graph = to_onnx(Graph(learned.network, (torch.from_numpy(clear[:1]),), ((),)))
    write_model_files(
        job.store, model, learned.network, {NETWORK: halved(graph)}, learned.progress.history, half=True
    )
    return model
