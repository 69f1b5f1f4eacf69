"""Models as single files, and Triton's repository of them in the store.

triton/NAME/config.pbtxt, triton/NAME/1/model.py, triton/NAME/1/bundle.pb, triton/NAME/1/views/*
"""

from pathlib import Path

from pitsight.catalog import Catalog
from pitsight.items import Model
from pitsight.store import digest
from pitsight.v1 import inference_pb2 as pb

REPOSITORY = "triton"
QUEUE_SIZE = 64

CONFIG = """\
backend: "python"
max_batch_size: 0
input {{ name: "request" data_type: TYPE_UINT8 dims: -1 }}
input {{ name: "crowded" data_type: TYPE_BOOL dims: 1 }}
output {{ name: "outcome" data_type: TYPE_UINT8 dims: -1 }}
instance_group {{ count: {instances} kind: KIND_CPU }}
dynamic_batching {{ default_queue_policy {{ max_queue_size: {queue_size} }} }}
"""
"""KIND_CPU says where Triton keeps the bytes. ONNX Runtime takes a GPU by itself."""


def bundle(catalog: Catalog, model: Model) -> bytes:
    networks = [pb.Network(name=name, onnx=graph) for name, graph in catalog.graphs(model).items()]
    return pb.ModelBundle(manifest_json=model.model_dump_json(), networks=networks).SerializeToString()


def served_name(model: Model) -> str:
    """A name for each version, so that nothing is reloaded in place. An upgrade may change a starter."""
    return f"{model.name}.{model.version}.{digest(model.data, model.created.isoformat())[:8]}"


def publish(catalog: Catalog, model: Model, instances: int) -> None:
    folder = f"{REPOSITORY}/{served_name(model)}"
    if not catalog.store.exists(f"{folder}/1/bundle.pb"):
        for name in catalog.view_files(model):
            catalog.store.put(f"{folder}/1/views/{name}", catalog.view_file(model, name))
        catalog.store.put(f"{folder}/1/bundle.pb", bundle(catalog, model))
    catalog.store.put(f"{folder}/1/model.py", Path(__file__).with_name("triton_model.py").read_bytes())
    config = CONFIG.format(instances=instances, queue_size=QUEUE_SIZE * instances)
    catalog.store.put(f"{folder}/config.pbtxt", config.encode())


def withdraw_deleted(catalog: Catalog) -> None:
    published = catalog.store.folders(REPOSITORY)
    existing = {served_name(model) for model in catalog.all(Model)}
    for name in set(published) - existing:
        catalog.store.delete(f"{REPOSITORY}/{name}")
