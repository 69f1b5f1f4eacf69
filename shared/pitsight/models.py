"""From a model's name to its predictor."""

from collections.abc import Sequence

from pitsight.catalog import DEFAULT_CLOUD_MODELS, Catalog
from pitsight.items import Model
from pitsight.lidar.answers import CloudAnswer
from pitsight.lidar.predictor import CloudSource, LidarPredictor, detect_in, load_cloud, source_name
from pitsight.runtime import Networks, onnx_network
from pitsight.settings import choose, home
from pitsight.store import FolderStore

PREDICTORS = {"lidar": LidarPredictor}


def load_networks(catalog: Catalog, model: Model) -> Networks:
    return {name: onnx_network(graph) for name, graph in catalog.graphs(model).items()}


def predictor_of(model: Model, networks: Networks) -> LidarPredictor:
    return choose("task", model.task, PREDICTORS)(model, networks)


def load_model(reference: str, catalog: Catalog | None = None) -> LidarPredictor:
    """The predictor of `NAME` or `NAME:3`, from the starters or the embedded workspace. Load it once."""
    catalog = catalog or Catalog(FolderStore(home()))
    model = catalog.model(reference)
    return predictor_of(model, load_networks(catalog, model))


def detect(
    source: CloudSource, model: str | Sequence[str] = DEFAULT_CLOUD_MODELS, min_score: float | None = None
) -> CloudAnswer:
    """Load one model or several, and run them on one cloud. For many clouds, keep what `load_model` gives."""
    predictors = [load_model(reference) for reference in ([model] if isinstance(model, str) else model)]
    return detect_in(load_cloud(source), predictors, min_score, source_name(source))
