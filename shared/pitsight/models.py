"""From a model's name to its predictor."""

from pitsight.catalog import DEFAULT_CLOUD_MODEL, Catalog
from pitsight.items import Model
from pitsight.lidar.answers import CloudAnswer
from pitsight.lidar.predictor import CloudSource, LidarPredictor
from pitsight.runtime import Networks, onnx_network
from pitsight.settings import choose, home
from pitsight.store import FolderStore

PREDICTORS = {"lidar": LidarPredictor}


def load_networks(catalog: Catalog, model: Model) -> Networks:
    return {name: onnx_network(graph) for name, graph in catalog.graphs(model).items()}


def predictor_of(model: Model, networks: Networks) -> LidarPredictor:
    return choose("task", model.task, PREDICTORS)(model, networks)


def load_model(reference: str = DEFAULT_CLOUD_MODEL, catalog: Catalog | None = None) -> LidarPredictor:
    """The predictor of `NAME` or `NAME:3`, from the starters or the embedded workspace. Load it once."""
    catalog = catalog or Catalog(FolderStore(home()))
    model = catalog.model(reference)
    return predictor_of(model, load_networks(catalog, model))


def detect(
    source: CloudSource, model: str = DEFAULT_CLOUD_MODEL, min_score: float | None = None
) -> CloudAnswer:
    """Load a model and run it on one cloud. For many clouds, keep what `load_model` gives."""
    return load_model(model).detect(source, min_score)
