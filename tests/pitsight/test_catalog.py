from contextlib import nullcontext
from datetime import timedelta

import pytest

from pitsight.errors import ConflictError, DamagedError, InputError, NotFoundError
from pitsight.evaluation import Evaluation
from pitsight.items import Model, Recording, Versioned
from pitsight.jobs import Job, JobRecords
from pitsight.jobs.requests import Annotate
from pitsight.promotion import plan_promotion
from pitsight.uploads import Upload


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


def test_a_job_that_waits_for_its_input_already_needs_it(workspace):
    recording = workspace.simulate("mine", "awaited", frames=1)
    JobRecords(workspace.store).save(Job.new(Annotate(recording="awaited"), "lidar", None, after="earlier"))
    with pytest.raises(ConflictError, match="needs recording 'awaited'"):
        workspace.delete(recording)


def test_an_upload_that_resumes_while_leftovers_are_collected_keeps_its_files(workspace, monkeypatch):
    upload = Upload.of(workspace.catalog, "shovel", "id")
    upload.begin()
    workspace.store.put(f"{upload.data}/frame", b"")
    owners = workspace.catalog.owners
    with monkeypatch.context() as patch:
        patch.setattr(
            workspace.catalog,
            "owners",
            lambda: workspace.store.put(f"uploads/{upload.id}.json", Versioned().to_bytes()) or owners(),
        )
        workspace.collect_leftovers(timedelta(0))
    assert upload.files() == ["frame"]
    assert (workspace.collect_leftovers(timedelta(0)), upload.files()) == ([upload.id], [])


@pytest.mark.parametrize(("people", "is_refused"), [(76, False), (70, True)])
def test_a_better_mean_does_not_hide_a_lost_class(mine, people, is_refused):
    name = f"people-{people}"
    for _ in range(2):
        mine.catalog.add_model(mine.catalog.model("near-lidar").model_copy(update={"name": name}))
    mine.promote(f"{name}:1")

    def scores(asked):
        return [
            Evaluation.model_construct(model=one.model, dataset=one.dataset, score=mean, class_scores=own)
            for one, mean, own in zip(asked, (85, 80), ({"person": people}, {"person": 80}), strict=True)
        ]

    with pytest.raises(ConflictError, match="For person") if is_refused else nullcontext():
        assert plan_promotion(mine.catalog, f"{name}:2", "varied", False, scores).versions == [1, 2]


def test_a_model_whose_files_are_gone_says_so(workspace):
    workspace.catalog.add_model(workspace.catalog.model("mine-lidar").model_copy(update={"name": "bare"}))
    with pytest.raises(DamagedError, match="files of bare:1 are missing"):
        workspace.load_model("bare")
