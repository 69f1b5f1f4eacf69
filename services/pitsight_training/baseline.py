"""What a new model's answers are like on its own kind of frames. The fleet's drift is measured from that."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import suppress

import numpy as np

from pitsight.camera import dataset as pictures
from pitsight.catalog import Catalog
from pitsight.drift import measures
from pitsight.errors import BlindError
from pitsight.items import Dataset, Model, Split, Spread
from pitsight.lidar import dataset as clouds
from pitsight.models import Predictor, for_clouds, for_driving, for_pictures, load_networks, predictor_of
from pitsight.store import Readable
from pitsight.traverse import dataset as ways
from pitsight_training.thinning import spread

MOST_FRAMES = 120


def with_baseline(model: Model, datasets: Sequence[Dataset], catalog: Catalog) -> Model:
    """From each dataset's validation split, or its training split if it has none."""
    if model.task == "shape":
        return model
    predictor, values = (
        predictor_of(model, load_networks(catalog, model)),
        defaultdict[str, list[float]](list),
    )
    for dataset in datasets:
        split: Split = "val" if dataset.splits["val"].frames else "train"
        for answer in _answers(predictor, catalog.store, dataset, split, MOST_FRAMES // len(datasets) + 1):
            for name, value in measures(answer, model).items():
                values[name].append(value)
    baseline = {
        name: Spread(*np.percentile(own, [5, 50, 95]).round(3).tolist()) for name, own in values.items()
    }
    return model.model_copy(update={"baseline": baseline})


def _answers(
    predictor: Predictor, store: Readable, dataset: Dataset, split: Split, most: int
) -> Iterator[object]:
    if dataset.task == "lidar":
        for cloud in spread(list(clouds.samples(store, dataset, split)), most):
            with suppress(BlindError):
                yield for_clouds(predictor).detect(cloud.rows())
    elif dataset.task == "camera":
        for picture in spread(list(pictures.samples(store, dataset, split)), most):
            with suppress(BlindError):
                yield for_pictures(predictor).detect(picture.image_bytes())
    else:
        files = ways.picture_files(store, spread(ways.samples(store, dataset, split), most))
        yield from map(for_driving(predictor).traverse, files)
