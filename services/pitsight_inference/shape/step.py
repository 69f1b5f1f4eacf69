"""The `reconstruct` step. Torch is imported only when it runs."""

from typing import Self

from pydantic import Field, model_validator

from pitsight.catalog import DEFAULT_SHAPE_MODEL, Catalog
from pitsight.inputs import InputFile
from pitsight.items import Model
from pitsight.jobs import JobContext, Plan, Step
from pitsight.jobs.requests import Reconstruct
from pitsight.models import require_task
from pitsight.settings import Settings, parse
from pitsight.shape.answers import RockAnswer
from pitsight.shape.blender import MOST_FRAMES, BlenderPose
from pitsight.shape.cutout import Box
from pitsight.shape.questions import Question


class Picture(Settings):
    image: InputFile
    mask: InputFile | None = None
    box: Box | None = None
    pose: BlenderPose | None = None


class MeshSettings(Settings):
    pictures: list[Picture] = Field(min_length=1, max_length=MOST_FRAMES)
    question: Question = Question()
    files: bool = True
    """False for the measures alone."""

    @model_validator(mode="after")
    def _is_tied(self) -> Self:
        if len(self.pictures) > 1 and not all(picture.pose for picture in self.pictures):
            raise ValueError("several pictures of one rock each need a pose")
        return self


class MeshPlan(Plan):
    model: Model
    settings: MeshSettings

    @property
    def task(self) -> str:
        return self.model.task


def _plan(catalog: Catalog, request: Reconstruct) -> MeshPlan:
    require_task(model := catalog.model(request.model or DEFAULT_SHAPE_MODEL), "shape")
    return MeshPlan(model=model, settings=parse(MeshSettings, request.settings))


def _reconstruct(plan: MeshPlan, job: JobContext) -> RockAnswer:
    from pitsight_inference.shape.reconstruction import reconstruct

    return reconstruct(plan.model, plan.settings, job)


RECONSTRUCT = Step(Reconstruct, MeshPlan, _plan, _reconstruct)
