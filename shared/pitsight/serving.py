"""A model as it is served: in Triton, in a gateway without it, and on board a vehicle."""

from collections.abc import Callable, Iterable

from pitsight.errors import InputError, PitsightError
from pitsight.items import Model
from pitsight.models import Predictor, for_clouds, for_driving, for_pictures, for_rocks, predictor_of
from pitsight.rpc.status import no_answer
from pitsight.runtime import Networks, deferred_networks, onnx_network
from pitsight.v1 import inference_pb2 as pb


def load_bundle(data: bytes, sharers: int = 1, views: Networks | None = None) -> Predictor:
    """The predictor of a serialised ModelBundle, warmed up."""
    bundle = pb.ModelBundle.FromString(data)
    model = Model.from_bytes(bundle.manifest_json.encode(), "The model's manifest")
    networks = {network.name: onnx_network(network.onnx, sharers) for network in bundle.networks}
    predictor = predictor_of(model, {**networks, **(views or {})})
    predictor.warm_up()
    if model.task == "lidar":
        from pitsight.lidar import wire

        wire.warm_up()
    return predictor


def answer(predictor: Predictor, request: pb.DetectRequest) -> pb.DetectStreamResponse:
    min_score = request.min_score if request.HasField("min_score") else None
    if request.WhichOneof("sensor") in ("image", "rock", "way") and (
        request.HasField("mounting") or request.ignore
    ):
        raise InputError("A mounting and volumes to ignore are for clouds; leave them out for a picture.")
    if request.HasField("rock"):
        from pitsight.shape.wire import measured

        return pb.DetectStreamResponse(rock_answer=measured(for_rocks(predictor), request.rock))
    if request.HasField("way"):
        from pitsight.traverse.wire import judged

        return pb.DetectStreamResponse(traverse_answer=judged(for_driving(predictor), request.way, min_score))
    if request.HasField("image"):
        from pitsight.camera.wire import searched

        return pb.DetectStreamResponse(
            image_answer=searched(for_pictures(predictor), request.image, min_score)
        )
    from pitsight.lidar import wire
    from pitsight.lidar.predictor import partial_answer

    predictors, cloud = [for_clouds(predictor)], wire.cloud_of(request.cloud)
    wire.require_servable(cloud)
    mounting = wire.mounting_of(request.mounting) if request.HasField("mounting") else None
    ignore = [wire.volume_of(box) for box in request.ignore]
    return pb.DetectStreamResponse(
        answer=wire.answer_message(partial_answer(cloud, predictors, min_score, None, mounting, ignore))
    )


class ServedModel:
    """A lone frame is quickest on all cores. Frames side by side would fight, so each gets a share."""

    def __init__(
        self, bundle: bytes, instances: int, view_files: Iterable[str], read: Callable[[str], bytes]
    ) -> None:
        views = deferred_networks(view_files, read)
        self._alone, self._crowded = (
            load_bundle(bundle, sharers, views) for sharers in (1, max(instances, 2))
        )

    def outcome(self, request: bytes, is_crowded: bool) -> bytes:
        """From a serialised DetectRequest to a serialised DetectStreamResponse, which can hold a refusal."""
        predictor = self._crowded if is_crowded else self._alone
        try:
            response = answer(predictor, pb.DetectRequest.FromString(request))
        except PitsightError as error:
            response = pb.DetectStreamResponse(no_answer=no_answer(error))
        return response.SerializeToString()
