"""Rocks' pictures and their answers as the API's messages, and back."""

from collections.abc import Sequence

import cv2
import numpy as np
from google.protobuf.json_format import MessageToDict, ParseDict

from pitsight.camera.images import ImageSource, file_bytes, to_png
from pitsight.camera.wire import MAX_SERVED_PIXELS
from pitsight.errors import PitsightError
from pitsight.settings import parse
from pitsight.shape.answers import RockAnswer
from pitsight.shape.cameras import Camera, centred_lens
from pitsight.shape.cutout import Box, checked_box
from pitsight.shape.predictor import ShapePredictor
from pitsight.shape.questions import Question, checked_directions
from pitsight.shape.shots import Shot
from pitsight.v1 import rock_pb2 as pb
from pitsight.v1.image_pb2 import PixelBox


def picture_message(
    image: ImageSource,
    mask: ImageSource | None,
    box: Box | None,
    question: Question,
    directions_deg: Sequence[tuple[float, float]] | None = None,
) -> pb.RockPicture:
    question.require_no_poses()
    box = None if box is None else checked_box(box)
    return pb.RockPicture(
        image=file_bytes(image),
        mask=b"" if mask is None else file_bytes(mask),
        box=None
        if box is None
        else PixelBox(left_px=box[0], top_px=box[1], right_px=box[2], bottom_px=box[3]),
        question=ParseDict(question.model_dump(exclude_none=True), pb.RockQuestion()),
        views=[
            pb.ViewDirection(azimuth_deg=azimuth, elevation_deg=elevation)
            for azimuth, elevation in (() if directions_deg is None else checked_directions(directions_deg))
        ],
    )


def measured(predictor: ShapePredictor, message: pb.RockPicture) -> pb.RockAnswer:
    question, sides = (
        parse(Question, MessageToDict(message.question, preserving_proto_field_name=True)),
        message.box,
    )
    box = (sides.left_px, sides.top_px, sides.right_px, sides.bottom_px) if message.HasField("box") else None
    reading = predictor.read(
        predictor.cut_out(message.image, message.mask or None, box, MAX_SERVED_PIXELS), question
    )
    values = predictor.answer(reading, question, None).model_dump(
        mode="json", exclude={"source", "pictures", "files", "mesh_origin"}
    )
    answer = ParseDict(values, pb.RockAnswer())
    if directions := [(view.azimuth_deg, view.elevation_deg) for view in message.views]:
        answer.views.extend(
            pb.RockView(
                png=to_png(shot.pixels),
                world_from_camera=shot.camera.world_from_camera.ravel(),
                focal_px=shot.camera.focal_px,
            )
            for shot in predictor.views_of(reading, directions)
        )
    return answer


def answer_of(message: pb.RockAnswer, source: str | None = None) -> RockAnswer:
    if not message.model:
        raise PitsightError("The server's answer names no model, so it cannot be trusted.")
    return RockAnswer.model_validate(
        {**MessageToDict(message, preserving_proto_field_name=True), "source": source}
    )


def views_of(message: pb.RockAnswer) -> list[Shot]:
    shots = []
    for view in message.views:
        pixels = cv2.cvtColor(
            np.asarray(cv2.imdecode(np.frombuffer(view.png, np.uint8), cv2.IMREAD_UNCHANGED)),
            cv2.COLOR_BGRA2RGBA,
        )
        lens = centred_lens(view.focal_px, len(pixels), len(pixels))
        shots.append(Shot(pixels, Camera(np.reshape(view.world_from_camera, (4, 4)), lens)))
    return shots
