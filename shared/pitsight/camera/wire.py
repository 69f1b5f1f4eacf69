"""Pictures and their answers as the API's messages, and back."""

from pitsight.camera.answers import ImageAnswer, ImageDetection, ImageSearch
from pitsight.camera.images import ImageSource, decode_reduced, file_bytes, pixel_count
from pitsight.camera.predictor import CameraPredictor
from pitsight.errors import InputError, PitsightError
from pitsight.rpc.transport import CHUNK_BYTES, MAX_MESSAGE_BYTES
from pitsight.sources import source_name
from pitsight.v1 import image_pb2 as pb

MAX_SERVED_PIXELS = 40_000_000
"""One frame must not hold up the fleet."""
LONGEST_SIDE = 1 << 20


def searched(predictor: CameraPredictor, message: pb.EncodedImage, min_score: float | None) -> pb.ImageAnswer:
    image, size = decode_reduced(message.data, "The image", predictor.spec.input_px, MAX_SERVED_PIXELS)
    taken = message.full_width_px or size[0], message.full_height_px or size[1]
    if max(taken) > LONGEST_SIDE or abs(taken[0] * size[1] - taken[1] * size[0]) > 2 * max(taken):
        raise InputError(
            f"The image is {size[0]} × {size[1]}, and so no smaller copy of {taken[0]} × {taken[1]}."
        )
    answer = predictor.search(image, taken, min_score)
    return pb.ImageAnswer(
        detections=[
            pb.ImageDetection(
                label=item.label,
                score=item.score,
                model=item.model,
                box=pb.PixelBox(left_px=left, top_px=top, right_px=right, bottom_px=bottom),
            )
            for item in answer.detections
            for left, top, right, bottom in [item.box]
        ],
        searched=[pb.ImageSearch(**search.model_dump()) for search in answer.searched],
        width_px=answer.width,
        height_px=answer.height,
    )


def exact_message(source: ImageSource) -> pb.EncodedImage | None:
    """None if a server would refuse it for its size. Raises for a file that is no picture, naming it."""
    data = file_bytes(source)
    pixels = pixel_count(data, source_name(source) or "The image")
    fits = pixels <= MAX_SERVED_PIXELS and len(data) < MAX_MESSAGE_BYTES - CHUNK_BYTES
    return pb.EncodedImage(data=data) if fits else None


def answer_of(message: pb.ImageAnswer, source: str | None = None) -> ImageAnswer:
    if not message.searched:
        raise PitsightError("The server's answer names no model, so it cannot be trusted.")
    found = [
        ImageDetection(
            label=item.label,
            score=item.score,
            model=item.model,
            box=(box.left_px, box.top_px, box.right_px, box.bottom_px),
        )
        for item in message.detections
        for box in [item.box]
    ]
    searches = [
        ImageSearch(
            model=one.model, classes=list(one.classes), min_score=one.min_score, smallest_px=one.smallest_px
        )
        for one in message.searched
    ]
    return ImageAnswer.of(searches, found, source, message.width_px, message.height_px)
