"""AnnotationService."""

from dataclasses import dataclass

from pitsight.service.dispatcher import Dispatcher
from pitsight.service.guard import Call
from pitsight.service.routes import routes_of
from pitsight.service.server import Application
from pitsight.service.settings import ServiceSettings
from pitsight.store import Store
from pitsight.v1 import annotation_pb2 as pb
from pitsight_annotation.annotate import ANNOTATE


@dataclass(frozen=True)
class Annotation:
    jobs: Dispatcher

    def annotate(self, request: pb.AnnotateRequest, call: Call) -> pb.AnnotateResponse:
        return pb.AnnotateResponse(job=self.jobs.start(ANNOTATE, request))


def build(settings: ServiceSettings, store: Store) -> Application:
    jobs = Dispatcher("annotation", settings, store)
    return Application(routes_of(pb.DESCRIPTOR, Annotation(jobs)), [jobs.chore])
