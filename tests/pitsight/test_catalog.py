import pytest

from pitsight.errors import ConflictError, InputError, NotFoundError
from pitsight.items import Model, Recording


def _recording(name="r"):
    return Recording(
        name=name, task="lidar", classes=[], data="data/r", settings={}, source="test", frames=0, sites=[]
    )


def _add_model(catalog, data):
    return catalog.add_model(catalog.model("mine-lidar").model_copy(update={"name": "m", "data": data}))


def test_names_are_taken_once_and_listed_when_missing(workspace):
    made = workspace.catalog.add(_recording())
    assert workspace.catalog.get(Recording, "r") == made
    with pytest.raises(ConflictError, match="recordings delete r"):
        workspace.catalog.add(_recording())
    with pytest.raises(NotFoundError, match="there is r"):
        workspace.catalog.get(Recording, "s")


@pytest.mark.parametrize("name", ["../x", "<script>", "=1+1", "a b", "", "a:1", "a\n", "x" * 64])
def test_unsafe_names_are_refused(workspace, name):
    with pytest.raises(InputError, match="cannot be a name"):
        workspace.catalog.add(_recording(name))


def test_a_version_number_is_never_reused(workspace):
    catalog = workspace.catalog
    models = [_add_model(catalog, f"data/{index}") for index in range(10)]
    assert catalog.model("m").reference == "m:10"
    workspace.delete(models[-1])
    assert catalog.model("m").reference == "m:9"
    assert _add_model(catalog, "data/new").reference == "m:11"
    with pytest.raises(NotFoundError):
        catalog.model("m:10")


def test_starters_cannot_be_replaced_or_deleted(workspace):
    with pytest.raises(ConflictError, match="starter"):
        workspace.catalog.require_free(Model, "mine-lidar")
    with pytest.raises(InputError, match="cannot be deleted"):
        workspace.delete(workspace.catalog.model("mine-lidar"))


@pytest.mark.parametrize(
    ("content", "cause"), [(b'{"format": 2}', "has format 2"), (b'{"form', "is damaged")]
)
def test_newer_and_damaged_manifests_are_refused_by_name(workspace, content, cause):
    workspace.store.put("recordings/r.json", content)
    with pytest.raises(InputError, match=f"recordings/r.json .*{cause}"):
        workspace.catalog.get(Recording, "r")
