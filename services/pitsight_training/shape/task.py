"""The shape task. Its steps import torch only when they run."""

from pitsight.evaluation import Evaluation
from pitsight.items import Model
from pitsight.jobs import JobContext
from pitsight_training.shape.settings import ShapeScoring, training_settings
from pitsight_training.tasks import EvaluatePlan, TrainPlan

DEFAULT_IOU = 0.0
SCORING = ShapeScoring

settings = training_settings


def train(plan: TrainPlan, job: JobContext) -> Model:
    from pitsight_training.shape import training

    return training.train(plan, job)


def evaluate(plan: EvaluatePlan, job: JobContext) -> Evaluation:
    from pitsight_training.shape import evaluation

    return evaluation.evaluate(plan, job)
