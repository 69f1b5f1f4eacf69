"""A frame that was sent to the API, with its answer, as a scene."""

from dataclasses import replace

from pitsight.camera import wire as camera
from pitsight.camera.images import resized, shown
from pitsight.errors import PitsightError
from pitsight.lidar import wire as lidar
from pitsight.lidar.mounting import Mounting, levelled
from pitsight.rpc.messages import Outcome
from pitsight.shape import wire as shape
from pitsight.traverse import wire as traverse
from pitsight.traverse.heat import heat_map
from pitsight.v1.inference_pb2 import DetectRequest
from pitsight_console.dashboard.scenes import BOX_HEADER, PIXEL_HEADER, Mark, Picture, Scene, cloud_view

TONES = {"no": "good", "maybe": "warn", "yes": "bad", None: ""}


def answered(request: DetectRequest, outcome: Outcome) -> Scene:
    kinds = {"cloud": _cloud, "image": _image, "rock": _rock, "way": _way}
    return kinds[request.WhichOneof("sensor") or "cloud"](request, outcome)


def unanswered(request: DetectRequest, reason: str) -> Scene:
    scene = Scene(headline="No answer", tone="bad", notes=[reason, "This says nothing about what is there."])
    try:
        if data := request.image.data or request.way.data or request.rock.image:
            return replace(scene, picture=Picture.of(shown(data, camera.MAX_SERVED_PIXELS)[0]))
        return replace(scene, cloud=cloud_view(lidar.cloud_of(request.cloud).points, []))
    except PitsightError:
        return scene


def _cloud(request: DetectRequest, outcome: Outcome) -> Scene:
    answer = lidar.answer_of(outcome.answer)
    mounting = lidar.mounting_of(request.mounting) if request.HasField("mounting") else Mounting()
    points = levelled(lidar.cloud_of(request.cloud), mounting, ()).points[:, :3] + mounting.position
    marks = [Mark.of(one.box().tolist(), one.label, answer.classes, one.score) for one in answer.detections]
    ignored = [f"{answer.ignored:,} points lie in volumes to ignore, where nothing is seen."] * bool(
        answer.ignored
    )
    return Scene(
        cloud=cloud_view(points, marks),
        headline=f"{len(marks)} found in {answer.points:,} points",
        notes=[*(f"{search.sentence()}." for search in answer.searched), *ignored],
        header=("class", "score", *BOX_HEADER),
        rows=[
            [one.label, *(f"{value:.2f}" for value in (one.score, *one.box()))] for one in answer.detections
        ],
    )


def _image(request: DetectRequest, outcome: Outcome) -> Scene:
    answer = camera.answer_of(outcome.image_answer)
    marks = [Mark.of(one.box, one.label, answer.classes, one.score) for one in answer.detections]
    return Scene(
        picture=Picture.of(shown(request.image.data)[0], (answer.width, answer.height), marks),
        headline=f"{len(marks)} found",
        notes=[f"{one.model} looked only for {', '.join(one.classes)}." for one in answer.searched],
        header=("class", "score", *PIXEL_HEADER),
        rows=[[one.label, f"{one.score:.2f}", *map(round, one.box)] for one in answer.detections],
    )


def _rock(request: DetectRequest, outcome: Outcome) -> Scene:
    answer = shape.answer_of(outcome.rock_answer)
    return Scene(
        picture=Picture.of(*shown(request.rock.image), [Mark.of(answer.box, "rock", ["rock"])]),
        headline=f"Measured by {answer.model}",
        tone=TONES[answer.oversize],
        notes=[*(limit.sentence() for limit in answer.limits), *answer.notes],
        header=("measure", "estimate", "90 % from", "to"),
        rows=answer.table(),
    )


def _way(request: DetectRequest, outcome: Outcome) -> Scene:
    answer, (image, _) = traverse.answer_of(outcome.traverse_answer), shown(request.way.data)
    zoom = max(512 // max(image.shape), 1)
    return Scene(
        picture=Picture.of(heat_map(resized(image, zoom * image.shape[1], zoom * image.shape[0]), answer)),
        headline=answer.verdict,
        tone="good" if answer.go else "bad",
        notes=[
            f"{answer.model} gives {answer.score:.3f}, and GO needs {answer.threshold:.3f}.",
            "Red speaks against driving on, and violet is unlike the training's GO pictures.",
        ],
    )
