"""The traverse task. Its steps import torch only when they run."""

from pitsight.evaluation import Evaluation
from pitsight.items import Model
from pitsight.jobs import JobContext
from pitsight_training.tasks import EvaluatePlan, TrainPlan
from pitsight_training.traverse.settings import TraverseScoring, training_settings

DEFAULT_IOU = 0.0
SCORING = TraverseScoring

settings = training_settings


def train(plan: TrainPlan, job: JobContext) -> Model:
    from pitsight_training.traverse import training

    return training.train(plan, job)


def evaluate(plan: EvaluatePlan, job: JobContext) -> Evaluation:
    from pitsight_training.traverse import evaluation

    return evaluation.evaluate(plan, job)
