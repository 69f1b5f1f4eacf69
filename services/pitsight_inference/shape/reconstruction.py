"""The work of the `reconstruct` step: from stored pictures to an answer and its files."""

from pitsight.errors import InputError
from pitsight.inputs import read_input
from pitsight.items import Model
from pitsight.jobs import JobContext
from pitsight.models import load_networks
from pitsight.shape.answers import RockAnswer
from pitsight.shape.cutout import Cutout
from pitsight.shape.predictor import ShapePredictor
from pitsight.shape.questions import Question
from pitsight_inference.shape.files import rock_files
from pitsight_inference.shape.from_one import from_one
from pitsight_inference.shape.from_several import from_several
from pitsight_inference.shape.step import MeshSettings, Picture


def reconstruct(model: Model, settings: MeshSettings, job: JobContext) -> RockAnswer:
    predictor, question = ShapePredictor(model, load_networks(job.catalog, model)), settings.question
    cutouts = [_cut_out(predictor, picture, job) for picture in settings.pictures]
    if len(cutouts) == 1:
        rock = from_one(
            predictor, cutouts[0], _with_its_pose(question, settings.pictures[0], cutouts[0]), job
        )
    else:
        posed = [
            one.pose.shot(cutout) for one, cutout in zip(settings.pictures, cutouts, strict=True) if one.pose
        ]
        rock = from_several(predictor, posed, cutouts, question, job)
    first = cutouts[0]
    answer = RockAnswer.of(
        rock.estimate,
        question,
        model=model.reference,
        pictures=len(cutouts),
        outline=first.way,
        box=first.box,
    )
    if not settings.files:
        return answer
    job.report(1.0, "writing the mesh")
    rock.mesh.apply_scale(rock.metres or 1)
    if rock.origin is not None:
        answer = answer.model_copy(update={"mesh_origin": tuple((rock.origin * (rock.metres or 1)).tolist())})
    files = rock_files(rock.mesh, rock.shots, rock.metres, answer, settings.pictures[0].image.name)
    for name, data in files.items():
        job.store.put(f"{job.job.data}/{name}", data)
    return answer.model_copy(update={"files": list(files)})


def _cut_out(predictor: ShapePredictor, picture: Picture, job: JobContext) -> Cutout:
    job.report(0.0, f"cutting the rock out of {picture.image.name}")
    try:
        mask = read_input(job.store, picture.mask) if picture.mask else None
        return predictor.cut_out(read_input(job.store, picture.image), mask, picture.box)
    except InputError as error:
        raise type(error)(f"{picture.image.name}: {error}") from error


def _with_its_pose(question: Question, picture: Picture, cutout: Cutout) -> Question:
    """One pose says nothing of the rock's distance, but it has the focal length."""
    if not picture.pose:
        return question
    focal_px = picture.pose.shot(cutout).camera.focal_px / cutout.shrink
    return question.model_copy(update={"metres_per_unit": None, "focal_px": question.focal_px or focal_px})
