"""Versions of a model without any training."""

from pitsight.catalog import STARTERS
from pitsight.store import digest


def add_starter_copy(catalog, name, *, datasets=(), **changes):
    """The next version of `name`, with the networks of mine-lidar."""
    starter = catalog.model("mine-lidar")
    data = f"data/copy-{digest(name, str(catalog.versions(name)))}"
    for key in STARTERS.keys(starter.data):
        catalog.store.put(key.replace(starter.data, data), STARTERS.get(key))
    lineage = starter.lineage.model_copy(update={"datasets": list(datasets)})
    return catalog.add_model(
        starter.model_copy(update={"name": name, "data": data, "lineage": lineage, **changes})
    )
