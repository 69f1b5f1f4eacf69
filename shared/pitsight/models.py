"""From a model's name to its predictor."""

import pkgutil
from collections.abc import Sequence
from functools import partial
from typing import TYPE_CHECKING, cast

from pitsight.camera.endings import is_for_camera
from pitsight.catalog import DEFAULT_CAMERA_MODELS, DEFAULT_CLOUD_MODELS, Catalog
from pitsight.errors import InputError
from pitsight.items import Model
from pitsight.runtime import Networks, deferred_networks, onnx_network
from pitsight.settings import choose, home
from pitsight.sources import source_name
from pitsight.store import FolderStore

if TYPE_CHECKING:
    from pitsight.camera.answers import ImageAnswer
    from pitsight.camera.images import ImageSource
    from pitsight.camera.predictor import CameraPredictor
    from pitsight.lidar.answers import CloudAnswer
    from pitsight.lidar.predictor import CloudSource, LidarPredictor
    from pitsight.shape.predictor import ShapePredictor
    from pitsight.traverse.predictor import TraversePredictor

PREDICTORS = {
    "lidar": "pitsight.lidar.predictor:LidarPredictor",
    "camera": "pitsight.camera.predictor:CameraPredictor",
    "shape": "pitsight.shape.predictor:ShapePredictor",
    "traverse": "pitsight.traverse.predictor:TraversePredictor",
}
INPUTS = {
    "lidar": "search a point cloud",
    "camera": "search a picture",
    "shape": "measure a rock",
    "traverse": "say GO or NO GO",
}

type Predictor = "LidarPredictor | CameraPredictor | ShapePredictor | TraversePredictor"


def load_networks(catalog: Catalog, model: Model) -> Networks:
    views = deferred_networks(catalog.view_files(model), partial(catalog.view_file, model))
    return {**views, **{name: onnx_network(graph) for name, graph in catalog.graphs(model).items()}}


def predictor_of(model: Model, networks: Networks) -> Predictor:
    predictor: Predictor = pkgutil.resolve_name(choose("task", model.task, PREDICTORS))(model, networks)
    return predictor


def load_model(reference: str, catalog: Catalog | None = None) -> Predictor:
    """The predictor of `NAME` or `NAME:3`, from the starters or the embedded workspace. Load it once."""
    catalog = catalog or Catalog(FolderStore(home()))
    model = catalog.model(reference)
    return predictor_of(model, load_networks(catalog, model))


def require_task(model: Model, task: str) -> None:
    if model.task != task:
        raise InputError(f"{model.reference} is a {model.task} model, and cannot {INPUTS[task]}.")


def for_clouds(predictor: Predictor) -> "LidarPredictor":
    require_task(predictor.model, "lidar")
    return cast("LidarPredictor", predictor)


def for_pictures(predictor: Predictor) -> "CameraPredictor":
    require_task(predictor.model, "camera")
    return cast("CameraPredictor", predictor)


def for_rocks(predictor: Predictor) -> "ShapePredictor":
    require_task(predictor.model, "shape")
    return cast("ShapePredictor", predictor)


def for_driving(predictor: Predictor) -> "TraversePredictor":
    require_task(predictor.model, "traverse")
    return cast("TraversePredictor", predictor)


def detect(
    source: "CloudSource | ImageSource", model: str | Sequence[str] = (), min_score: float | None = None
) -> "CloudAnswer | ImageAnswer":
    """Load one model or several, and run them on one cloud or picture. For many, use `load_model`.

    Without a model, a picture gets mine-camera and a cloud both LiDAR starters.
    """
    default = DEFAULT_CAMERA_MODELS if is_for_camera(source) else DEFAULT_CLOUD_MODELS
    predictors = [
        load_model(reference) for reference in ([model] if isinstance(model, str) else model or default)
    ]
    if predictors[0].model.task == "camera" or is_for_camera(source):
        from pitsight.camera import predictor as camera

        return camera.detect_in(cast("ImageSource", source), list(map(for_pictures, predictors)), min_score)
    from pitsight.lidar import predictor as lidar

    cloud = cast("CloudSource", source)
    return lidar.detect_in(
        lidar.load_cloud(cloud), list(map(for_clouds, predictors)), min_score, source_name(cloud)
    )
