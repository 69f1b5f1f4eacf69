"""TrainingService."""

from dataclasses import dataclass

from pitsight.service.dispatcher import Dispatcher
from pitsight.service.guard import Call
from pitsight.service.routes import routes_of
from pitsight.service.server import Application
from pitsight.service.settings import ServiceSettings
from pitsight.store import Store
from pitsight.v1 import training_pb2 as pb
from pitsight_training.steps import EVALUATE, TRAIN


@dataclass(frozen=True)
class Training:
    jobs: Dispatcher

    def train(self, request: pb.TrainRequest, call: Call) -> pb.TrainResponse:
        return pb.TrainResponse(job=self.jobs.start(TRAIN, request))

    def evaluate(self, request: pb.EvaluateRequest, call: Call) -> pb.EvaluateResponse:
        return pb.EvaluateResponse(job=self.jobs.start(EVALUATE, request))


def build(settings: ServiceSettings, store: Store) -> Application:
    jobs = Dispatcher("training", settings, store)
    return Application(routes_of(pb.DESCRIPTOR, Training(jobs)), [jobs.chore])
