"""From a model's name to its predictor."""

from pathlib import PurePosixPath

from pitsight.catalog import Catalog
from pitsight.items import Model
from pitsight.lidar.answers import CloudAnswer
from pitsight.lidar.predictor import CloudSource, LidarPredictor
from pitsight.runtime import Networks, onnx_network
from pitsight.settings import choose, home
from pitsight.store import FolderStore

DEFAULT_CLOUD_MODEL = "mine-lidar"

PREDICTORS = {"lidar": LidarPredictor}


def load_networks(catalog: Catalog, model: Model) -> Networks:
    store = catalog.model_store(model.name)
    return {PurePosixPath(key).stem: onnx_network(store.get(key)) for key in store.keys(model.key("onnx"))}


def load_model(reference: str = DEFAULT_CLOUD_MODEL, catalog: Catalog | None = None) -> LidarPredictor:
    """The predictor of `NAME` or `NAME:3`, from the starters or the embedded workspace. Load it once."""
    catalog = catalog or Catalog(FolderStore(home()))
    model = catalog.model(reference)
    return choose("task", model.task, PREDICTORS)(model, load_networks(catalog, model))


def detect(
    source: CloudSource, model: str = DEFAULT_CLOUD_MODEL, min_score: float | None = None
) -> CloudAnswer:
    """Load a model and run it on one cloud. For many clouds, keep what `load_model` gives."""
    return load_model(model).detect(source, min_score)
